package ledger

import "encoding/json"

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
