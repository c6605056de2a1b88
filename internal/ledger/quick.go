package ledger

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// This file is a shortcut for rows as programs write them. It checks and splits a line in one
// pass, in about half the time of gjson's two (BenchmarkSplit), which is what a million rows need.
// It may decline any line, which gjson then reads; a fuzz test holds the two to one result.

// quickMembers appends the members of a line that is exactly one valid object.
func quickMembers(members []loosejson.Member, line string) (_ []loosejson.Member, ok bool) {
	i := 0
	for opener := byte('{'); at(line, i) == opener; opener = ',' {
		keyStart := skipSpaces(line, i+1)
		keyEnd := endOfPlainString(line, keyStart)
		if keyEnd < 0 || at(line, keyEnd) != ':' || len(members) == MaxKeys {
			return members, false
		}
		members = append(members, loosejson.Member{Key: line[keyStart+1 : keyEnd-1]})
		if i = quickValue(line, skipSpaces(line, keyEnd+1), &members[len(members)-1].Value); i < 0 {
			return members, false
		}
	}
	return members, i > 0 && line[i:] == "}"
}

// quickNumbers reads a valid list, unless it holds anything but plain numbers.
func quickNumbers(list string) (_ []float64, ok bool) {
	numbers, i := make([]float64, 0, strings.Count(list, ",")+1), 0
	for opener := byte('['); at(list, i) == opener; opener = ',' {
		var number float64
		number, i = quickNumber(list, skipSpaces(list, i+1))
		numbers = append(numbers, number)
	}
	if at(list, i) != ']' {
		return nil, false
	}
	return numbers, true
}

// quickValue reads the value at start and returns its end, or -1.
func quickValue(line string, start int, value *gjson.Result) (end int) {
	rest := line[start:]
	switch at(line, start) {
	case '"':
		if end = endOfPlainString(line, start); end >= 0 {
			value.Type, value.Str = gjson.String, line[start+1:end-1]
		}
	case '[':
		value.Type, end = gjson.JSON, endOfNumbers(line, start)
	case '{':
		value.Type, end = gjson.JSON, start+strings.IndexByte(rest, '}')+1
		if object := line[start:end]; loosejson.NestsDeeper(object, MaxNesting) || !gjson.Valid(object) {
			return -1
		}
	case 't':
		value.Type, end = gjson.True, endOfWord(line, start, "true")
	case 'f':
		value.Type, end = gjson.False, endOfWord(line, start, "false")
	case 'n':
		value.Type, end = gjson.Null, endOfWord(line, start, "null")
	default:
		value.Type = gjson.Number
		value.Num, end = quickNumber(line, start)
	}
	if end >= 0 {
		value.Raw = line[start:end]
	}
	return end
}

// at returns 0 past the end.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipSpaces(text string, i int) int {
	for at(text, i) == ' ' {
		i++
	}
	return i
}

func endOfWord(text string, start int, word string) int {
	if !strings.HasPrefix(text[start:], word) {
		return -1
	}
	return start + len(word)
}

// endOfPlainString returns the end of a string without escapes, or -1.
func endOfPlainString(text string, start int) int {
	if at(text, start) != '"' {
		return -1
	}
	for i := start + 1; i < len(text); i++ {
		if c := text[i]; c == '"' {
			return i + 1
		} else if c < ' ' || c == '\\' {
			break
		}
	}
	return -1
}

// endOfNumbers returns the end of a list of one or more numbers, or -1.
func endOfNumbers(text string, i int) int {
	for {
		if _, i = quickNumber(text, skipSpaces(text, i+1)); at(text, i) == ']' {
			return i + 1
		} else if at(text, i) != ',' {
			return -1
		}
	}
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// quickNumber reads digits with an optional fraction, and returns their end, or -1.
func quickNumber(text string, start int) (number float64, end int) {
	digits, point := int64(0), -1
	for end = start; ; end++ {
		if digit := at(text, end) - '0'; digit <= 9 {
			digits = digits*10 + int64(digit)
		} else if at(text, end) == '.' && point < 0 {
			point = end
		} else {
			break
		}
	}
	switch {
	case end == start, point == start, point == end-1, text[start] == '0' && at(text, start+1)-'0' <= 9:
		return 0, -1
	case end-start > len(powersOfTen):
		number, _ = strconv.ParseFloat(text[start:end], 64) // too large is infinite, as in gjson
		return number, end
	case point < 0:
		return float64(digits), end
	}
	// Fifteen digits and their power of ten are exact as floats, so one division rounds correctly.
	return float64(digits) / powersOfTen[end-point-1], end
}
