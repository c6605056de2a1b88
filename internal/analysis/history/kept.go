package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// maxKeptSize bounds a file of kept rounds. GitHub takes no larger one.
const maxKeptSize = 100 << 20

// A Kept round is one line of a file on the history's branch.
type Kept struct {
	// V is the format's version. Its key tells such a file from a ledger.
	V int `json:"tokenlag_history"`
	Name
	Round
}

func (k Kept) key() entryKey { return entryKey{k.Tag, k.Probe, k.ID} }

// Keep takes rounds that are summed up already.
func (l *Log) Keep(rounds ...Kept) {
	for _, round := range rounds {
		l.entry(round.key()).kept = &round
	}
}

// AddKept takes the rounds of a file from the branch. A damaged line costs only its own round, and a note.
func (l *Log) AddKept(name string, file []byte) error {
	text, err := textfile.Decode(file, maxKeptSize)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	number, damaged, firstFault := 0, 0, ""
	for line := range bytes.Lines(text) {
		number++
		if line = bytes.Trim(line, " \t\r\n"+textfile.ByteOrderMark); len(line) == 0 {
			continue
		}
		switch round, err := parseKept(line); {
		case round.V > version:
			return fmt.Errorf("%s:%d: the round is of history version %d, and this tokenlag reads version %d: upgrade tokenlag",
				name, number, round.V, version)
		case err == nil:
			l.Keep(round)
		default:
			damaged, firstFault = damaged+1, cmp.Or(firstFault, fmt.Sprintf("In line %d, %v.", number, err))
		}
	}
	if damaged > 0 {
		l.notes = append(l.notes, fmt.Sprintf("Left out %s of %s. %s", words.Plural(damaged, "damaged line"), safe.Code(name), firstFault))
	}
	return nil
}

func parseKept(line []byte) (round Kept, err error) {
	err = json.Unmarshal(line, &round)
	round.Tag, round.Probe, round.Time = strings.TrimSpace(round.Tag), strings.TrimSpace(round.Probe), round.Time.UTC()
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return round, fmt.Errorf("%s has a value of the wrong kind", safe.Code(wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]))
	}
	switch _, badTime := errors.AsType[*time.ParseError](err); {
	case badTime:
		return round, errors.New("the time is not written like 2026-11-17T03:23:00Z")
	case err != nil:
		return round, errors.New("the text is not one JSON object")
	case round.V != version || round.Tag == "" || round.Probe == "" || round.ID == "" || round.Runs < 1:
		return round, errors.New("one of tokenlag_history, tag, probe, round and runs is missing")
	case min(round.Answered, round.Failed, round.RateLimited) < 0 ||
		max(round.Answered, round.Failed, round.RateLimited) > min(round.Runs, mostRows):
		return round, errors.New("a count of requests is negative, or above runs")
	case len(round.Served) > mostServed:
		return round, fmt.Errorf("there are more than the limit of %d models", mostServed)
	}
	for _, fingerprint := range round.Fingerprints {
		if err := fingerprint.Check(); err != nil {
			return round, err
		}
	}
	for _, m := range Followed {
		least, most := metric.Resolution, metric.Longest
		if m.IsShare {
			least, most = 0, 1
		}
		if f, has := round.Metrics[m.Key]; has && (f.Value < least || f.Value > most) {
			return round, fmt.Errorf("%s has no value that it could have", m.Key)
		}
	}
	return round, nil
}

// Has reports whether the log has that round from a branch.
func (l *Log) Has(round Kept) bool {
	e := l.byKey[round.key()]
	return e != nil && e.kept != nil
}

// Line writes the round as a file holds it.
func (k Kept) Line() (string, error) {
	line, err := json.Marshal(k)
	return string(line) + "\n", err
}

// TextToAppendTo returns a file of kept rounds as text that a Line can follow. Its lines stay, whatever they hold.
func TextToAppendTo(file []byte) (string, error) {
	text, err := textfile.Decode(file, maxKeptSize)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		return string(text) + "\n", err
	}
	return string(text), err
}
