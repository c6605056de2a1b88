// Package sample makes up a small JSON value that fits a JSON Schema, or the dialect of it that Gemini takes.
package sample

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// MaxBytes is the limit of a schema, and of the value that is made for it.
	MaxBytes = 1 << 20
	// Below fullDepth, an object has only the properties that it must, and an array only the items.
	fullDepth = 8
	maxDepth  = 64
	// maxWork bounds the effort, as schemas that refer to each other can ask for any amount.
	maxWork = 1 << 20
)

var (
	errTooLarge = fmt.Errorf("it, or the least value that fits it, is larger than %d MiB or deeper than %d levels", MaxBytes>>20, maxDepth)
	errEndless  = errors.New("it requires a value that holds itself")
)

type schema = map[string]any

// A maker writes one value.
type maker struct {
	root any
	out  []byte
	work int
	// within counts the references that are being followed.
	within map[string]int
}

// Of returns a value that fits the schema. The same schema always gets the same value.
func Of(text string) (string, error) {
	if len(text) > MaxBytes {
		return "", errTooLarge
	}
	m := maker{within: map[string]int{}}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&m.root); err != nil {
		return "", errors.New("it is not JSON")
	}
	if err := m.value(m.root, place{}); err != nil {
		return "", err
	}
	if len(m.out) > MaxBytes {
		return "", errTooLarge
	}
	return string(m.out), nil
}

// A place is where a value stands. Values at different indexes differ where they can, for an array of unique items.
type place struct{ depth, index int }

func (p place) deeper() place { return place{p.depth + 1, p.index} }

func (m *maker) spend(work int) error {
	m.work += work
	if m.work > maxWork || len(m.out) > MaxBytes {
		return errTooLarge
	}
	return nil
}

func (m *maker) write(value any) {
	encoded, _ := json.Marshal(value) // It came from JSON, or is a string or a finite number.
	m.out = append(m.out, encoded...)
	m.work += len(encoded) / 8
}

func (m *maker) value(node any, at place) error {
	s, _ := node.(schema)
	if at.depth > maxDepth {
		return errTooLarge
	}
	if err := m.spend(1 + len(s)); err != nil {
		return err
	}
	if constant, has := s["const"]; has {
		m.write(constant)
		return nil
	}
	if choices := list(s["enum"]); len(choices) > 0 {
		m.write(choices[at.index%len(choices)])
		return nil
	}
	if reference, has := s["$ref"].(string); has {
		return m.follow(reference, s, at)
	}
	if all := list(s["allOf"]); len(all) > 0 {
		return m.allOf(s, all, at)
	}
	for _, keyword := range []string{"anyOf", "oneOf", "any_of"} {
		if branches := list(s[keyword]); len(branches) > 0 {
			return m.anyOf(without(s, keyword), branches, at)
		}
	}
	start := len(m.out)
	err := m.typed(s, at)
	if errors.Is(err, errEndless) && isNullable(s) {
		m.out = append(m.out[:start], "null"...)
		return nil
	}
	return err
}

func (m *maker) typed(s schema, at place) error {
	if err := m.spend(len(list(s["type"]))); err != nil {
		return err
	}
	kind := typeOf(s)
	s = m.withDescribed(s)
	switch kind {
	case "object":
		return m.object(s, at)
	case "array":
		return m.array(s, at)
	case "integer", "number":
		m.write(number(s, kind == "integer", at.index))
	case "boolean":
		m.write(at.index%2 == 1)
	case "null":
		m.write(nil)
	default:
		text, err := m.text(s, at.index)
		m.write(text)
		return err
	}
	return nil
}

func (m *maker) follow(reference string, s schema, at place) error {
	if m.within[reference] > 0 {
		return errEndless
	}
	target, err := m.resolve(reference)
	if err != nil {
		return err
	}
	m.within[reference]++
	defer func() { m.within[reference]-- }()
	return m.value(m.merged(target, without(s, "$ref")), at.deeper())
}

// resolve reads a JSON pointer into the schema itself. Nothing is ever fetched.
func (m *maker) resolve(reference string) (schema, error) {
	if err := m.spend(len(reference) / 8); err != nil {
		return nil, err
	}
	pointer, local := strings.CutPrefix(reference, "#")
	pointer, err := url.PathUnescape(pointer)
	node := m.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list(node)) {
			node = list(node)[i]
			continue
		}
		parent, _ := node.(schema)
		node = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
	}
	if !local || err != nil || node == nil || pointer != "" && pointer[0] != '/' {
		return nil, errors.New("it has a $ref that is no path within it")
	}
	target, _ := node.(schema)
	return target, nil
}

func (m *maker) allOf(s schema, all []any, at place) error {
	whole := without(s, "allOf")
	for _, node := range all {
		one, _ := node.(schema)
		if reference, has := one["$ref"].(string); has && len(all) > 1 {
			target, err := m.resolve(reference)
			if err != nil {
				return err
			}
			one = m.merged(target, without(one, "$ref"))
		}
		whole = m.merged(whole, one)
		if err := m.spend(1); err != nil {
			return err
		}
	}
	return m.value(whole, at.deeper())
}

// anyOf takes the first branch that has an end, and null only where no other has.
func (m *maker) anyOf(rest schema, branches []any, at place) (err error) {
	start := len(m.out)
	for _, wantNull := range []bool{false, true} {
		for _, node := range branches {
			branch, _ := node.(schema)
			m.work += 1 + len(list(branch["type"]))
			if (typeOf(branch) == "null") != wantNull {
				continue
			}
			m.out = m.out[:start]
			if err = m.value(m.merged(rest, branch), at.deeper()); !errors.Is(err, errEndless) {
				return err
			}
		}
	}
	return err
}

// object writes the required properties in their order, or every property where the schema requires none.
func (m *maker) object(s schema, at place) error {
	properties, _ := s["properties"].(schema)
	if err := m.spend(len(properties) + len(list(s["required"]))); err != nil {
		return err
	}
	var names []string
	for _, name := range list(s["required"]) {
		if text, isText := name.(string); isText {
			names = append(names, text)
		}
	}
	optional := len(names) == 0
	if optional && at.depth < fullDepth {
		names = slices.Sorted(maps.Keys(properties))
	}
	m.out = append(m.out, '{')
	written := map[string]bool{}
	for _, name := range names {
		if written[name] {
			continue
		}
		start := len(m.out)
		if len(written) > 0 {
			m.out = append(m.out, ',')
		}
		m.write(name)
		m.out = append(m.out, ':')
		property, declared := properties[name]
		if !declared {
			property = s["additionalProperties"]
		}
		err := m.value(property, at.deeper())
		switch {
		case optional && errors.Is(err, errEndless):
			m.out = m.out[:start]
		case err != nil:
			return err
		default:
			written[name] = true
		}
	}
	m.out = append(m.out, '}')
	return nil
}

// array writes one item, unless the schema asks for another number.
func (m *maker) array(s schema, at place) error {
	leading := list(s["prefixItems"])
	if leading == nil {
		leading = list(s["items"])
	}
	least := size(s["minItems"], 0)
	length := max(least, len(leading))
	if at.depth < fullDepth {
		length = max(length, 1)
	}
	m.out = append(m.out, '[')
	for i := range min(length, size(s["maxItems"], length)) {
		start := len(m.out)
		if i > 0 {
			m.out = append(m.out, ',')
		}
		item := s["items"]
		if i < len(leading) {
			item = leading[i]
		}
		err := m.value(item, place{at.depth + 1, at.index + i})
		if i >= least && errors.Is(err, errEndless) {
			m.out = m.out[:start]
			break
		}
		if err != nil {
			return err
		}
	}
	m.out = append(m.out, ']')
	return nil
}
