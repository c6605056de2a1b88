package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// A decoder turns the members of JSON objects into rows, by the json tags of Row.
type decoder struct {
	draft  draft
	values loosejson.Decoder
	object *loosejson.Object
	// durations are the figures of the draft whose key ends in _ms.
	durations []namedFigure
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
	d := new(decoder)
	d.values.Custom = d.readerFor
	fields := loosejson.FieldsOf(&d.draft.Row)
	for _, field := range fields {
		if figure, ok := field.Into.(*Optional[float64]); ok && strings.HasSuffix(field.Key, "_ms") {
			d.durations = append(d.durations, namedFigure{field.Key, figure})
		}
	}
	d.object = d.values.Object(fields...)
	return d
}

// membersOf appends the members of a valid JSON object, and stops past the limit.
func membersOf(members []loosejson.Member, object string) []loosejson.Member {
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		members = append(members, loosejson.Member{Key: key.Str, Value: value})
		return len(members) <= MaxKeys
	})
	return members
}

// onlyOurs are the keys that may mean anything in a script's row, and so are read only in ours.
var onlyOurs = []string{"steps", "turn", "upstream", "calls"}

// topKey returns the first key of a path, such as calls.start_ms.
func topKey(path string) string {
	key, _, _ := strings.Cut(path, ".")
	return key
}

// decode returns a row that is good until the next call.
func (d *decoder) decode(members []loosejson.Member) (*Row, error) {
	d.draft = draft{}
	var first, inOurKey error
	for i := range members {
		// Decoding goes on after a fault, because a newer version would explain it.
		err := d.object.Set(i, members[i].Key, &members[i].Value)
		if fault, ok := errors.AsType[*loosejson.Fault](err); ok && slices.Contains(onlyOurs, topKey(fault.Key)) {
			inOurKey = err
		} else if first == nil {
			first = err
		}
	}
	if d.draft.V == 0 {
		d.draft.Turn, d.draft.Upstream, d.draft.Calls, d.draft.Steps = 0, "", nil, nil
		inOurKey = nil
	}
	first = cmp.Or(first, inOurKey)
	if d.draft.V > Version {
		return nil, fmt.Errorf("the row is of ledger version %d, and this tokenlag reads version %d: upgrade tokenlag", d.draft.V, Version)
	}
	if fault, ok := errors.AsType[*loosejson.Fault](first); ok {
		return nil, fmt.Errorf("%s must be %s", fault.Key, fault.Expected)
	}
	return &d.draft.Row, d.draft.finish(d.durations)
}
