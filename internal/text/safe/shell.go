package safe

import (
	"fmt"
	"strings"
)

const plainInShell = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@,+="

// ShellWord quotes a value for a command that the reader will paste into a shell.
// Line leaves the result as it is, so the value that arrives is the one that was meant.
func ShellWord(value string) string {
	// zsh expands a word that starts with an equals sign.
	if value != "" && value[0] != '=' && strings.Trim(value, plainInShell) == "" {
		return value
	}
	var word strings.Builder
	word.WriteByte('\'')
	for i, r := range value {
		switch {
		case r == '\'':
			word.WriteString(`'\''`)
		case printable(r) != r:
			word.WriteString(`'$'`)
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&word, `\%03o`, b)
			}
			word.WriteString(`''`)
		case r == '[' && strings.HasSuffix(value[:i], "##"):
			word.WriteString(`''[`)
		default:
			word.WriteRune(r)
		}
	}
	return word.String() + "'"
}
