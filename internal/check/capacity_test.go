package check

import (
	"testing"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const swept = "[[probe]]\nname = 'a'\nprompt = 'one'\n[load]\nrate = 4\nduration = '4s'\nttft_target = '500ms'\n"

// withSlots answers in about 400 ms, and differently for each seed.
func withSlots(slots int, seed uint64) upstream.Config {
	return changed(usual, func(c *upstream.Config) { c.Slots, c.Jitter, c.Seed, c.Chunks, c.Gap = slots, 0.2, seed, 2, usual.TTFT })
}

// withSweep gives the team a baseline of one sweep of six slots.
func withSweep(t *testing.T, test func(*testing.T, *team)) {
	t.Helper()
	withTeam(t, swept, func(t *testing.T, tm *team) {
		tm.job.Settings.Choices.Sweep, tm.accepted = true, new(baseline.File)
		tm.script(withSlots(6, 100))
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		_, err = Record(tm.accepted, rounds, nil, false, tm.job.Settings.Policy())
		testkit.Must(t, err)
		test(t, tm)
	})
}

func TestAThirdOfTheSlotsFailsTheCapacity(t *testing.T) {
	withSweep(t, func(t *testing.T, tm *team) {
		tm.script(withSlots(2, 1))
		live, stored := tm.keeping()
		for _, job := range []Job{live, stored} {
			held := tm.expect(job, exit.Failed).Limits[0]
			if held.Status != gate.LimitMissed || len(held.SecondCounted) == 0 || *held.Figure > *held.Baseline/2 {
				t.Errorf("the capacity is %v, from %v: %+v", *held.Figure, *held.Baseline, held)
			}
		}
	})
}

func TestRecordSaysThatTheCapacityFell(t *testing.T) {
	withSweep(t, func(t *testing.T, tm *team) {
		tm.script(withSlots(2, 1))
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		recording, err := Record(tm.accepted, rounds, nil, false, tm.job.Settings.Policy())
		testkit.Must(t, err)
		if slower := recording.Probes[0].Slower; len(slower) != 1 || slower[0].Capacity == nil {
			t.Errorf("the slower rounds are %+v", slower)
		}
	})
}

func TestUnchangedSweepsPass(t *testing.T) {
	withSweep(t, func(t *testing.T, tm *team) {
		var failed []uint64
		for seed := range uint64(20) {
			tm.script(withSlots(6, seed+1))
			outcome, err := tm.job.Check(t.Context(), tm.accepted)
			testkit.Must(t, err)
			t.Logf("%s: %v/s, from %v/s", outcome.Verdict, *outcome.Limits[0].Figure, *outcome.Limits[0].Baseline)
			if outcome.Verdict != gate.Pass {
				failed = append(failed, seed)
			}
		}
		if len(failed) > 1 {
			t.Errorf("of 20 unchanged sweeps, these did not pass: %v", failed)
		}
	})
}

func TestWhatASweepIsHeldTo(t *testing.T) {
	const limit = "[[limit]]\nmetric = 'capacity'\n"
	withSweep(t, func(_ *testing.T, tm *team) {
		for more, want := range map[string]exit.Code{
			limit + "min = 8":                          exit.OK,
			limit + "min = 20":                         exit.Failed,
			"[[limit]]\nmetric = 'goodput'\nmin = 100": exit.OK,
			"max_rate = 5":                             exit.Inconclusive,
			"percentile = 50":                          exit.Inconclusive,
		} {
			tm.edit(swept + more)
			tm.script(withSlots(6, 100))
			tm.expect(tm.job, want)
		}
	})
}

func TestASweepFromABusyMachine(t *testing.T) {
	withSweep(t, func(t *testing.T, tm *team) {
		same, fewer := withSlots(6, 1), withSlots(2, 1)
		slowerStream := changed(withSlots(18, 1), func(c *upstream.Config) { c.Gap *= 3 })
		for name, c := range map[string]struct {
			server       upstream.Config
			lag          float64
			onTime, late exit.Code
		}{
			"unchanged":         {same, 60, exit.OK, exit.OK},
			"far too late":      {same, 400, exit.OK, exit.Inconclusive},
			"a fallen capacity": {fewer, 60, exit.Failed, exit.Failed},
			"a slower probe":    {slowerStream, 60, exit.Failed, exit.Inconclusive},
		} {
			tm.script(c.server)
			rows := tm.expect(tm.job, c.onTime).Round.Rows
			for i := range rows {
				rows[i].Load.Lag = c.lag
			}
			late := ledger.Rounds(rows)[0]
			if outcome := tm.job.judgeParts([]Part{{Round: late, Probes: late.Probes()}}, tm.accepted); outcome.ExitCode() != c.late {
				t.Errorf("%s: got %s and %+v", name, outcome.Verdict, outcome.Limits)
			}
		}
	})
}
