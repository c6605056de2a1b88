package loadtest

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// fourSlots holds each slot for 400 ms, so it saturates at 10 requests a second.
var fourSlots = upstream.Config{TTFT: 100 * ms, Gap: 300 * ms, Slots: 4}

func newSweep(target time.Duration) *Plan {
	plan := newPlan(0, 30*time.Second)
	plan.Sweep, plan.TTFTTarget = true, target
	return plan
}

// stepFinely raises the rate by 2% at a time, with other arrivals than the sweep saw.
func stepFinely(t *testing.T, config upstream.Config, sweep Plan, from float64) float64 {
	plan := sweep
	plan.Sweep, plan.Seed, plan.Duration = false, 99, 3*sweep.Duration
	for plan.Rate = from; *newRig(config).run(t, &plan).Steps[0].Met; {
		plan.Rate *= 1.02
	}
	if plan.Rate == from {
		t.Errorf("the fine steps began beyond the capacity, at %v", from)
	}
	return plan.Rate / 1.02
}

func TestTheSweepLandsNearTheCapacityFoundBySteppingFinely(t *testing.T) {
	sixteenSlots := upstream.Config{TTFT: 200 * ms, Gap: 800 * ms, Slots: 16, Jitter: 0.2}
	for _, test := range []struct {
		name, arrivals string
		config         upstream.Config
		target         time.Duration
		from           float64
	}{
		{"4 slots, constant", suite.ArrivalsConstant, fourSlots, 300 * ms, 9},
		{"4 slots, Poisson", suite.ArrivalsPoisson, fourSlots, 600 * ms, 7},
		{"16 slots with jitter, Poisson", suite.ArrivalsPoisson, sixteenSlots, 800 * ms, 12},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				plan := newSweep(test.target)
				plan.Arrivals = test.arrivals
				result := newRig(test.config).run(t, plan)
				fine := stepFinely(t, test.config, *plan, test.from)
				t.Logf("sweep %.3g/s in %d steps, fine steps %.3g/s", *result.Capacity, len(result.Steps), fine)
				if result.Sweep != Crossed || math.Abs(*result.Capacity/fine-1) > 0.15 {
					t.Errorf("the sweep ended as %s at %v, and fine steps at %v", result.Sweep, *result.Capacity, fine)
				}
			})
		})
	}
}

func TestTheCapacityHardlyDependsOnTheSeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var found []float64
		for seed := range 4 {
			plan := newSweep(600 * ms)
			plan.Seed, plan.Rate = seed, 5
			found = append(found, *newRig(fourSlots).run(t, plan).Capacity)
		}
		if slices.Max(found)/slices.Min(found) > 1.15 {
			t.Errorf("capacities: %v", found)
		}
	})
}

func TestASweepDrainsShowsTheQueueAndConfirmsItsRecommendation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newRig(fourSlots)
		result := rig.run(t, newSweep(600*ms))
		for i, row := range rig.rows[1:] {
			if before := rig.rows[i]; row.Load.Step < before.Load.Step || row.Load.Step > before.Load.Step && row.Load.Open > 4 {
				t.Fatalf("step %d began before step %d had ended", row.Load.Step, before.Load.Step)
			}
		}
		for _, step := range result.Steps {
			if step.Rate >= 12 && !step.QueueGrowing || step.Rate <= 8 && step.QueueGrowing {
				t.Errorf("at %v/s the queue is growing: %v, from %v", step.Rate, step.QueueGrowing, step.Thirds)
			}
		}
		last := result.Steps[len(result.Steps)-1]
		if want := threeDigits(0.8 * *result.Capacity); *result.Recommended != want || last.Rate != want || result.Curve.Rate != want || !*last.Met {
			t.Errorf("want the last step and the curve at %v, got %+v", want, result)
		}
		if diff := cmp.Diff([]Result{result}, collect(rig.rows)); diff != "" {
			t.Errorf("the rows give another result:\n%s", diff)
		}
	})
}

func TestASweepSaysWhyItFoundNoLimit(t *testing.T) {
	for _, test := range []struct {
		name     string
		config   upstream.Config
		change   func(*Plan)
		outcome  SweepOutcome
		stopped  Limit
		capacity float64
	}{
		{"cap", upstream.Config{TTFT: ms}, func(p *Plan) { p.MaxRequests = 500 }, NeverCrossed, LimitRequests, 8},
		{"highest rate", upstream.Config{TTFT: ms}, func(p *Plan) { p.MaxRate = 5 }, NeverCrossed, LimitRate, 5},
		{"slow when idle", upstream.Config{TTFT: time.Second}, func(*Plan) {}, NeverMet, "", 0},
		{"quick but failing", upstream.Config{TTFT: ms, FailShare: 0.6}, func(*Plan) {}, NeverMet, "", 0},
		{"starts too high", fourSlots, func(p *Plan) { p.Rate, p.Arrivals = 40, suite.ArrivalsConstant }, Crossed, "", 10},
	} {
		synctest.Test(t, func(t *testing.T) {
			plan := newSweep(300 * ms)
			test.change(plan)
			rig := newRig(test.config)
			got := rig.run(t, plan)
			if got.Sweep != test.outcome || got.Stopped != test.stopped || *got.Capacity != test.capacity || len(rig.rows) > plan.MaxRequests {
				t.Errorf("%s: ended as %s by %q at %v, after %d requests", test.name, got.Sweep, got.Stopped, *got.Capacity, len(rig.rows))
			}
		})
	}
}

func TestOneBadStepDoesNotPassForTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := newSweep(300 * ms)
		plan.Arrivals = suite.ArrivalsConstant
		rig := newRig(fourSlots)
		runner := rig.runner()
		runner.StepEnded = func(step Step) {
			rig.server.Set(fourSlots)
			if step.Step == 1 {
				rig.server.Set(upstream.Config{TTFT: time.Second})
			}
		}
		if result, err := runner.Run(t.Context(), plan); err != nil || *result.Capacity != 10 {
			t.Errorf("got %v after %+v", err, result.Steps)
		}
	})
}

func TestASweepStopsWhenTheGeneratorCannotKeepUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newRig(upstream.Config{TTFT: ms})
		core := make(chan struct{}, 1)
		rig.beforeDispatch = func() {
			core <- struct{}{}
			time.Sleep(200 * ms)
			<-core
		}
		if got := rig.run(t, newSweep(time.Second)); got.Stopped != LimitGenerator || got.Sweep != NeverCrossed || *got.Capacity > 5.05 {
			t.Errorf("a generator that sends 5 a second ended as %s by %q at %v", got.Sweep, got.Stopped, *got.Capacity)
		}
	})
}

func TestTheCurveAndTheSheetFollowTheMix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := newPlan(10, 10*time.Second)
		plan.Labels = map[string]string{"top_k": "8"}
		plan.Probes = append(plan.Probes, suite.Probe{Name: "long", Prompt: strings.Repeat("word", 3000), MaxTokens: 2, Weight: 3})
		result := newRig(upstream.Config{TTFT: 50 * ms, PerPromptToken: ms}).run(t, plan)
		flat := func(ttft float64) *Percentiles { return &Percentiles{ttft, ttft, ttft, ttft, ttft} }
		want := Curve{Rate: 10, Bands: []Band{
			{Band: "0-250", InputTokens: 1, Requests: 27, TTFT: flat(51)},
			{Band: "2001-4000", InputTokens: 3000, Requests: 73, TTFT: flat(3050)},
		}}
		if diff := cmp.Diff(want, result.Curve); diff != "" {
			t.Errorf("curve (-want +got):\n%s", diff)
		}
		if sheet := result.Sheet; sheet.Labels["top_k"] != "8" || sheet.Prompts[1].Share != 0.73 || result.Steps[0].QueueGrowing {
			t.Errorf("got %+v", result)
		}
	})
}

func TestFailuresAreNeverGoodAndNeverFlatter(t *testing.T) {
	var rows []ledger.Row
	add := func(count int, row ledger.Row) {
		for range count {
			row.Run = len(rows) + 1
			row.Load = &ledger.Load{Step: 1, Rate: 10, Duration: 10_000, Planned: 100, LoadTargets: gate.LoadTargets{TTFT: 200, Gap: 30, Percentile: 95}}
			rows = append(rows, row)
		}
	}
	answer := func(ttft, gap float64) ledger.Row {
		return ledger.Row{OK: true, TTFT: ledger.Some(ttft), GapMean: ledger.Some(gap)}
	}
	add(50, answer(200, 30))
	add(10, ledger.Row{OK: true, TTFT: ledger.Some(100.0)}) // one chunk, so no gap to miss
	add(20, answer(100, 31))
	add(20, ledger.Row{Error: ledger.ErrorRateLimited, Total: ledger.Some(1.0)})
	shed := collect(rows)[0].Steps[0]
	if shed.Goodput != 6 || shed.Failed != 20 || *shed.Judged != 200 || *shed.Met {
		t.Errorf("with 429s: %+v", shed)
	}
	rows = rows[:80]
	add(10, answer(900, 30))
	add(10, ledger.Row{Error: ledger.ErrorIdle, Total: ledger.Some(500.0)})
	if step := collect(rows)[0].Steps[0]; step.Goodput != 6 || step.TTFT.P90 != 900 || step.TTFT.P50 != 200 || *step.Met {
		t.Errorf("with timeouts: %+v, TTFT %+v", step, step.TTFT)
	}
}
