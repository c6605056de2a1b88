package textfile

import (
	"regexp"
	"strings"
	"time"
	"unicode"
)

// FoldKey gives the spellings of one key, such as max_tokens, Max-Tokens and maxTokens, one form.
func FoldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// timeLayouts without a zone are read as UTC. Each also takes fractions of a second.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07", time.DateTime,
}

// ParseTime reads a date and time as programs write it, or as a spreadsheet shows it, and returns it in UTC.
// It takes no form in which day and month can be mistaken, and none without a time of day.
func ParseTime(text string) (time.Time, bool) {
	if parsed, ok := parseAs(timeLayouts, text); ok {
		return parsed, true
	}
	if !strings.Contains(text, ":") {
		return time.Time{}, false
	}
	words := strings.Fields(ornaments.ReplaceAllString(strings.ToUpper(text), " "))
	return parseAs(shownLayouts, strings.Join(words, " "))
}

// ornaments are the parts of a date that change nothing: the weekday, commas and the name of UTC.
var ornaments = regexp.MustCompile(`^\s*(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,?|,\s|\s(AT|UTC|GMT)(\s|$)`)

// shownLayouts are those of a date without its ornaments.
var shownLayouts = func() []string {
	layouts := []string{"Jan 2 15:04:05 2006"} // as the date command writes it
	for _, day := range []string{
		"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2 2006", "January 2 2006",
	} {
		for _, clock := range []string{"T15:04", " 15:04", " 15:04:05", " 3:04 PM", " 3:04:05 PM", " 15:04:05 Z0700", " 15:04:05 Z07:00"} {
			layouts = append(layouts, day+clock)
		}
	}
	return layouts
}()

func parseAs(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		// An offset can carry a date out of the years that JSON can hold.
		if parsed, err := time.Parse(layout, text); err == nil && parsed.UTC().Year() >= 0 && parsed.UTC().Year() <= 9999 {
			return parsed.UTC(), true
		}
	}
	return time.Time{}, false
}
