package ledger

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A decoder turns the pairs of JSON objects into rows.
type decoder struct {
	draft draft
	// slots remember the last row's keys and names by position, which the next row mostly repeats.
	slots [64]slot
	slot  *slot
	// The caches hold what repeats from row to row.
	fields  cache[field]
	strings cache[string]
	maps    cache[map[string]string]
}

type slot struct {
	key, name string
	set       field
}

// A draft is a row with what is known of it only while it is decoded.
type draft struct {
	Row
	run      Optional[int]
	ok, cold Optional[bool]
	badTime  bool
	// notUTF8 marks a name in a code page, which would not meet its like in another file.
	notUTF8 bool
}

func newDecoder() *decoder {
	return &decoder{fields: cache[field]{}, strings: cache[string]{}, maps: cache[map[string]string]{}}
}

// pairsOf appends the pairs of a valid JSON object, and stops past the limit.
func pairsOf(pairs []pair, object string) []pair {
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		pairs = append(pairs, pair{key.Str, value})
		return len(pairs) <= maxKeys
	})
	return pairs
}

// decode returns a row that is good until the next call.
func (d *decoder) decode(pairs []pair) (*Row, error) {
	d.draft = draft{}
	var fault error
	for i := range pairs {
		key, value := pairs[i].key, &pairs[i].value
		d.slot = &d.slots[i%len(d.slots)]
		if d.slot.key != key {
			d.slot.key, d.slot.set = key, d.fieldOf(key)
		}
		if d.slot.set == nil || value.Type == gjson.Null {
			continue
		}
		// Decoding goes on after a fault, because a newer version would explain it.
		if err := d.slot.set(d, value); err != nil && fault == nil {
			fault = fmt.Errorf("%s %w", strings.TrimSpace(key), err)
		}
	}
	if d.draft.V > Version {
		return nil, fmt.Errorf("the row is of ledger version %d, and this tokenlag reads version %d: upgrade tokenlag", d.draft.V, Version)
	}
	if fault != nil {
		return nil, fault
	}
	return &d.draft.Row, d.draft.finish()
}

func (d *decoder) fieldOf(key string) field {
	set, known := d.fields[key]
	if !known {
		set = fieldsByFoldedKey[textfile.FoldKey(key)]
		d.fields.put(key, set)
	}
	return set
}
