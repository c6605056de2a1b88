package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A decoder fills structs from parsed TOML by their toml tags. Unlike the library's,
// it takes what people type (any letter case, numbers in quotes) and knows every line.
type decoder struct {
	name  string
	lines *keyLines
	// readPrompt reads the files whose text is sent, and readFile the others. Where one is nil, they stay unread.
	readFile, readPrompt func(name string) ([]byte, error)
}

// A place is where a value stands in the file.
type place struct {
	id keyID
	// key is the value's own key and path its dotted one, both as the manual spells them.
	key, path string
}

func (d *decoder) enter(at place, written, key string) place {
	return place{id: d.lines.find(at.id, written), key: key, path: strings.TrimPrefix(at.path+"."+key, ".")}
}

func (d *decoder) item(at place, index int) place {
	at.id = d.lines.find(at.id, itemName(index))
	return at
}

func (d *decoder) line(at place) int { return d.lines.lines[at.id] }

func (d *decoder) fault(at place, message string) error {
	return fmt.Errorf("%s:%d: %s", d.name, d.line(at), safe.Line(at.path+": "+message))
}

func (d *decoder) decode(at place, value any, into reflect.Value) error {
	switch into.Kind() {
	case reflect.Interface:
		into.Set(reflect.ValueOf(value))
		return nil
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		applyDefaults(into.Elem())
		return d.decode(at, value, into.Elem())
	case reflect.Slice:
		return d.decodeSlice(at, value, into)
	case reflect.Struct, reflect.Map:
		table, isTable := value.(map[string]any)
		if !isTable {
			if into.Kind() == reflect.Map && into.Type().Elem().Kind() == reflect.Struct {
				return d.unnamedTable(at)
			}
			return d.fault(at, fmt.Sprintf("must be a table: put its keys under [%s], or in { }", at.path))
		}
		if into.Kind() == reflect.Map {
			return d.decodeMap(at, table, into)
		}
		return d.decodeStruct(at, table, into)
	default:
		if err := setScalar(at.key, value, into); err != nil {
			return d.fault(at, err.Error())
		}
		return nil
	}
}

// decodeSlice takes a single value for a list of one.
func (d *decoder) decodeSlice(at place, value any, into reflect.Value) error {
	items := reflect.ValueOf(value)
	if items.Kind() != reflect.Slice {
		items = reflect.ValueOf([]any{value})
	}
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	for i := range items.Len() {
		item := reflect.New(into.Type().Elem()).Elem()
		applyDefaults(item)
		if err := d.decode(d.item(at, i), items.Index(i).Interface(), item); err != nil {
			return err
		}
		into.Set(reflect.Append(into, item))
	}
	return nil
}

func (d *decoder) decodeMap(at place, table map[string]any, into reflect.Value) error {
	into.Set(reflect.MakeMapWithSize(into.Type(), len(table)))
	for _, key := range d.keysInOrder(at, table) {
		here := d.enter(at, key, key)
		here.key = at.key // a label named "format" is not the key of that name
		entry := reflect.New(into.Type().Elem()).Elem()
		if _, isTable := table[key].(map[string]any); !isTable && entry.Kind() == reflect.Struct {
			return d.unnamedTable(at)
		}
		applyDefaults(entry)
		if err := d.decode(here, table[key], entry); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(key), entry)
	}
	return nil
}

func (d *decoder) unnamedTable(at place) error {
	return d.fault(at, fmt.Sprintf("each one needs a name in its header, as in [%s.other]", at.path))
}

func (d *decoder) decodeStruct(at place, table map[string]any, into reflect.Value) error {
	given := map[string]place{}
	for _, written := range d.keysInOrder(at, table) {
		key, target, known := targetFor(into, written)
		if !known {
			line := d.line(d.enter(at, written, ""))
			return fmt.Errorf("%s:%d: %s", d.name, line, unknownKey(written, at.path, into.Type()))
		}
		here := d.enter(at, written, key)
		if first, twice := given[key]; twice {
			return d.fault(here, fmt.Sprintf("is also given on line %d, in another spelling: keep to one", d.line(first)))
		}
		given[key] = here
		if err := d.decode(here, table[written], target); err != nil {
			return err
		}
	}
	return d.blame(at, given, d.finish(into.Addr().Interface()))
}

// targetFor finds what a key of a struct's table fills, and how the manual spells it.
func targetFor(table reflect.Value, written string) (key string, target reflect.Value, known bool) {
	if field, known := fieldFor(table.Type(), written); known {
		return field.Tag.Get("toml"), table.FieldByIndex(field.Index), true
	}
	if holder, ok := table.Addr().Interface().(tableHolder); ok {
		if key, into, known := holder.namedTable(written); known {
			return key, reflect.ValueOf(into).Elem(), true
		}
	}
	return "", reflect.Value{}, false
}

func (d *decoder) finish(table any) error {
	if section, ok := table.(section); ok {
		if err := section.validate(); err != nil {
			return err
		}
	}
	if probe, ok := table.(*Probe); ok && d.readPrompt != nil {
		return probe.readPrompts(d.readPrompt)
	}
	if user, ok := table.(fileUser); ok && d.readFile != nil {
		return user.readFiles(d.readFile)
	}
	return nil
}

// blame gives a section's error the line of its key, or of the section if the key is missing.
func (d *decoder) blame(at place, given map[string]place, err error) error {
	if err == nil {
		return nil
	}
	keyErr, ok := errors.AsType[*keyError](err)
	if !ok {
		return d.fault(at, err.Error())
	}
	here, found := given[keyErr.key]
	if !found {
		here = d.enter(at, keyErr.key, keyErr.key)
	}
	if keyErr.item > 0 {
		here = d.item(here, keyErr.item-1)
	}
	here.id = d.lines.find(here.id, keyErr.entry)
	return d.fault(here, keyErr.message)
}

// keysInOrder makes the fault that is reported the first in the file.
func (d *decoder) keysInOrder(at place, table map[string]any) []string {
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int {
		return cmp.Or(cmp.Compare(d.lines.find(at.id, a), d.lines.find(at.id, b)), cmp.Compare(a, b))
	})
}

// keyedFields returns the fields of a struct that the file can set.
func keyedFields(table reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(table), func(field reflect.StructField) bool {
		key := field.Tag.Get("toml")
		return key == "" || key == "-"
	})
}

func fieldFor(table reflect.Type, written string) (reflect.StructField, bool) {
	folded := textfile.FoldKey(written)
	for _, field := range keyedFields(table) {
		if textfile.FoldKey(field.Tag.Get("toml")) == folded {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

// applyDefaults starts a struct, and those within it, from their defaults.
func applyDefaults(value reflect.Value) {
	if value.Kind() != reflect.Struct {
		return
	}
	for _, field := range keyedFields(value.Type()) {
		applyDefaults(value.FieldByIndex(field.Index))
	}
	if section, ok := value.Addr().Interface().(section); ok {
		section.setDefaults()
	}
}
