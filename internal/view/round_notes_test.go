package view

import (
	"errors"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/run"
)

func TestEachEventOfARoundIsToldOnce(t *testing.T) {
	gaveUp := run.Events{GaveUp: errors.Join(probe.ReasonError("refused")), Failures: []string{"refused"}}
	for name, c := range map[string]struct {
		events  run.Events
		verdict gate.Verdict
		notes   int
	}{
		"nothing":                  {run.Events{}, gate.Pass, 0},
		"the deadline":             {run.Events{Deadline: time.Minute}, gate.Regression, 1},
		"a second attempt stopped": {run.Events{SecondStopped: run.ErrInterrupted}, gate.Regression, 1},
		"a second attempt lagged":  {run.Events{SecondLagged: true}, gate.Regression, 1},
		"no fingerprint":           {run.Events{NoFingerprints: []run.Fingerprinting{{Step: run.FingerprintRefused}}}, gate.Pass, 1},
		"failures and a remark":    {run.Events{Failures: []string{"a", "b"}, Remarks: []string{"c"}}, gate.Pass, 3},
		"gave up, and failed":      {gaveUp, gate.Regression, 1},
		"gave up, in the headline": {gaveUp, gate.Inconclusive, 0},
	} {
		var shown Check
		shown.Events, shown.Verdict = c.events, c.verdict
		if notes := shown.roundNotes(); len(notes) != c.notes {
			t.Errorf("%s: got %q, want %d notes", name, notes, c.notes)
		}
	}
}
