package sample

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

// formats hold a digit that tells items apart. Their hosts are reserved names that lead nowhere, in case a tool visits one.
var formats = map[string]string{
	"date-time": "202%d-01-01T00:00:00Z",
	"date":      "202%d-01-01",
	"time":      "0%d:00:00Z",
	"duration":  "P1%dD",
	"email":     "tok%d@example.invalid",
	"hostname":  "tok%d.invalid",
	"uri":       "https://example.invalid/%d",
	"url":       "https://example.invalid/%d",
	"uuid":      "00000000-0000-4000-8000-00000000000%d",
	"ipv4":      "192.0.2.%d",
	"ipv6":      "2001:db8::%d",
}

// maxPatternBytes bounds the cost of compiling a pattern. A longer one is not followed.
const maxPatternBytes = 2048

func (m *maker) text(s schema, index int) (string, error) {
	least, most := size(s["minLength"], 0), size(s["maxLength"], MaxBytes)
	format, _ := s["format"].(string)
	text, formatted := formats[format]
	if formatted {
		text = fmt.Sprintf(text, index%10)
	} else {
		text = plainText(least, most, index)
	}
	pattern, _ := s["pattern"].(string)
	if pattern == "" || len(pattern) > maxPatternBytes || formatted {
		return text, nil
	}
	return m.matching(pattern, text, least, index)
}

func plainText(least, most, index int) string {
	text := "tok"
	if index > 0 {
		text = strconv.Itoa(index) + text
	}
	text += strings.Repeat("k", max(0, least-len(text)))
	return text[:min(len(text), most)]
}

// lookaround matches the assertions that Go's patterns lack. A text is made without them.
var lookaround = regexp.MustCompile(`\(\?<?[=!](?:[^()\\]|\\.)*\)`)

// matching spells out a pattern. One that Go cannot read gets the fallback.
func (m *maker) matching(pattern, fallback string, least, index int) (string, error) {
	if err := m.spend(8 * len(pattern)); err != nil {
		return "", err
	}
	tree, unreadable := syntax.Parse(lookaround.ReplaceAllString(pattern, ""), syntax.Perl)
	if unreadable == nil {
		shortest := speller{maker: m, index: index}
		shortest.spell(tree)
		long := speller{maker: m, index: index, spare: max(least, 1) - utf8.RuneCount(shortest.text)}
		long.spell(tree)
		fallback = string(long.text)
	}
	return fallback, m.spend(0)
}

// A speller writes a text that matches a pattern.
type speller struct {
	*maker
	text  []byte
	index int
	// spare is how many characters to add where the pattern repeats.
	spare int
}

func (s *speller) spell(node *syntax.Regexp) {
	if s.spend(1+len(node.Rune)) != nil {
		return
	}
	switch node.Op {
	case syntax.OpLiteral:
		s.text = append(s.text, string(node.Rune)...)
	case syntax.OpCharClass:
		s.text = utf8.AppendRune(s.text, s.pick(node.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.text = utf8.AppendRune(s.text, s.pick([]rune{'a', 'z'}))
	case syntax.OpAlternate:
		s.spell(node.Sub[0])
	case syntax.OpConcat, syntax.OpCapture:
		for _, inner := range node.Sub {
			s.spell(inner)
		}
	case syntax.OpQuest:
		s.repeat(node.Sub[0], 0, 1)
	case syntax.OpStar:
		s.repeat(node.Sub[0], 0, -1)
	case syntax.OpPlus:
		s.repeat(node.Sub[0], 1, -1)
	case syntax.OpRepeat:
		s.repeat(node.Sub[0], node.Min, node.Max)
	}
}

// repeat has no upper bound where most is negative.
func (s *speller) repeat(node *syntax.Regexp, least, most int) {
	for range least {
		s.spell(node)
	}
	for times := least; s.spare > 0 && times != most; times++ {
		spare, start := s.spare, len(s.text)
		s.spare = 0
		s.spell(node)
		s.spare = spare - utf8.RuneCount(s.text[start:])
		if s.spare == spare {
			return
		}
	}
}

// pick takes a character from ranges, which come in pairs: a letter or a digit if there is one.
func (s *speller) pick(ranges []rune) rune {
	for _, liked := range [][2]rune{{'a', 'z'}, {'A', 'Z'}, {'0', '9'}, {'!', utf8.MaxRune}, {0, ' '}} {
		for i := 0; i < len(ranges); i += 2 {
			if low, high := max(ranges[i], liked[0]), min(ranges[i+1], liked[1]); low <= high {
				return low + rune(s.index%int(high-low+1))
			}
		}
	}
	return 'a'
}
