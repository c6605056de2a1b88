package suite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const quoteText = `text and durations go in straight quotes, as in model = "name" or timeout = "30s"`

// syntaxHints reword the parser's messages, by a phrase in each. Its own words
// are never shown, because they quote the file, which may hold a key or a prompt.
var syntaxHints = []struct{ phrase, hint string }{
	{`'\u00a0'`, "the line holds a no-break space, as text copied from a web page does: type a plain space"},
	{"already", "this key or table is defined twice: remove one; several probes each start with [[probe]]"},
	{"escape", `a backslash starts an escape: write \\, or put the text in single quotes`},
	{"hexadecimal digits", `a backslash starts an escape: write \\, or put the text in single quotes`},
	{"newlines", `a quote is not closed on its line: close it, or use """ around text of several lines`},
	{`EOF; expected '"`, "a quote is never closed"},
	{`EOF; expected "'`, "a quote is never closed"},
	{"control char", "the line holds a control character: delete it"},
	{"NULL bytes", "the file is not text: check that it is the suite"},
	{"out of range", "the number is too large"},
	{"must start with a digit", "a number starts with a digit, as in 0.10"},
	{"table name", "a table is written as [gate] or [[probe]]"},
	{"table array name", "a table is written as [gate] or [[probe]]"},
	{"array terminator", "a list needs a comma between its items and a closing ]"},
	{"inline table", "an inline table needs a comma between its keys and a closing }"},
	{"'='", "expected key = value; a comment starts with #"},
	{"top-level item", "something follows the value: " + quoteText + ", and a share is written as 0.10"},
}

func syntaxError(name, text string, err error) error {
	parseErr, _ := errors.AsType[toml.ParseError](err)
	hint := "the value cannot be read: " + quoteText
	for _, each := range syntaxHints {
		if strings.Contains(parseErr.Message, each.phrase) {
			hint = each.hint
			break
		}
	}
	line := parseErr.Position.Line
	if start := parseErr.Position.Start; start > 0 && start < len(text) && text[start] == '\n' {
		// The parser counts a line break as part of the next line.
		line = textfile.LineAt(text, start)
	}
	return fmt.Errorf("%s:%d: not valid TOML: %s", name, max(line, 1), hint)
}
