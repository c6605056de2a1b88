// Package loosejson reads JSON as people and their scripts save it: with keys in any
// spelling, numbers in quotes, and a single value for a list of one. It stores what
// gjson has parsed, so the text must be known to be valid.
package loosejson

import (
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Reader stores values, other than null, in the variable that it was made for. It reports
// false for one that says nothing, such as "" for a number. Its errors are a *Fault or ErrTooMany.
type Reader func(value *gjson.Result) (known bool, err error)

// A Decoder makes Readers. Making one takes reflection and using it takes little, so keep it.
type Decoder struct {
	// Custom, if set, may supply the Reader for a variable, given a pointer to it.
	Custom func(into any) Reader
	// Lossless suits a file that is written back. It refuses what would otherwise be
	// passed over, such as a key that stands twice, and gathers unknown keys in Unknown.
	Lossless bool
	Unknown  []Member
	// MaxListBytes, unless 0, bounds the memory of all the lists that the Decoder's Readers ever fill.
	MaxListBytes int
	listBytes    int
}

// ErrTooMany says that lists have outgrown MaxListBytes.
var ErrTooMany = errors.New("the lists are longer than the limit")

// Reader returns the Reader for the variable that into points to, whose type must not contain
// itself. A gjson.Result keeps the first value that it is given, and a Reader stands for itself.
func (d *Decoder) Reader(into any) Reader {
	if d.Custom != nil {
		if read := d.Custom(into); read != nil {
			return read
		}
	}
	switch into := into.(type) {
	case Reader:
		return into
	case *time.Time:
		return Store(into, readTime)
	case *gjson.Result:
		return Store(into, func(value *gjson.Result) (gjson.Result, bool, error) { return *value, !into.Exists(), nil })
	}
	target := reflect.ValueOf(into).Elem()
	switch target.Kind() {
	case reflect.String:
		return Store(as[string](target), Text)
	case reflect.Float64:
		return Store(as[float64](target), Number)
	case reflect.Int:
		return Store(as[int](target), Whole)
	case reflect.Bool:
		return Store(as[bool](target), readFlag)
	case reflect.Pointer:
		return d.pointerReader(target)
	case reflect.Slice:
		return d.sliceReader(target)
	case reflect.Map:
		return d.mapReader(target)
	default:
		return d.Object(FieldsOf(into)...).Read
	}
}

// Store makes a Reader of a function that converts a value.
func Store[T any](into *T, convert func(*gjson.Result) (T, bool, error)) Reader {
	return func(value *gjson.Result) (bool, error) {
		converted, known, err := convert(value)
		if known {
			*into = converted
		}
		return known, err
	}
}

// as points to a variable of a named type as one of the underlying type.
func as[T any](target reflect.Value) *T {
	return target.Addr().Convert(reflect.TypeFor[*T]()).Interface().(*T)
}

// element returns a variable for the elements of a container, and a Reader that clears it first and takes null.
func (d *Decoder) element(container reflect.Value) (reflect.Value, Reader) {
	element := reflect.New(container.Type().Elem()).Elem()
	read := d.Reader(element.Addr().Interface())
	return element, func(value *gjson.Result) (bool, error) {
		element.SetZero()
		if value.Type == gjson.Null {
			return false, nil
		}
		return read(value)
	}
}

func (d *Decoder) pointerReader(target reflect.Value) Reader {
	element, read := d.element(target)
	return func(value *gjson.Result) (bool, error) {
		known, err := read(value)
		if known {
			target.Set(reflect.New(element.Type()))
			target.Elem().Set(element)
		}
		return known, err
	}
}

func (d *Decoder) sliceReader(target reflect.Value) Reader {
	element, read := d.element(target)
	return func(list *gjson.Result) (bool, error) {
		target.SetZero()
		for item := range Items(*list) {
			if _, err := read(item); err != nil {
				return false, err
			}
			d.listBytes += int(element.Type().Size())
			if d.MaxListBytes > 0 && d.listBytes > d.MaxListBytes {
				return false, ErrTooMany
			}
			last := target.Len()
			if last == target.Cap() {
				target.Grow(max(last, 1)) // doubling leaves less garbage behind a long list than appending does
			}
			target.SetLen(last + 1)
			target.Index(last).Set(element)
		}
		return true, nil
	}
}

// mapReader keeps keys as they are spelled, and leaves out those whose value says nothing.
// A Lossless Decoder keeps a null as the zero value.
func (d *Decoder) mapReader(target reflect.Value) Reader {
	element, read := d.element(target)
	return func(object *gjson.Result) (bool, error) {
		target.SetZero()
		return true, d.members(object, func(_ int, key string, value *gjson.Result) error {
			known, err := read(value)
			known = known || d.Lossless && value.Type == gjson.Null
			if known && target.IsNil() {
				target.Set(reflect.MakeMap(target.Type()))
			}
			if known {
				target.SetMapIndex(reflect.ValueOf(strings.Clone(key)), element)
			}
			return err
		})
	}
}
