package loadtest

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestASlowServerDoesNotSlowTheArrivals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := newPlan(20, 10*time.Second)
		plan.Arrivals, plan.TTFTTarget = suite.ArrivalsConstant, time.Second
		// It serves 2 a second, a tenth of what is offered.
		rig := newRig(upstream.Config{TTFT: 500 * ms, Slots: 1})
		step := rig.run(t, plan).Steps[0]
		for _, row := range rig.rows[1:] {
			want := time.Duration(row.Run-1) * 50 * ms
			if got := row.Time.Sub(rig.rows[1].Time); (got - want).Abs() > time.Microsecond {
				t.Fatalf("run %d left at %s, want %s", row.Run, got, want)
			}
		}
		// Request i waits 450 ms longer than the one before, so two meet the target.
		if step.Requests != 200 || step.AchievedRate != 20 || step.Good != 2 || step.Goodput != 0.2 || step.Drain != 90_000 {
			t.Errorf("got %+v", step)
		}
		if !step.QueueGrowing || *step.Met || step.GeneratorLimited {
			t.Errorf("want a growing queue that is the server's fault, got %+v", step)
		}
	})
}

func TestTheGeneratorOwnsUpToItsLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newRig(upstream.Config{TTFT: 100 * ms})
		rig.beforeDispatch = func() { time.Sleep(70 * ms) }
		step := rig.run(t, newPlan(10, 5*time.Second)).Steps[0]
		if !step.GeneratorLimited || step.Lag.P50 != 70 || step.TTFT.P50 != 100 || rig.rows[1].Load.Lag != 70 {
			t.Errorf("got lag %+v and TTFT %+v, limited: %v", step.Lag, step.TTFT, step.GeneratorLimited)
		}
	})
}

func TestAFixedConcurrencyKeepsThatManyOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := newPlan(0, 10*time.Second)
		plan.Concurrency = 4
		result := newRig(upstream.Config{TTFT: 250 * ms}).run(t, plan)
		step := result.Steps[0]
		if step.Requests != 160 || step.Window != 10_187.5 || step.PeakOpen != 4 || step.MeanOpen < 3.9 || result.Incomplete != "" || result.Stopped != "" {
			t.Errorf("got %+v", result)
		}
	})
}

func TestTheOpeningOfAFixedConcurrencyDoesNotSetItsTail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		prefill := make(chan struct{}, 1)
		send := func(_ context.Context, one *probe.Prepared) (*ledger.Row, error) {
			row := &ledger.Row{Time: time.Now(), Probe: one.Name, OK: true, OutputTokens: ledger.Some(10)}
			prefill <- struct{}{}
			time.Sleep(40 * ms)
			<-prefill
			row.TTFT = ledger.Some(millis(time.Since(row.Time)))
			time.Sleep(1460 * ms)
			row.Total = ledger.Some(millis(time.Since(row.Time)))
			return row, nil
		}
		plan := newPlan(0, 9*time.Second)
		plan.Concurrency = 20
		result, err := Runner{Send: send, Write: func(ledger.Row) error { return nil }}.Run(t.Context(), plan)
		testkit.Must(t, err)
		// 120 answers of 10 tokens, of which the last ends after 10.425 s.
		if step := result.Steps[0]; step.TTFT.Max != 40 || step.PeakOpen != 20 || int(step.OutputRate) != 115 {
			t.Errorf("got %+v with TTFT %+v", step, step.TTFT)
		}
	})
}

func TestCapsStopATestThatTheServerPaces(t *testing.T) {
	cost := probe.MostTokens(newPlan(0, 0).Probes[0])
	for limit, tighten := range map[Limit]func(*Plan){
		LimitRequests: func(p *Plan) { p.MaxRequests = 50 },
		LimitTokens:   func(p *Plan) { p.MaxTotalTokens = 51*cost - 1 },
	} {
		synctest.Test(t, func(t *testing.T) {
			plan := newPlan(0, time.Hour)
			plan.Concurrency = 3
			tighten(plan)
			rig := newRig(upstream.Config{TTFT: 10 * ms})
			result := rig.run(t, plan)
			if result.Stopped != limit || rig.server.Requests() != 50 || plan.Spend().Requests != 50 || result.Incomplete != "" {
				t.Errorf("%s: sent %d of a promised %d, and got %+v", limit, rig.server.Requests(), plan.Spend().Requests, result)
			}
		})
	}
}

func TestCheckSaysWhatToMend(t *testing.T) {
	soon := time.Now().Add(time.Hour)
	for want, change := range map[string]func(*Plan){
		"needs 6001 requests, and the cap is 5000: raise max_requests": func(p *Plan) { p.Rate = 600 },
		"raise max_total_tokens in [load]":                             func(p *Plan) { p.MaxTotalTokens = 1000 },
		"would unload the model":                                       func(p *Plan) { p.Probes[0].Cache = suite.CacheCold },
		"say what load":                                                func(p *Plan) { p.Rate = 0 },
		"raise rate in [load] or duration":                             func(p *Plan) { p.Rate = 0.01 },
		"a target to cross":                                            func(p *Plan) { p.Sweep = true },
		"cannot take --concurrency":                                    func(p *Plan) { p.Sweep, p.Rate, p.Concurrency = true, 0, 2 },
		"cannot be sharded":                                            func(p *Plan) { p.Sweep, p.TTFTTarget, p.Shard = true, time.Second, Shard{1, 2} },
		"the same --start-at":                                          func(p *Plan) { p.Shard = Shard{1, 2} },
		"some of the 3 with nothing":                                   func(p *Plan) { p.Rate, p.Concurrency, p.Shard, p.StartAt = 0, 2, Shard{1, 3}, soon },
		"every shard a later --start-at":                               func(p *Plan) { p.StartAt = time.Now().Add(-time.Minute) },
	} {
		plan := newPlan(10, 10*time.Second)
		change(plan)
		if err := plan.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestAWrongKeyCostsOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newRig(upstream.Config{Key: "another"})
		_, err := rig.runner().Run(t.Context(), newPlan(100, 10*time.Second))
		if err == nil || rig.server.Requests() != 1 || len(rig.rows) != 1 {
			t.Errorf("sent %d requests, kept %d rows and got the error %v", rig.server.Requests(), len(rig.rows), err)
		}
	})
}

func TestALedgerThatCannotBeWrittenStopsTheSpending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newRig(upstream.Config{TTFT: ms})
		full := errors.New("disk full")
		runner := rig.runner()
		runner.Write = func(row ledger.Row) error {
			if row.Run >= 10 {
				return full
			}
			return nil
		}
		if _, err := runner.Run(t.Context(), newPlan(10, time.Minute)); !errors.Is(err, full) || rig.server.Requests() > 12 {
			t.Errorf("sent %d requests and got the error %v", rig.server.Requests(), err)
		}
	})
}

func TestAnInterruptLeavesRowsAndAPartialResult(t *testing.T) {
	for _, concurrency := range []int{0, 10} {
		synctest.Test(t, func(t *testing.T) {
			plan := newPlan(float64(10-concurrency), time.Minute)
			plan.Arrivals, plan.Concurrency = suite.ArrivalsConstant, concurrency
			rig := newRig(upstream.Config{TTFT: time.Second})
			ctx, cancel := context.WithTimeout(t.Context(), 5950*ms)
			defer cancel()
			result, err := rig.runner().Run(ctx, plan)
			if err != nil {
				t.Fatal(err)
			}
			step := result.Steps[0]
			if result.Stopped != LimitInterrupt || result.Incomplete == "" || ledger.LoadShortfall(rig.rows) != result.Incomplete {
				t.Errorf("the result does not show that it is partial: %+v", result)
			}
			if len(rig.rows) != 51 || step.Canceled != 10 || step.Failed != 0 || math.Abs(step.AchievedRate-10) > 0.2 {
				t.Errorf("got %d rows and %+v", len(rig.rows), step)
			}
		})
	}
}

func TestShardsTogetherOfferTheRateAndMergeFromTheirRows(t *testing.T) {
	for _, concurrency := range []int{0, 7} {
		synctest.Test(t, func(t *testing.T) {
			rig := newRig(upstream.Config{TTFT: 100 * ms, Jitter: 0.3})
			start := time.Now().Add(time.Minute)
			var shards sync.WaitGroup
			for number := 1; number <= 3; number++ {
				plan := newPlan(float64(70-10*concurrency), 10*time.Second)
				plan.Concurrency, plan.Shard, plan.StartAt = concurrency, Shard{number, 3}, start
				shards.Go(func() { rig.run(t, plan) })
			}
			shards.Wait()
			checkMerge(t, rig.rows)
		})
	}
}

func checkMerge(t *testing.T, rows []ledger.Row) {
	t.Helper()
	runs := map[int]bool{}
	for _, row := range rows {
		runs[row.Run] = true
	}
	merged := collect(rows)
	if len(merged) != 1 || len(runs) != len(rows) || merged[0].Incomplete != "" || math.Abs(merged[0].Steps[0].Goodput-70) > 5 {
		t.Fatalf("%d rows with %d run numbers merged to %+v", len(rows), len(runs), merged)
	}
	reversed := slices.Clone(rows)
	slices.Reverse(reversed)
	if diff := cmp.Diff(merged, collect(append(reversed, rows...))); diff != "" {
		t.Errorf("order and copies changed the result:\n%s", diff)
	}
	partial := slices.DeleteFunc(slices.Clone(rows), func(row ledger.Row) bool { return row.Load.Shard == 2 })
	if got := collect(partial)[0].Incomplete; got != "shard 2/3 is missing" {
		t.Errorf("without a shard: %q", got)
	}
	lost := slices.IndexFunc(rows, func(row ledger.Row) bool { return row.Load.Shard == 3 && !row.Cold })
	short := slices.Delete(slices.Clone(rows), lost, lost+1)
	if got := ledger.LoadShortfall(append(short, short...)); !strings.HasPrefix(got, "shard 3/3 stopped after") {
		t.Errorf("without a row: %q", got)
	}
}
