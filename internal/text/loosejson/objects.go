package loosejson

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

var (
	// ErrNoObject is a value, or other text, where Objects expects an object.
	ErrNoObject = errors.New("expected a JSON object here")

	errCutShort = errors.New("the JSON ends before its closing bracket: copy or save the file again, whole")
	errInvalid  = errors.New("the object that starts here is not valid JSON: mend it, or copy the file again")
)

// Objects visits the objects of a file, which follow each other or stand in arrays. Each is valid
// JSON, and comes with the line where it starts. With an error, Objects returns the line at fault.
func Objects(text *bufio.Reader, maxSize, maxDepth int, visit func(object string, line int) error) (int, error) {
	line, inArray := 1, false
	for {
		switch c, _, err := text.ReadRune(); {
		case errors.Is(err, io.EOF) && inArray:
			return line, errCutShort
		case errors.Is(err, io.EOF):
			return line, nil
		case err != nil:
			return line, err
		case c == '\n':
			line++
		case c == '[' && !inArray, c == ']' && inArray:
			inArray = !inArray
		case c == '{':
			_ = text.UnreadRune() // it cannot fail after ReadRune
			object, err := nextObject(text, maxSize, maxDepth)
			if err != nil {
				return blameConflict(object, line, err)
			}
			if err := visit(object, line); err != nil {
				return line, err
			}
			line += strings.Count(object, "\n")
		case c == '<':
			return line, textfile.ErrConflict
		case c != ',' && !strings.ContainsRune(textfile.Padding, c):
			return line, ErrNoObject
		}
	}
}

func nextObject(text *bufio.Reader, maxSize, maxDepth int) (string, error) {
	object, err := Cut(text, maxSize, maxDepth)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return object, errCutShort
	case errors.Is(err, ErrTooLong):
		return "", fmt.Errorf("%w of %s", err, textfile.Size(int64(maxSize)))
	case errors.Is(err, ErrTooDeep):
		return object, fmt.Errorf("%w of %d levels: check that this is the right file", err, maxDepth)
	case err != nil || gjson.Valid(object):
		return object, err
	}
	object = FromPython(object)
	if !gjson.Valid(object) {
		return object, errInvalid
	}
	return object, nil
}

// blameConflict names a conflict marker if the object holds one, since that explains any other fault.
func blameConflict(object string, line int, fault error) (int, error) {
	if within := textfile.ConflictLine(object); within > 0 {
		return line + within - 1, textfile.ErrConflict
	}
	return line, fault
}

// FromPython turns the NaN that Python writes into null, and its Infinity into a number that reads as infinite.
func FromPython(text string) string {
	return replaceValue(replaceValue(text, "NaN", "null"), "Infinity", "1e999")
}

// replaceValue replaces a word wherever it follows a colon, a comma or the start of a list.
func replaceValue(text, word, with string) string {
	if !strings.Contains(text, word) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + strings.Count(text, word))
	for part := range strings.SplitAfterSeq(text, word) {
		before, found := strings.CutSuffix(part, word)
		lead := strings.TrimRight(before, " \t\r\n-")
		if found && lead != "" && strings.ContainsAny(lead[len(lead)-1:], ":,[") {
			out.WriteString(before)
			part = with
		}
		out.WriteString(part)
	}
	return out.String()
}
