package suite

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// verbatimKeys hold text that is sent or matched as it is. All other strings lose pasted white space.
var verbatimKeys = []string{"prompt", "system", "content", "body", "end_marker"}

// choiceKeys hold one of a few words, in any letter case.
var choiceKeys = []string{
	"protocol", "connections", "format", "on_reroute", "shape", "role", "tool_choice", "cache", "kind", "ttft_unit", "arrivals",
	"rate_limits", "on_change", "history", "metric",
}

// setScalar's errors quote no string from the file: it could be a key.
func setScalar(key string, value any, into reflect.Value) error {
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := toDuration(key, value)
		into.SetInt(int64(duration))
		return err
	case into.CanInt():
		number, ok := toNumber(value)
		if !ok || number != math.Trunc(number) || math.Abs(number) >= 1<<53 || into.OverflowInt(int64(number)) {
			return errors.New("must be a whole number, such as 30")
		}
		into.SetInt(int64(number))
	case into.CanFloat():
		number, ok := toNumber(value)
		if !ok {
			return errors.New("must be a plain number, with a point and no unit, such as 0.10 or 95")
		}
		into.SetFloat(number)
	case into.Kind() == reflect.Bool:
		flag, err := strconv.ParseBool(strings.TrimSpace(fmt.Sprint(value)))
		if err != nil {
			return errors.New("must be true or false")
		}
		into.SetBool(flag)
	default:
		text, err := toText(key, value)
		into.SetString(text)
		return err
	}
	return nil
}

func toText(key string, value any) (string, error) {
	switch value := value.(type) {
	case string:
		if slices.Contains(verbatimKeys, key) {
			return value, nil
		}
		if slices.Contains(choiceKeys, key) {
			value = strings.ToLower(value)
		}
		return strings.Trim(strings.TrimSpace(value), "\u200b\ufeff"), nil
	case int64, bool:
		return fmt.Sprint(value), nil
	default:
		// A float or a date has lost its spelling: version 1.10 would read as 1.1.
		return "", errors.New("must be text: put it in quotes")
	}
}

func toNumber(value any) (number float64, ok bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		number, ok = value, true
	case string:
		parsed, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		number, ok = parsed, err == nil
	}
	return number, ok && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func toDuration(key string, value any) (time.Duration, error) {
	if number, bare := toNumber(value); bare && number != 0 {
		return 0, fmt.Errorf(`%[1]v has no unit: write %[2]s = "%[1]vs" for seconds or "%[1]vms" for milliseconds`, number, key)
	}
	return ParseDuration(fmt.Sprint(value))
}

var (
	unitWord  = regexp.MustCompile(`[\s\p{Zs}]*\pL+[\s\p{Zs}]*`)
	unitWords = map[string]string{
		"msec": "ms", "millisecond": "ms", "milliseconds": "ms",
		"sec": "s", "secs": "s", "second": "s", "seconds": "s",
		"min": "m", "mins": "m", "minute": "m", "minutes": "m",
		"hour": "h", "hours": "h",
	}
)

// ParseDuration reads a duration as people write it: "1.2s", "1200ms", "1200 ms" or "2 minutes".
func ParseDuration(text string) (time.Duration, error) {
	text = unitWord.ReplaceAllStringFunc(strings.ToLower(strings.TrimSpace(text)), func(word string) string {
		word = strings.TrimSpace(word)
		if unit, known := unitWords[word]; known {
			return unit
		}
		return word
	})
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New(`must be a number and a unit, such as "1.2s", "1200ms" or "5m"`)
	}
	return duration, nil
}
