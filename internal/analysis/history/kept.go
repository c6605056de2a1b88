package history

import (
	"bytes"
	"encoding/json"
	"fmt"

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
	number, damaged, firstDamaged := 0, 0, 0
	for line := range bytes.Lines(text) {
		number++
		switch round, sound := parseKept(line); {
		case round.V > version:
			return fmt.Errorf("%s:%d: the round is of history version %d, and this tokenlag reads version %d: upgrade tokenlag", name, number, round.V, version)
		case sound:
			l.Keep(round)
		case len(bytes.TrimSpace(line)) > 0:
			if damaged++; damaged == 1 {
				firstDamaged = number
			}
		}
	}
	if damaged > 0 {
		l.notes = append(l.notes, fmt.Sprintf("Left out %s of %s, from line %d on: each must be one kept round, as a JSON object.",
			words.Plural(damaged, "damaged line"), safe.Code(name), firstDamaged))
	}
	return nil
}

func parseKept(line []byte) (round Kept, sound bool) {
	err := json.Unmarshal(bytes.TrimPrefix(line, []byte(textfile.ByteOrderMark)), &round)
	sound = err == nil && round.V == version && round.Tag != "" && round.Probe != "" && round.ID != "" &&
		round.Runs > 0 && round.Answered >= 0 && round.Answered <= round.Runs && len(round.Served) <= mostServed
	for _, m := range Followed {
		if f, has := round.Metrics[m.Key]; has {
			least, most := metric.Resolution, metric.Longest
			if m.IsShare {
				least, most = 0, 1
			}
			sound = sound && f.Value >= least && f.Value <= most
		}
	}
	return round, sound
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
