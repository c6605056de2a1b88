package loosejson

import (
	"cmp"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A Fault is a value that cannot be stored. It never quotes the value: a misplaced one could be a prompt or a key.
type Fault struct {
	// Key is the dotted path to the value, and Offset its place in the text that gjson parsed.
	Key    string
	Offset int
	// Expected says what belongs there, such as "a string".
	Expected string
	reason   string
}

func (f *Fault) Error() string { return cmp.Or(f.reason, "expected "+f.Expected) }

// Expected returns the Fault of a value that is not what belongs in its place.
func Expected(value *gjson.Result, what string) error {
	return &Fault{Offset: value.Index, Expected: what}
}

// Items yields the items of a list, each good until the next. A single value is a list of one, as PowerShell saves it.
func Items(list gjson.Result) iter.Seq[*gjson.Result] {
	return func(yield func(*gjson.Result) bool) {
		item := list
		if list.IsArray() {
			list.ForEach(func(_, next gjson.Result) bool {
				item = next
				return yield(&item)
			})
		} else if list.Type != gjson.Null {
			yield(&item)
		}
	}
}

// Text converts a string. A number, such as a round numbered 7, counts as its digits.
// The result is a copy, so that it does not keep the whole text in memory.
func Text(value *gjson.Result) (string, bool, error) {
	if value.Type == gjson.JSON {
		return "", false, Expected(value, "a string")
	}
	return strings.Clone(value.String()), true, nil
}

// Number converts a number, also in quotes.
func Number(value *gjson.Result) (float64, bool, error) {
	if value.Type == gjson.Number {
		return value.Num, true, nil
	}
	text := strings.TrimSpace(value.String())
	if text == "" {
		return 0, false, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) {
		return 0, false, Expected(value, "a number, such as 12.5")
	}
	return number, true, nil
}

// Whole converts a whole number, also in quotes or with a fraction of zero.
func Whole(value *gjson.Result) (int, bool, error) {
	number, known, err := Number(value)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		return 0, false, Expected(value, "a whole number")
	}
	return int(number), known, nil
}

func readFlag(value *gjson.Result) (bool, bool, error) {
	if value.Type == gjson.True || value.Type == gjson.False {
		return value.Type == gjson.True, true, nil
	}
	text := strings.TrimSpace(value.String())
	flag, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, false, Expected(value, "true or false")
	}
	return flag, err == nil, nil
}

func readTime(value *gjson.Result) (time.Time, bool, error) {
	parsed, ok := textfile.ParseTime(value.String())
	if !ok && value.String() != "" {
		return parsed, false, Expected(value, `a time such as "2026-12-25T05:00:00Z"`)
	}
	return parsed, ok, nil
}
