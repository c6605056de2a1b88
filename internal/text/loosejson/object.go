package loosejson

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// maxKeys bounds an object of a Lossless Decoder, which remembers every key.
const maxKeys = 10_000

// A Member is a key of an object, with its value.
type Member struct {
	Key   string
	Value gjson.Result
}

// A Field says where the value of a key goes. Into is what Decoder.Reader takes.
type Field struct {
	Key  string
	Into any
}

// FieldsOf lists the exported fields of the struct that into points to, by their json tag or else their name.
func FieldsOf(into any) (fields []Field) {
	target := reflect.ValueOf(into).Elem()
	for _, field := range reflect.VisibleFields(target.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && !field.Anonymous && key != "-" {
			fields = append(fields, Field{cmp.Or(key, field.Name), target.FieldByIndex(field.Index).Addr().Interface()})
		}
	}
	return fields
}

// An Object reads JSON objects into fields. It leaves alone those whose key is missing or null.
type Object struct {
	decoder *Decoder
	// readers has each key as it is given and folded.
	readers map[string]Reader
	// seen holds the folded keys of the last object, if the Decoder is Lossless.
	seen map[string]bool
	// recent holds the last object's keys by position, which the next one mostly repeats.
	recent [64]struct {
		key  string
		read Reader
	}
}

// Object returns the Object for the fields. Of two with one key, the later one counts.
func (d *Decoder) Object(fields ...Field) *Object {
	o := &Object{decoder: d, readers: map[string]Reader{}}
	for _, field := range fields {
		read := d.Reader(field.Into)
		o.readers[field.Key], o.readers[textfile.FoldKey(field.Key)] = read, read
	}
	return o
}

// Read is a Reader. Unless the Decoder is Lossless, it passes over a value that is
// no object: some script has then used the key for a purpose of its own.
func (o *Object) Read(object *gjson.Result) (bool, error) {
	if !o.decoder.Lossless {
		if !object.IsObject() {
			return false, nil
		}
		return true, o.decoder.members(object, o.Set)
	}
	o.seen = map[string]bool{}
	return true, o.decoder.members(object, func(position int, key string, value *gjson.Result) error {
		folded := textfile.FoldKey(key)
		if o.seen[folded] {
			return &Fault{Offset: value.Index, reason: fmt.Sprintf("the key %s stands twice", safe.Code(key))}
		}
		o.seen[folded] = true
		if o.readers[folded] == nil {
			o.decoder.Unknown = append(o.decoder.Unknown, Member{key, *value})
		}
		return o.Set(position, key, value)
	})
}

// Has reports whether the object that a Lossless Decoder read last had the key, if only with null.
func (o *Object) Has(key string) bool { return o.seen[textfile.FoldKey(key)] }

// Set stores one member, for a caller that has split the object itself.
func (o *Object) Set(position int, key string, value *gjson.Result) error {
	recent := &o.recent[position%len(o.recent)]
	if recent.key != key {
		recent.key, recent.read = key, o.readers[key]
		if recent.read == nil {
			recent.read = o.readers[textfile.FoldKey(key)]
		}
	}
	if recent.read == nil || value.Type == gjson.Null {
		return nil
	}
	_, err := recent.read(value)
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*Fault](err); ok {
		fault.Key = strings.TrimSuffix(strings.TrimSpace(key)+"."+fault.Key, ".")
	}
	return err
}

func (d *Decoder) members(object *gjson.Result, use func(position int, key string, value *gjson.Result) error) error {
	if !object.IsObject() {
		return Expected(object, "an object")
	}
	var key, value gjson.Result // declared once, since use takes an address
	position := 0
	for key, value = range object.ForEach {
		if d.Lossless && position == maxKeys {
			return Expected(object, fmt.Sprintf("an object within the limit of %d keys", maxKeys))
		}
		if err := use(position, key.Str, &value); err != nil {
			return err
		}
		position++
	}
	return nil
}
