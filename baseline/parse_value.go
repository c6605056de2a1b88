package baseline

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// maxKeys bounds one object. Those of this release have about twenty.
const maxKeys = 10_000

// An object hands out its values by key, in any spelling. A missing value reads as null.
type object struct {
	parser *parser
	keys   []string
	values map[string]gjson.Result
}

func (p *parser) object(value gjson.Result) *object {
	o := &object{parser: p, values: map[string]gjson.Result{}}
	for key, value := range p.members(value) {
		if o.has(key) {
			p.damaged(value, "the key %s stands twice", safe.Code(key))
		}
		o.keys, o.values[textfile.FoldKey(key)] = append(o.keys, key), value
	}
	return o
}

func (o *object) has(key string) bool {
	_, has := o.values[textfile.FoldKey(key)]
	return has
}

func (o *object) take(key string) gjson.Result {
	key = textfile.FoldKey(key)
	defer delete(o.values, key)
	return o.values[key]
}

// rest returns, and counts as unknown, what was not taken.
func (o *object) rest() (members []member) {
	for _, key := range o.keys {
		if o.has(key) {
			members = append(members, member{key, compact(o.take(key))})
		}
	}
	o.parser.unknownKeys += len(members)
	return members
}

func compact(value gjson.Result) string { return value.Get("@ugly").Raw }

func (p *parser) members(value gjson.Result) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		if !value.IsObject() {
			if value.Type != gjson.Null {
				p.damaged(value, "expected an object")
			}
			return
		}
		n := 0
		value.ForEach(func(key, value gjson.Result) bool {
			if n++; n > maxKeys {
				p.damaged(value, "an object has more than %d keys", maxKeys)
			}
			return p.err == nil && yield(key.Str, value)
		})
	}
}

// items takes a single value for a list of one, as PowerShell saves it.
func (p *parser) items(value gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if value.IsArray() {
			value.ForEach(func(_, item gjson.Result) bool { return p.err == nil && yield(item) })
		} else if value.Type != gjson.Null && p.err == nil {
			yield(value)
		}
	}
}

func mapOf[T any](p *parser, value gjson.Result, read func(gjson.Result) T) (values map[string]T) {
	for key, value := range p.members(value) {
		if values == nil {
			values = map[string]T{}
		}
		values[key] = read(value)
	}
	return values
}

func (p *parser) string(value gjson.Result) string {
	if value.Type == gjson.JSON {
		p.damaged(value, "expected a string")
	}
	return value.String()
}

// number reads a number, also in quotes. Null is 0.
func (p *parser) number(value gjson.Result) float64 {
	if value.Type == gjson.Number || value.Type == gjson.Null {
		return value.Num
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(value.Str), 64)
	if err != nil {
		p.damaged(value, "expected a number")
	}
	return n
}

func (p *parser) optional(value gjson.Result) *float64 {
	if value.Type == gjson.Null {
		return nil
	}
	return new(p.number(value))
}

func (p *parser) count(value gjson.Result) int {
	n := p.number(value)
	if n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		p.damaged(value, "expected a whole number")
		return 0
	}
	return int(n)
}
