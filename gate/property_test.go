package gate_test

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// TestMain seeds the properties. -rapid.seed=0 draws new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func anyChanges(t *rapid.T) []change {
	changes := make([]change, rapid.IntRange(0, 2).Draw(t, "changes"))
	for i := range changes {
		factor := rapid.Float64Range(1, 3).Draw(t, "factor")
		kinds := []change{
			waitTimes(factor), waitTimes(factor * factor), gapsTimes(factor), gapsTimes(1 / factor), allSlower(factor),
			fails(metric.Failed), fails(metric.TimedOut), fails(metric.RateLimited), servedBy("m-2"),
			pauseAtSameMean, largerChunks, noUsage,
			func(s *gate.Sample) {
				if s.Gen != nil {
					buffered(s)
				}
			},
		}
		changes[i] = oneIn(rapid.SampledFrom([]int{1, 1, 2, 4}).Draw(t, "one in"), kinds[rapid.IntRange(0, len(kinds)-1).Draw(t, "kind")])
	}
	return changes
}

func anyCheck(t *rapid.T) (endpoint, []gate.Probe) {
	e := quiet(rapid.Uint64().Draw(t, "seed"))
	e.within, e.between = rapid.Float64Range(0, 0.5).Draw(t, "within"), rapid.Float64Range(0, 0.2).Draw(t, "between")
	e.runs = rapid.IntRange(10, 30).Draw(t, "runs")
	probes := make([]gate.Probe, rapid.IntRange(1, 2).Draw(t, "probes"))
	for i := range probes {
		if rounds := rapid.IntRange(0, 7).Draw(t, "rounds"); rounds == 0 {
			probes[i] = e.paired(anyChanges(t)...)
			probes[i].Against.Second = new(e.round())
		} else {
			probes[i] = gate.Probe{Baseline: e.rounds(rounds, anyChanges(t)...), Current: e.round(anyChanges(t)...)}
		}
		if rapid.Bool().Draw(t, "confirmed") {
			probes[i].Current.Second = new(e.round(anyChanges(t)...))
		}
	}
	return e, probes
}

func TestRowOrderIsIgnoredAndInputKept(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		e, probes := anyCheck(t)
		input, _ := json.Marshal(probes)
		want := gate.Compare(probes, gate.DefaultOptions())
		if now, _ := json.Marshal(probes); string(now) != string(input) {
			t.Fatal("Compare changed its input")
		}
		for _, probe := range probes {
			rounds := append(slices.Clone(probe.Baseline), probe.Current)
			if probe.Against != nil {
				rounds = append(rounds, *probe.Against)
			}
			for _, round := range rounds {
				attempts := [][]gate.Sample{round.Samples}
				if round.Second != nil {
					attempts = append(attempts, round.Second.Samples)
				}
				for _, samples := range attempts {
					e.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
				}
			}
		}
		slices.Reverse(probes)
		got := gate.Compare(probes, gate.DefaultOptions())
		slices.Reverse(got.Probes)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(gate.ProbeResult{}, "Input", "Counted", "Reference")); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestSlowingNeverClearsARegression(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		e, probes := anyCheck(t)
		slower := rapid.SampledFrom([]func(float64) change{waitTimes, allSlower}).Draw(t, "what slows")
		erratic := rapid.SampledFrom([]float64{0, 0.2, 5}).Draw(t, "erratic")
		step := func(s *gate.Sample) { slower(1.05 + erratic*e.Float64()*e.Float64())(s) }
		failed := false
		for range 6 {
			got := verdict(probes...)
			if failed && got != gate.Regression {
				t.Fatalf("a regression became %s", got)
			}
			failed = got == gate.Regression
			for i := range probes {
				current := &probes[i].Current
				current.Samples = changed(*current, step).Samples
				if current.Second != nil {
					current.Second = new(changed(*current.Second, step))
				}
			}
		}
	})
}

func TestEveryResultIsFinite(t *testing.T) {
	t.Parallel()
	odd := rapid.SampledFrom([]float64{0, 0, 1, 1, 250, 1e-300, 1e300, math.MaxFloat64, -1, math.NaN(), math.Inf(1)})
	rapid.Check(t, func(t *rapid.T) {
		_, probes := anyCheck(t)
		spoil := func(round gate.Round) gate.Round {
			ttft, gen, gap, tokens := odd.Draw(t, "ttft"), odd.Draw(t, "gen"), odd.Draw(t, "gap"), rapid.Int().Draw(t, "tokens")
			return changed(round, oneIn(rapid.IntRange(1, 3).Draw(t, "one in"), func(s *gate.Sample) {
				s.TTFT, s.Gen, s.Gap, s.Stall, s.OutputTokens = ttft, &gen, &gap, &gap, tokens
			}))
		}
		for i := range probes {
			probes[i].Current = spoil(probes[i].Current)
			for j, round := range probes[i].Baseline {
				probes[i].Baseline[j] = spoil(round)
			}
			if probes[i].Against != nil {
				probes[i].Against = new(spoil(*probes[i].Against))
			}
		}
		share := rapid.SampledFrom([]float64{0, 0.1, 1000})
		options := gate.Policy{
			Tolerance: share.Draw(t, "tolerance"), Drift: share.Draw(t, "drift"),
			Alpha: rapid.SampledFrom([]float64{0.05, 1e-300, 0.999}).Draw(t, "alpha"),
		}
		if _, err := json.Marshal(gate.Compare(probes, options)); err != nil {
			t.Fatal(err)
		}
	})
}
