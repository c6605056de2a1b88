package sample

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

func list(node any) []any {
	items, _ := node.([]any)
	return items
}

// figure also reads a number in quotes, as Gemini's SDKs write lengths.
func figure(node any) (value float64, given bool) {
	text, _ := node.(string)
	if number, isNumber := node.(json.Number); isNumber {
		text = number.String()
	}
	const longest = 40
	if len(text) > longest {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// size reads a length. One that is too large comes back just past the limit.
func size(node any, fallback int) int {
	if value, given := figure(node); given {
		return int(min(max(value, 0), MaxBytes+1))
	}
	return fallback
}

func without(s schema, keyword string) schema {
	rest := maps.Clone(s)
	delete(rest, keyword)
	return rest
}

// merged returns a schema with the demands of both. Where they give one keyword, the second's counts.
func (m *maker) merged(first, second schema) schema {
	both := schema{}
	maps.Copy(both, first)
	maps.Copy(both, second)
	required := slices.Concat(list(first["required"]), list(second["required"]))
	m.work += len(both) + len(required)
	both["required"] = required
	some, _ := first["properties"].(schema)
	more, _ := second["properties"].(schema)
	if some != nil && more != nil {
		properties := maps.Clone(some)
		maps.Copy(properties, more)
		m.work += len(properties)
		both["properties"] = properties
	}
	return both
}

func types(s schema) (names []string) {
	for _, node := range append([]any{s["type"]}, list(s["type"])...) {
		if name, isText := node.(string); isText && len(name) <= len("integer") {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

// typeOf prefers any type to null, and infers one that is not given.
func typeOf(s schema) string {
	names := types(s)
	switch i := slices.IndexFunc(names, func(name string) bool { return name != "null" }); {
	case i >= 0:
		return names[i]
	case len(names) > 0:
		return "null"
	case s["properties"] != nil || len(list(s["required"])) > 0:
		return "object"
	case s["items"] != nil || s["prefixItems"] != nil:
		return "array"
	case s["minimum"] != nil || s["maximum"] != nil:
		return "number"
	default:
		return "string"
	}
}

func isNullable(s schema) bool { return s["nullable"] == true || slices.Contains(types(s), "null") }

// A bound is one end of a range.
type bound struct {
	value float64
	open  bool
}

// boundOf reads an exclusive bound as a number, or as the flag that it was in older drafts. The side is -1 for the lower one.
func boundOf(inclusive, exclusive any, side float64) bound {
	b := bound{value: side * math.MaxFloat64, open: exclusive == true}
	if value, given := figure(inclusive); given {
		b.value = value
	}
	if value, given := figure(exclusive); given && side*value <= side*b.value {
		b = bound{value, true}
	}
	return b
}

// number returns the value nearest to 1 that fits, or for a later index the next ones.
func number(s schema, whole bool, index int) float64 {
	low, high := boundOf(s["minimum"], s["exclusiveMinimum"], -1), boundOf(s["maximum"], s["exclusiveMaximum"], 1)
	step, stepped := figure(s["multipleOf"])
	if !stepped || step <= 0 || whole && step != math.Trunc(step) {
		step, stepped = 1, false
	}
	first, last := math.Ceil(low.value/step), math.Floor(high.value/step)
	if low.open && first*step == low.value {
		first++
	}
	if high.open && last*step == high.value {
		last--
	}
	if first > last && !whole && !stepped {
		return low.value + (high.value/2-low.value/2)/float64(index+1)
	}
	start := min(max(1, first), last)
	steps := start + float64(index)
	if steps > last {
		steps = max(last-float64(index), first)
	}
	return min(max(steps*step, -math.MaxFloat64), math.MaxFloat64)
}
