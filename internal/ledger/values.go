package ledger

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// The complaints never quote the value: a misplaced one could be a prompt or a key.
var (
	errNotNumber  = errors.New("must be a number, such as 12.5")
	errNotNumbers = errors.New("must be a list of numbers, such as [600,800]")
	errNotCount   = errors.New("must be a whole number from 0")
)

// number reads a number, also in quotes. Null and an empty string are unknown.
func number(value gjson.Result, into *Optional[float64]) error {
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

// numbers splits the list itself: most of a ledger's bytes are here, and gjson takes twice as long.
func numbers(value gjson.Result, into *[]float64) error {
	// PowerShell saves a list of one as its item.
	list := strings.Trim(strings.TrimSuffix(strings.TrimPrefix(value.Raw, "["), "]"), " \t\r\n")
	if list == "" || list == `""` {
		return nil
	}
	if value.Type == gjson.String && strings.Contains(list, ",") {
		return errNotNumbers
	}
	parsed := make([]float64, 0, strings.Count(list, ",")+1)
	for item := range strings.SplitSeq(list, ",") {
		n, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil {
			n, err = strconv.ParseFloat(strings.Trim(item, "\" \t\r\n"), 64)
		}
		if err != nil {
			return errNotNumbers
		}
		parsed = append(parsed, n)
	}
	*into = parsed
	return nil
}

func optionalCount(value gjson.Result, into *Optional[int]) error {
	var n Optional[float64]
	if number(value, &n) != nil || n.Value < 0 || n.Value > math.MaxInt32 || n.Value != math.Trunc(n.Value) {
		return errNotCount
	}
	*into = Optional[int]{Value: int(n.Value), Known: n.Known}
	return nil
}

func count(value gjson.Result, into *int) error {
	var n Optional[int]
	err := optionalCount(value, &n)
	*into = n.Value
	return err
}

func flag(value gjson.Result, into *Optional[bool]) error {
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
func (d *decoder) name(value gjson.Result, into *string) error {
	if value.Type == gjson.JSON {
		return errors.New("must be a string")
	}
	*into = d.intern(strings.TrimSpace(value.String()))
	return nil
}

func (d *decoder) names(value gjson.Result, into *map[string]string) error {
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

// timeLayouts without a zone are read as UTC. Each also takes fractions of a second.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00",
	"2006-01-02 15:04:05Z07:00", time.DateTime,
}

// time reads a date, or seconds or milliseconds since 1970.
func (d *decoder) time(value gjson.Result) error {
	text := strings.TrimSpace(value.String())
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			d.draft.Time = parsed.UTC()
			return nil
		}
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
		shared = strings.Clone(strings.ToValidUTF8(text, "\ufffd"))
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
