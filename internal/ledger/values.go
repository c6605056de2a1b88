package ledger

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// readerFor knows what a ledger reads in a way of its own: a few fields, and then whole types.
func (d *decoder) readerFor(field any) loosejson.Reader {
	row := &d.draft
	switch field {
	case &row.Run:
		return d.values.Reader(&row.run)
	case &row.OK:
		return d.values.Reader(&row.ok)
	case &row.Cold:
		return d.values.Reader(&row.cold)
	case &row.Time:
		return loosejson.Store(&row.Time, d.time)
	case &row.Status:
		return loosejson.Store(&row.Status, d.status)
	case &row.TraceID:
		return loosejson.Store(&row.TraceID, traceID)
	}
	switch field := field.(type) {
	case interface {
		reader(*loosejson.Decoder) loosejson.Reader
	}:
		return field.reader(&d.values)
	case *int:
		return loosejson.Store(field, count)
	case *string:
		return d.nameReader(field)
	case *map[string]string:
		return d.namesReader(field)
	case *[]float64:
		return loosejson.Store(field, numbers)
	case *Arm:
		return loosejson.Store(field, arm)
	case *ErrorKind:
		return loosejson.Store(field, errorKind)
	}
	return nil
}

func count(value *gjson.Result) (int, bool, error) {
	n, known, err := loosejson.Whole(value)
	if err != nil || n < 0 {
		return 0, false, loosejson.Expected(value, "a whole number from 0")
	}
	return n, known, nil
}

// numbers takes a single number for a list of one, and refuses a list with a hole in it.
func numbers(value *gjson.Result) ([]float64, bool, error) {
	list, ok := quickNumbers(value.Raw)
	if ok {
		return list, true, nil
	}
	for _, item := range value.ForEach {
		number, known, err := loosejson.Number(&item)
		if err != nil || value.IsObject() || value.IsArray() && !known {
			return nil, false, loosejson.Expected(value, "a list of numbers, such as [600,800]")
		} else if known {
			list = append(list, number)
		}
	}
	return list, len(list) > 0, nil
}

// nameReader trims a string. Rows that follow each other share it, as long as it stays the same.
func (d *decoder) nameReader(into *string) loosejson.Reader {
	var name string
	return func(value *gjson.Result) (_ bool, err error) {
		if value.Type != gjson.String || value.Str != name {
			name, _, err = loosejson.Text(value)
			name = d.checkUTF8(strings.TrimSpace(name))
		}
		*into = name
		return true, err
	}
}

// namesReader lets rows share their equal maps. A value that is no string counts as its JSON.
func (d *decoder) namesReader(into *map[string]string) loosejson.Reader {
	const maxShared, maxSharedSize = 4096, 1024
	shared := map[string]map[string]string{}
	return func(object *gjson.Result) (bool, error) {
		if !object.IsObject() {
			return false, loosejson.Expected(object, `an object, such as {"region":"eu"}`)
		}
		if *into = shared[object.Raw]; *into != nil {
			return true, nil
		}
		text := strings.Clone(d.checkUTF8(object.Raw)) // or the map would keep its whole line in memory
		*into = map[string]string{}
		for key, value := range gjson.Parse(text).ForEach {
			if value.Type != gjson.Null {
				(*into)[key.Str] = value.String()
			}
		}
		if len(shared) == maxShared {
			clear(shared)
		}
		if len(text) <= maxSharedSize {
			shared[text] = *into
		}
		return true, nil
	}
}

func (d *decoder) checkUTF8(name string) string {
	d.draft.notUTF8 = d.draft.notUTF8 || !utf8.ValidString(name)
	return name
}

func (d *decoder) time(value *gjson.Result) (time.Time, bool, error) {
	text := strings.TrimSpace(value.String())
	parsed, ok := ParseTime(text)
	if ok || text == "" {
		return parsed, ok, nil
	}
	d.draft.badTime = true
	// A script's number may well be a duration, but its text is meant as a date.
	_, err := strconv.ParseFloat(text, 64)
	d.draft.UnreadTime = err != nil
	return time.Time{}, false, nil
}

// ParseTime reads the time of a row: a date, or seconds, milliseconds, microseconds or nanoseconds since 1970.
func ParseTime(text string) (time.Time, bool) {
	epoch, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return textfile.ParseTime(text)
	}
	for _, microsPerUnit := range [...]float64{1e6, 1e3, 1, 1e-3} {
		if micros := epoch * microsPerUnit; micros >= 1e15 && micros < 1e16 {
			return time.UnixMicro(int64(math.Round(micros))).UTC(), true
		}
	}
	return time.Time{}, false
}

// status also takes the word that some scripts write where there was no HTTP status.
func (d *decoder) status(value *gjson.Result) (int, bool, error) {
	status, known, err := count(value)
	if err != nil && d.draft.Error == "" {
		d.draft.Error, _, _ = errorKind(value)
	}
	return status, known, nil
}

// errorKind keeps a kind. A script's own message, which may quote a prompt or a key, is only classified.
func errorKind(value *gjson.Result) (ErrorKind, bool, error) {
	const longestKind = 24
	switch text := strings.ToLower(strings.TrimSpace(value.Str)); {
	case strings.Contains(text, "timeout"), strings.Contains(text, "timed out"):
		return ErrorTimeout, true, nil
	case strings.Contains(text, "overloaded"):
		return ErrorOverloaded, true, nil
	case text != "" && len(text) <= longestKind && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == "":
		return ErrorKind(strings.Clone(text)), true, nil
	}
	return "", false, nil
}

func arm(value *gjson.Result) (Arm, bool, error) {
	text := strings.TrimSpace(value.String())
	for _, arm := range [...]Arm{"", ArmBase, ArmHead} {
		if strings.EqualFold(text, string(arm)) {
			return arm, arm != "", nil
		}
	}
	return "", false, loosejson.Expected(value, `"base" or "head"`)
}

func traceID(value *gjson.Result) (string, bool, error) {
	return strings.Clone(strings.TrimSpace(value.String())), true, nil
}
