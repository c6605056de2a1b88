package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

var errDeadline = errors.New("the deadline came")

func (j Job) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if j.Settings.Gate.Deadline == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, j.Settings.Gate.Deadline, errDeadline)
}

func pastDeadline(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errDeadline) }

func (j Job) deadlineNote(outcome Outcome) string {
	note := fmt.Sprintf("The deadline of %s ended the check, which judged the runs that it had.", words.Duration(j.Settings.Gate.Deadline))
	if outcome.Result.Verdict == gate.Regression {
		note += " No time was left to measure a second time."
	}
	return note
}

// cutOff marks a request that the deadline ended. One that had by then taken
// far longer than any answer of its probe has timed out, and counts as a failure.
func (l *liveRound) cutOff(row *ledger.Row) {
	const hiccupMillis = 100
	longest := 0.0
	for i := range l.rows {
		if other := &l.rows[i]; other.OK && !other.Cold && other.Probe == row.Probe {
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
func (l *liveRound) markDeadline() error {
	for _, p := range l.plan.Probes {
		round := l.round()
		if slices.Contains(round.Probes(), p.Name) && (round.Ending == ledger.AtDeadline || round.Finished(p.Name)) {
			continue
		}
		row := ledger.Row{
			V: ledger.Version, Round: l.plan.RoundID, Tag: l.plan.Tag, Time: time.Now().UTC(), Probe: p.Name, Endpoint: p.Endpoint, Cold: true,
			PlannedRuns: l.plan.Runs, PlannedProbes: len(l.plan.Probes), Error: ledger.ErrorCanceled, Stopped: ledger.StoppedDeadline,
		}
		if round.Paired() {
			row.Arm = ledger.ArmHead
		}
		if err := l.keep(row); err != nil {
			return err
		}
	}
	return nil
}
