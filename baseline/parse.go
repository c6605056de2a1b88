package baseline

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The limits on a baseline.
const (
	maxSize    = 64 << 20
	maxRounds  = 50_000
	maxSamples = 1_000_000
)

const mend = "restore the file from version control, or delete it and record anew"

// Parse reads a baseline's text, as Load reads its file.
func Parse(data []byte) (*File, error) {
	data, err := textfile.Decode(data, maxSize)
	if err != nil {
		return nil, err
	}
	return parse("line ", string(data))
}

// parse starts each error with place and a line number.
func parse(place, text string) (*File, error) {
	p := &parser{place: place, text: text, values: loosejson.Decoder{Lossless: true}}
	if strings.TrimSpace(text) == "" {
		return new(File), nil
	}
	if line := textfile.ConflictLine(text); line > 0 {
		return nil, fmt.Errorf("%s%d: %w; in a baseline, keep either side", place, line, textfile.ErrConflict)
	}
	if line := textfile.NotUTF8Line(text); line > 0 {
		return nil, fmt.Errorf("%s%d: %w", place, line, textfile.ErrNotUTF8)
	}
	if line, err := loosejson.Check(text); err != nil {
		return nil, fmt.Errorf("%s%d: not one valid JSON document: check the commas and brackets, or %s", place, line, mend)
	}
	file := p.file(new(gjson.Parse(text)))
	if p.err != nil {
		return nil, p.err
	}
	return file, nil
}

// A parser walks valid JSON and keeps its first fault, so its methods need return none.
type parser struct {
	place, text     string
	values          loosejson.Decoder
	err             error
	rounds, samples int
}

func (p *parser) file(value *gjson.Result) *File {
	var v, probes gjson.Result
	top := p.values.Object(loosejson.Field{Key: "v", Into: &v}, loosejson.Field{Key: "probes", Into: &probes})
	p.read(top.Read, value)
	file := &File{unknown: p.takeUnknown()}
	var n int
	switch p.read(p.values.Reader(&n), &v); {
	case n > version:
		p.fail(v.Index, "the baseline is of version %d, and this tokenlag reads version %d: upgrade tokenlag", n, version)
	case !top.Has("v") && !top.Has("probes") && len(file.unknown) == 0: // {} is an empty baseline
	case n != version || !top.Has("probes"):
		p.fail(value.Index, `this is not a baseline, which has "v": %d and "probes": check the path`, version)
	}
	for entry := range p.items(&probes) {
		p.series(entry, file)
	}
	return file
}

func (p *parser) series(value *gjson.Result, file *File) {
	var fields struct {
		Tag, Probe string
		Rounds     gjson.Result
	}
	entry := p.values.Object(loosejson.FieldsOf(&fields)...)
	p.read(entry.Read, value)
	tag, probe := strings.TrimSpace(fields.Tag), strings.TrimSpace(fields.Probe)
	switch {
	case tag == "" || probe == "" || !entry.Has("rounds"):
		p.damaged(value.Index, `an entry needs "tag", "probe" and "rounds"`)
	case file.tags[tag][probe] != nil:
		p.fail(value.Index, "probe %s stands twice under tag %s: delete one of the entries", safe.Code(probe), safe.Code(tag))
	}
	s := &series{unknown: p.takeUnknown()}
	for line := range p.items(&fields.Rounds) {
		p.rounds++
		if p.within(line, p.rounds, maxRounds, "rounds") {
			s.rounds = append(s.rounds, p.round(line))
		}
	}
	if len(s.rounds) > 0 {
		file.put(tag, probe, s)
	}
}

// read reports whether the value said anything.
func (p *parser) read(read loosejson.Reader, value *gjson.Result) bool {
	if value.Type == gjson.Null {
		return false
	}
	known, err := read(value)
	if fault, ok := errors.AsType[*loosejson.Fault](err); ok {
		p.damaged(fault.Offset, "%v", fault)
	}
	return known
}

// items stops at the first fault.
func (p *parser) items(list *gjson.Result) iter.Seq[*gjson.Result] {
	return func(yield func(*gjson.Result) bool) {
		loosejson.Items(*list)(func(item *gjson.Result) bool { return p.err == nil && yield(item) })
	}
}

// takeUnknown returns the keys that were met since the last call and that this release does not know.
func (p *parser) takeUnknown() (members []member) {
	for _, unknown := range p.values.Unknown {
		members = append(members, member{unknown.Key, compact(unknown.Value)})
	}
	p.values.Unknown = nil
	return members
}

func compact(value gjson.Result) string { return value.Get("@ugly").Raw }

func (p *parser) within(at *gjson.Result, count, limit int, what string) bool {
	if count > limit {
		p.fail(at.Index, "the baseline holds more than the limit of %d %s: use a file for each suite or tag", limit, what)
	}
	return count <= limit
}

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%s%d: %s", p.place, textfile.LineAt(p.text, offset), fmt.Sprintf(format, args...))
	}
}

func (p *parser) damaged(offset int, format string, args ...any) {
	p.fail(offset, "%s: %s", fmt.Sprintf(format, args...), mend)
}
