package baseline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// Bytes returns the file's text. Equal baselines give equal bytes.
func (f *File) Bytes() ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "{\n  \"v\": %d,\n", version)
	writeMembers(&out, "  ", f.unknown)
	out.WriteString(`  "probes": [`)
	separator := "\n"
	for _, tag := range f.Tags() {
		for _, probe := range f.Probes(tag) {
			fmt.Fprintf(&out, "%s    {\n      \"tag\": %s,\n      \"probe\": %s,\n", separator, quote(tag), quote(probe))
			if err := f.tags[tag][probe].write(&out); err != nil {
				return nil, err
			}
			separator = ",\n"
		}
	}
	out.WriteString("\n  ]\n}\n")
	return out.Bytes(), nil
}

func (s *series) write(out *bytes.Buffer) error {
	writeMembers(out, "      ", s.unknown)
	out.WriteString(`      "rounds": [`)
	separator := "\n"
	for _, round := range s.rounds {
		line := []byte(round.verbatim)
		if len(line) == 0 {
			var err error
			if line, err = json.Marshal(lineOf(round.Round)); err != nil {
				return err
			}
		}
		fmt.Fprintf(out, "%s        %s", separator, line)
		separator = ",\n"
	}
	out.WriteString("\n      ]\n    }")
	return nil
}

func writeMembers(out *bytes.Buffer, indent string, members []member) {
	for _, m := range members {
		fmt.Fprintf(out, "%s%s: %s,\n", indent, quote(m.key), m.value)
	}
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}

// An object is written with its keys in order.
type object []loosejson.Field

func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, field := range o {
		value, err := json.Marshal(field.Into)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Appendf(nil, "%s:%s", quote(field.Key), value)
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// lineOf leaves out the keys that say nothing, but for the ID.
func lineOf(round gate.Round) object {
	round.Time = round.Time.UTC()
	line := slices.DeleteFunc(keysOf(&round), func(field loosejson.Field) bool { return field.Into != &round.ID && isEmpty(field.Into) })
	line = append(line, columnsOf(round.Samples)...)
	if round.Second != nil {
		line = append(line, loosejson.Field{Key: keyConfirmation, Into: columnsOf(round.Second.Samples)})
	}
	return line
}

// columnsOf leaves out a column of zeros, and the runs when they are 1, 2, 3 and so on.
func columnsOf(samples []gate.Sample) object {
	if len(samples) == 0 {
		return nil
	}
	var who []served
	stored, counting := make([]storedSample, len(samples)), true
	for i, sample := range samples {
		index := slices.IndexFunc(who, func(s served) bool {
			return s.Model == sample.Model && s.Digest == sample.Digest && maps.Equal(s.Signals, sample.Signals)
		})
		if index < 0 {
			index, who = len(who), append(who, served{sample.Model, sample.Digest, sample.Signals})
		}
		stored[i], counting = storedSample{sample, index}, counting && sample.Run == i+1
	}
	lists := object{{Key: keyServed, Into: who}}
	for _, column := range columns {
		values, needed := make([]any, len(stored)), column.key == keyTTFT
		for i := range stored {
			values[i] = column.of(&stored[i])
			needed = needed || !isEmpty(values[i])
		}
		if column.key == keyRun {
			needed = !counting
		}
		if needed {
			lists = append(lists, loosejson.Field{Key: column.key, Into: values})
		}
	}
	return lists
}

func isEmpty(pointer any) bool {
	value := reflect.ValueOf(pointer).Elem()
	return value.IsZero() || (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
}
