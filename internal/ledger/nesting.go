package ledger

import (
	"strings"
)

// nestsTooDeep guards gjson, which recurses.
func nestsTooDeep(text string) bool {
	if strings.Count(text, "{")+strings.Count(text, "[") <= maxNesting {
		return false
	}
	var nest nesting
	for i := range len(text) {
		if nest.step(text[i]); nest.depth > maxNesting {
			return true
		}
	}
	return false
}

// nesting follows the brackets of JSON text, a byte at a time.
type nesting struct {
	depth             int
	inString, escaped bool
}

func (n *nesting) step(c byte) {
	switch {
	case n.escaped:
		n.escaped = false
	case n.inString:
		n.escaped, n.inString = c == '\\', c != '"'
	case c == '"':
		n.inString = true
	case c == '{', c == '[':
		n.depth++
	case c == '}', c == ']':
		n.depth--
	}
}
