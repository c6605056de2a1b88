package ledger

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// An Optional is a figure that a row may lack. Unlike a pointer it costs no
// allocation, which counts in a ledger of a million rows.
type Optional[T float64 | int | bool] struct {
	Value T
	Known bool
}

// Some returns a known figure.
func Some[T float64 | int | bool](value T) Optional[T] {
	return Optional[T]{Value: value, Known: true}
}

// MarshalJSON writes the bare value, or null.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if !o.Known {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

func (o *Optional[T]) reader(values *loosejson.Decoder) loosejson.Reader {
	read := values.Reader(&o.Value)
	return func(value *gjson.Result) (bool, error) {
		known, err := read(value)
		o.Known = o.Known || known
		return known, err
	}
}
