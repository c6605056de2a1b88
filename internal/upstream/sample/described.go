package sample

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"
)

// Anthropic's API takes few bounds, so its SDK and the AI SDK move them into the description, and still check the answer by them.
// They write {minLength: 8, pattern: "^a"} and "min length: 8; pattern: ^a." respectively.
var describedBound = regexp.MustCompile(`\b(minimum|maximum|(?:exclusive|min|max|multiple)(?: [a-z]+|[A-Z][a-z]+)): ` +
	`(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)|\b(pattern|format): (?:("(?:[^"\\]|\\.)*")|(\S.*?)(?:; |\.$))`)

// maxDescribedBytes is how much of a description's end is read.
const maxDescribedBytes = 1024

// withDescribed returns the schema with the bounds that its description gives and that it lacks.
func (m *maker) withDescribed(s schema) schema {
	description, _ := s["description"].(string)
	description = description[max(0, len(description)-maxDescribedBytes):]
	if !strings.Contains(description, ": ") {
		return s
	}
	m.work += len(description)
	described := schema{}
	for _, match := range describedBound.FindAllStringSubmatch(description, -1) {
		numeric, number, textual, quoted, text := match[1], match[2], match[3], match[4], match[5]
		if numeric != "" {
			described[camelCase(numeric)] = number
		} else if quoted == "" || json.Unmarshal([]byte(quoted), &text) == nil {
			described[textual] = text
		}
	}
	maps.Copy(described, s)
	return described
}

func camelCase(name string) string {
	first, second, twoWords := strings.Cut(name, " ")
	if !twoWords {
		return name
	}
	return first + strings.ToUpper(second[:1]) + second[1:]
}
