package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

func pastDeadline(ctx context.Context) bool { return errors.Is(context.Cause(ctx), ErrDeadline) }

// cutOff marks a request that the deadline ended. One that had by then taken
// far longer than any answer of its probe has timed out, and counts as a failure.
func (s *runs) cutOff(row *ledger.Row) {
	const hiccupMillis = 100
	longest := 0.0
	for i := range s.rows {
		if other := &s.rows[i]; other.OK && !other.Cold && other.Probe == row.Probe {
			longest = max(longest, other.Total.Value)
		}
	}
	row.Stopped = ledger.StoppedDeadline
	if waited := float64(time.Since(row.Time).Milliseconds()); waited > 2*longest+hiccupMillis {
		row.Error, row.Total = ledger.ErrorTimeout, ledger.Some(waited)
	}
}

// markDeadline makes the rows of a first attempt tell the whole story, with a canceled row for a request that was never
// sent: for each probe that has none yet, and for one that has runs left if the deadline came between two requests.
func (s *runs) markDeadline() {
	for _, p := range s.plan.Probes {
		sent := s.sent()
		paired := s.plan.TargetOf(p).Base != nil
		onBase := func(row ledger.Row) bool { return row.Probe == p.Name && row.Arm == ledger.ArmBase }
		lacksBase := paired && !slices.ContainsFunc(s.rows, onBase)
		if !lacksBase && slices.Contains(sent.Probes(), p.Name) && (sent.Ending == ledger.AtDeadline || sent.Finished(p.Name)) {
			continue
		}
		row := ledger.Row{
			V: ledger.Version, Round: s.plan.RoundID, Tag: s.plan.Tag, Time: time.Now().UTC(),
			Probe: p.Name, Endpoint: p.Endpoint, Cold: true, PlannedRuns: s.plan.RunsOf(p), PlannedProbes: len(s.plan.Probes),
			Error: ledger.ErrorCanceled, Stopped: ledger.StoppedDeadline,
		}
		switch {
		case lacksBase:
			row.Arm = ledger.ArmBase // Without it, the probe would ask for a baseline.
		case paired:
			row.Arm = ledger.ArmHead
		}
		s.rows = append(s.rows, row)
	}
}
