package ledger

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The complaints never quote the value: a misplaced one could be a prompt or a key.
var (
	errNotNumber  = errors.New("must be a number, such as 12.5")
	errNotNumbers = errors.New("must be a list of numbers, such as [600,800]")
	errNotCount   = errors.New("must be a whole number from 0")
)

// number reads a number, also in quotes. Null and an empty string are unknown.
func number(value *gjson.Result, into *Optional[float64]) error {
	switch value.Type {
	case gjson.Null:
		return nil
	case gjson.Number:
		*into = Some(value.Num)
		return nil
	case gjson.String:
		text := strings.TrimSpace(value.Str)
		if text == "" {
			return nil
		}
		if parsed, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(parsed) {
			*into = Some(parsed)
			return nil
		}
	}
	return errNotNumber
}

// numbers takes a single number for a list of one, as PowerShell saves it.
func numbers(value *gjson.Result, into *[]float64) error {
	list := make([]float64, 0, strings.Count(value.Raw, ",")+1)
	for i := 0; value.Raw[0] == '[' && i >= 0; {
		var n float64
		n, i = quickNumber(value.Raw, skipSpaces(value.Raw, i+1))
		if list = append(list, n); at(value.Raw, i) == ']' {
			*into = list
			return nil
		} else if at(value.Raw, i) != ',' {
			break
		}
	}
	return anyNumbers(value, list[:0], into)
}

func anyNumbers(value *gjson.Result, list []float64, into *[]float64) (err error) {
	value.ForEach(func(_, item gjson.Result) bool {
		var n Optional[float64]
		if number(&item, &n) != nil || value.IsObject() || value.IsArray() && !n.Known {
			err = errNotNumbers
		} else if n.Known {
			list = append(list, n.Value)
		}
		return err == nil
	})
	if len(list) > 0 {
		*into = list
	}
	return err
}

func optionalCount(value *gjson.Result, into *Optional[int]) error {
	var n Optional[float64]
	if number(value, &n) != nil || n.Value < 0 || n.Value > math.MaxInt32 || n.Value != math.Trunc(n.Value) {
		return errNotCount
	}
	*into = Optional[int]{Value: int(n.Value), Known: n.Known}
	return nil
}

func count(value *gjson.Result, into *int) error {
	var n Optional[int]
	err := optionalCount(value, &n)
	*into = n.Value
	return err
}

func flag(value *gjson.Result, into *Optional[bool]) error {
	if value.IsBool() {
		*into = Some(value.Type == gjson.True)
		return nil
	}
	text := strings.TrimSpace(value.String())
	if text == "" {
		return nil
	}
	parsed, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("must be true or false")
	}
	*into = Some(parsed)
	return nil
}

// name reads a string. A number, such as a round numbered 7, counts as its digits.
func (d *decoder) name(value *gjson.Result, into *string) error {
	if value.Type == gjson.JSON {
		return errors.New("must be a string")
	}
	if value.Type != gjson.String || value.Str != d.slot.name {
		d.slot.name = d.intern(strings.TrimSpace(value.String()))
	}
	*into = d.slot.name
	return nil
}

func (d *decoder) names(value *gjson.Result, into *map[string]string) error {
	if !value.IsObject() {
		return errors.New(`must be an object, such as {"region":"eu"}`)
	}
	names, known := d.maps[value.Raw]
	if !known {
		names = map[string]string{}
		value.ForEach(func(key, value gjson.Result) bool {
			if value.Type != gjson.Null {
				names[d.intern(key.Str)] = d.intern(value.String())
			}
			return true
		})
		d.maps.put(value.Raw, names)
	}
	*into = names
	return nil
}

// time reads a date, or seconds or milliseconds since 1970.
func (d *decoder) time(value *gjson.Result) error {
	text := strings.TrimSpace(value.String())
	if parsed, ok := textfile.ParseTime(text); ok {
		d.draft.Time = parsed
		return nil
	}
	switch epoch, _ := strconv.ParseFloat(text, 64); {
	case epoch >= 1e9 && epoch < 1e10:
		d.draft.Time = time.UnixMicro(int64(math.Round(epoch * 1e6))).UTC()
	case epoch >= 1e12 && epoch < 1e13:
		d.draft.Time = time.UnixMicro(int64(math.Round(epoch * 1e3))).UTC()
	default:
		d.draft.badTime = text != ""
	}
	return nil
}

// intern returns a copy of text that rows share, and that does not keep its whole line in memory.
func (d *decoder) intern(text string) string {
	shared, known := d.strings[text]
	if !known {
		d.draft.notUTF8 = d.draft.notUTF8 || !utf8.ValidString(text)
		shared = strings.Clone(text)
		d.strings.put(text, shared)
	}
	return shared
}

// A cache remembers values by short texts, and starts anew when it is full.
type cache[T any] map[string]T

func (c cache[T]) put(key string, value T) {
	const maxEntries, maxKeySize = 4096, 1024
	if len(key) > maxKeySize {
		return
	}
	if len(c) >= maxEntries {
		clear(c)
	}
	c[strings.Clone(key)] = value
}
