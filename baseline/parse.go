package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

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
	p := &parser{place: place, text: text}
	if strings.TrimSpace(text) == "" {
		return new(File), nil
	}
	if line := textfile.ConflictLine(text); line > 0 {
		return nil, fmt.Errorf("%s%d: %w; in a baseline, keep either side", place, line, textfile.ErrConflict)
	}
	if line := textfile.NotUTF8Line(text); line > 0 {
		return nil, fmt.Errorf("%s%d: %w", place, line, textfile.ErrNotUTF8)
	}
	if syntaxErr, bad := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(struct{}))); bad {
		return nil, fmt.Errorf("%s%d: not one valid JSON document: check the commas and brackets, or %s",
			place, textfile.LineAt(text, int(syntaxErr.Offset)-1), mend)
	}
	file := p.file(gjson.Parse(text))
	if p.err != nil {
		return nil, p.err
	}
	return file, nil
}

// A parser walks valid JSON and keeps its first fault, so its methods need return none.
type parser struct {
	place, text string
	err         error
	// unknownKeys counts the keys so far that this release does not know.
	unknownKeys     int
	rounds, samples int
}

func (p *parser) within(at gjson.Result, count, limit int, what string) bool {
	if count > limit {
		p.fail(at, "the baseline holds more than the limit of %d %s: use a file for each suite or tag", limit, what)
	}
	return count <= limit
}

func (p *parser) fail(at gjson.Result, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%s%d: %s", p.place, textfile.LineAt(p.text, at.Index), fmt.Sprintf(format, args...))
	}
}

func (p *parser) damaged(at gjson.Result, format string, args ...any) {
	p.fail(at, "%s: %s", fmt.Sprintf(format, args...), mend)
}

func (p *parser) file(value gjson.Result) *File {
	top := p.object(value)
	v := top.take("v")
	switch n := p.count(v); {
	case n > version:
		p.fail(v, "the baseline is of version %d, and this tokenlag reads version %d: upgrade tokenlag", n, version)
	case len(top.keys) > 0 && (n != version || !top.has("probes")):
		p.fail(value, `this is not a baseline, which has "v": %d and "probes": check the path`, version)
	}
	file := new(File)
	for entry := range p.items(top.take("probes")) {
		p.series(entry, file)
	}
	file.unknown = top.rest()
	return file
}

func (p *parser) series(value gjson.Result, file *File) {
	entry := p.object(value)
	tag, probe := strings.TrimSpace(p.string(entry.take("tag"))), strings.TrimSpace(p.string(entry.take("probe")))
	switch {
	case tag == "" || probe == "" || !entry.has("rounds"):
		p.damaged(value, `an entry needs "tag", "probe" and "rounds"`)
	case file.tags[tag][probe] != nil:
		p.fail(value, "probe %s stands twice under tag %s: delete one of the entries", safe.Code(probe), safe.Code(tag))
	}
	s := new(series)
	for line := range p.items(entry.take("rounds")) {
		if p.rounds++; p.within(line, p.rounds, maxRounds, "rounds") {
			s.rounds = append(s.rounds, p.round(line))
		}
	}
	if s.unknown = entry.rest(); len(s.rounds) > 0 {
		file.put(tag, probe, s)
	}
}
