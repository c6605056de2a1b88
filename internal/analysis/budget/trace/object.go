package trace

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// An object finds its members by any spelling: traceId, traceID and trace_id are one key.
type object []member

type member struct {
	key   string
	value gjson.Result
}

func objectOf(value gjson.Result) object {
	if !value.IsObject() {
		return nil
	}
	var members object
	for key, value := range value.ForEach {
		if value.Type != gjson.Null {
			members = append(members, member{strings.ReplaceAll(key.Str, "_", ""), value})
		}
	}
	return members
}

// get returns the value of the first of the keys that is present.
func (o object) get(keys ...string) gjson.Result {
	for _, key := range keys {
		for _, member := range o {
			if len(member.key) == len(key) && strings.EqualFold(member.key, key) {
				return member.value
			}
		}
	}
	return gjson.Result{}
}

// text returns a string that does not keep the whole document in memory.
func (o object) text(keys ...string) string { return strings.Clone(o.get(keys...).String()) }

// elements yields the objects of an array.
func elements(array gjson.Result) func(yield func(object) bool) {
	return func(yield func(object) bool) {
		if array.IsArray() {
			array.ForEach(func(_, value gjson.Result) bool { return yield(objectOf(value)) })
		}
	}
}

// maxTime, in the year 2116, leaves room to add two times without overflow.
const maxTime = 1<<62 - 1

// nanoseconds reads a count of units, quoted or not, or a date. Whole numbers do
// not pass through a float, which would round today's nanoseconds to 256.
func nanoseconds(value gjson.Result, unit time.Duration) (int64, bool) {
	text := value.Raw
	if value.Type == gjson.String {
		text = strings.TrimSpace(value.Str)
	}
	if count, err := strconv.ParseInt(text, 10, 64); err == nil {
		return count * int64(unit), count >= 0 && count <= maxTime/int64(unit)
	}
	if count, err := strconv.ParseFloat(text, 64); err == nil {
		count *= float64(unit)
		return int64(count), count >= 0 && count < maxTime
	}
	date, ok := textfile.ParseTime(text)
	return date.UnixNano(), ok && date.Unix() >= 0 && date.Before(time.Unix(0, maxTime))
}

// attributes copies the wanted ones into kept, which it makes when needed. They
// come as a list of keys and values, or as one object.
func attributes(kept map[string]string, source gjson.Result, wanted func(key string) bool) map[string]string {
	isList := source.IsArray()
	for key, value := range source.ForEach {
		if isList {
			pair := objectOf(value)
			key, value = pair.get("key"), pair.get("value")
		}
		if !wanted(key.Str) {
			continue
		}
		if text := scalar(value); text != "" {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[strings.Clone(key.Str)] = strings.Clone(text)
		}
	}
	return kept
}

// scalar unwraps a typed value. It is empty for a list or a map.
func scalar(value gjson.Result) string {
	if value.IsObject() {
		value = objectOf(value).get("stringValue", "intValue", "doubleValue", "boolValue", "value")
	}
	if value.Type == gjson.JSON {
		return ""
	}
	return strings.TrimSpace(value.String())
}
