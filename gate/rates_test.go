package gate_test

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

var effort = flag.Int("effort", 1, "multiply the simulated checks, for figures more exact than a quick run gives")

func TestHowOftenItFails(t *testing.T) {
	t.Parallel()
	one := func(probe gate.Probe) []gate.Probe { return []gate.Probe{probe} }
	suite := func(e endpoint, size int, changes ...change) []gate.Probe {
		probes := one(e.probe(3, changes...))
		for len(probes) < size {
			probes = append(probes, e.probe(3))
		}
		return probes
	}
	confirmed := func(probe gate.Probe, second gate.Probe) []gate.Probe {
		probe.Current.Second = new(second.Current)
		if probe.Against != nil {
			probe.Against.Second = second.Against
		}
		return one(probe)
	}
	inStep := func(e endpoint, rounds int) []gate.Probe {
		steady, all := e, make([]gate.Round, rounds+1)
		steady.between = 0
		for i := range all {
			all[i] = steady.round(allSlower(e.noise(e.between)))
		}
		return one(gate.Probe{Baseline: all[:rounds], Current: all[rounds]})
	}
	atRandom := func(e endpoint, share float64, changes ...change) []gate.Probe {
		sometimes := func(s *gate.Sample) {
			if e.Float64() < share {
				oneIn(1, changes...)(s)
			}
		}
		return one(gate.Probe{Baseline: e.rounds(3, sometimes), Current: e.round(sometimes)})
	}

	for _, c := range []struct {
		name        string
		endpoint    func(uint64) endpoint
		trials      int
		least, most float64
		check       func(endpoint) []gate.Probe
	}{
		{"quiet, unchanged", quiet, 100, 0, 0, func(e endpoint) []gate.Probe { return one(e.probe(3)) }},
		{"quiet, x1.5 on 1 round", quiet, 100, 0.90, 1, func(e endpoint) []gate.Probe { return one(e.probe(1, waitTimes(1.5))) }},
		{"quiet, x1.25 on 10 rounds", quiet, 100, 0.80, 1, func(e endpoint) []gate.Probe { return one(e.probe(10, waitTimes(1.25))) }},
		{"quiet, gaps x1.5 on 1 round", quiet, 100, 0.85, 1, func(e endpoint) []gate.Probe { return one(e.probe(1, gapsTimes(1.5))) }},
		{"quiet, x1.5 on 1 round, confirmed", quiet, 100, 0.90, 1, func(e endpoint) []gate.Probe {
			return confirmed(e.probe(1, waitTimes(1.5)), e.probe(0, waitTimes(1.5)))
		}},
		{"paired, unchanged", quiet, 100, 0, 0.02, func(e endpoint) []gate.Probe { return one(e.paired()) }},
		{"paired, x1.15", quiet, 100, 0.90, 1, func(e endpoint) []gate.Probe { return one(e.paired(waitTimes(1.15))) }},
		{"paired, x1.15, confirmed", quiet, 100, 0.90, 1, func(e endpoint) []gate.Probe {
			return confirmed(e.paired(waitTimes(1.15)), e.paired(waitTimes(1.15)))
		}},
		{"noisy, unchanged", noisy, 100, 0, 0.05, func(e endpoint) []gate.Probe { return one(e.probe(3)) }},
		{"noisy, x1.5", noisy, 100, 0.70, 1, func(e endpoint) []gate.Probe { return one(e.probe(3, waitTimes(1.5))) }},
		{"noisy, x2", noisy, 100, 0.95, 1, func(e endpoint) []gate.Probe { return one(e.probe(3, waitTimes(2))) }},
		{"noisy, one of three probes x1.5", noisy, 100, 0.50, 1, func(e endpoint) []gate.Probe { return suite(e, 3, waitTimes(1.5)) }},
		{"noisy, ten probes unchanged", noisy, 50, 0, 0.05, func(e endpoint) []gate.Probe { return suite(e, 10) }},
		{"restless, unchanged on 5 rounds", restless, 200, 0, 0.05, func(e endpoint) []gate.Probe { return inStep(e, 5) }},
		{"restless, unchanged on 10 rounds", restless, 200, 0, 0.04, func(e endpoint) []gate.Probe { return inStep(e, 10) }},
		{"restless, a hop that doubles the wait", restless, 200, 0.55, 1, func(e endpoint) []gate.Probe {
			probes := inStep(e, 5)
			probes[0].Current = changed(probes[0].Current, waitTimes(2))
			return probes
		}},
		// This one is at its bound, and so above alpha.
		{"restless in each phase, on 5 rounds", restless, 200, 0, 0.07, func(e endpoint) []gate.Probe { return one(e.probe(5)) }},
		{"restless in each phase, on 10 rounds", restless, 200, 0, 0.05, func(e endpoint) []gate.Probe { return one(e.probe(10)) }},
		{"restless, TTFT alone on 5 rounds", restless, 300, 0, 0.06, func(e endpoint) []gate.Probe {
			return one(gate.Probe{Baseline: e.rounds(5, waitAlone), Current: e.round(waitAlone)})
		}},
		{"two common speeds, unchanged", quiet, 100, 0, 0.02, func(e endpoint) []gate.Probe { return atRandom(e, 0.4, waitTimes(2.5)) }},
		{"one in ten always fails", quiet, 100, 0, 0.02, func(e endpoint) []gate.Probe { return atRandom(e, 0.1, fails(metric.Failed)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			e, trials, failed := c.endpoint(1), c.trials**effort, 0
			for range trials {
				if verdict(c.check(e)...) == gate.Regression {
					failed++
				}
			}
			share := float64(failed) / float64(trials)
			t.Logf("%s: %.1f%% of %d checks fail", c.name, 100*share, trials)
			if share < c.least || share > c.most {
				t.Errorf("%.1f%% fail, want %.0f%% to %.0f%%", 100*share, 100*c.least, 100*c.most)
			}
		})
	}
}

// night checks a round as the nightly job does, and returns the baseline as it is kept afterwards.
func night(baseline []gate.Round, round gate.Round, recordEveryPass bool) ([]gate.Round, gate.ProbeResult) {
	result := gate.Compare([]gate.Probe{{Baseline: baseline, Current: round}}, gate.DefaultOptions()).Probes[0]
	if result.Recordable || recordEveryPass && result.Verdict == gate.Pass {
		if baseline = append(baseline, round); len(baseline) > 20 {
			baseline = slices.Delete(baseline, 5, 6)
		}
	}
	return baseline, result
}

func TestCreepFailsWithinAMonth(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		endpoint func(uint64) endpoint
		slower   func(float64) change
	}{"quiet wait": {quiet, waitTimes}, "noisy wait": {noisy, waitTimes}, "quiet gaps": {quiet, gapsTimes}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, latest := c.endpoint(2), 0
			for _, start := range slices.Repeat([]int{1, 3, 5, 20}, *effort) {
				for _, recordEveryPass := range []bool{false, true} {
					baseline, nights := e.rounds(start), 0
					for result := (gate.ProbeResult{}); result.Verdict != gate.Regression && nights <= 30; {
						nights++
						baseline, result = night(baseline, e.round(c.slower(math.Pow(1.02, float64(nights)))), recordEveryPass)
					}
					latest = max(latest, nights)
					if nights > 30 {
						t.Errorf("no failure in a month, from %d rounds, recording every pass: %v", start, recordEveryPass)
					}
				}
			}
			t.Logf("%s: the latest failure came on night %d", name, latest)
		})
	}
}

func TestNightlyRecordingKeepsOrdinarySlowRounds(t *testing.T) {
	t.Parallel()
	for start, leastRecorded := range map[int]float64{1: 0.70, 5: 0.90} {
		e := noisy(3)
		var nights, recorded, alarms float64
		for range 5 * *effort {
			baseline := e.rounds(start, plain)
			for range 20 {
				var result gate.ProbeResult
				baseline, result = night(baseline, e.round(plain), false)
				if nights++; result.Recordable {
					recorded++
				} else if result.Verdict == gate.Regression {
					alarms++
				}
			}
		}
		t.Logf("from %d rounds: %.1f%% of nights are recorded, and %.1f%% fail", start, 100*recorded/nights, 100*alarms/nights)
		if recorded/nights < leastRecorded {
			t.Error("the baseline would narrow")
		}
	}
}

func TestManyProbesStillSeeOneDouble(t *testing.T) {
	t.Parallel()
	e := quiet(4)
	probes := []gate.Probe{e.probe(3, waitTimes(2))}
	for len(probes) < 200 {
		probes = append(probes, e.probe(3))
	}
	for i, probe := range gate.Compare(probes, gate.DefaultOptions()).Probes {
		if (probe.Verdict == gate.Regression) != (i == 0) {
			t.Errorf("probe %d: %s", i, probe.Verdict)
		}
	}

	e.runs = gate.MinRuns
	probes = []gate.Probe{e.paired(waitTimes(3))}
	for len(probes) < 30 {
		probes = append(probes, e.paired())
	}
	if got := verdict(probes...); got != gate.Regression {
		t.Errorf("ten pairs, all three times slower, in a large suite: %s", got)
	}
}

func TestDetectableIsUsuallyCaught(t *testing.T) {
	t.Parallel()
	e, caught := noisy(5), 0
	const trials = 100
	for range trials {
		probe := e.probe(3)
		detectable := gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Probes[0].Metrics[metric.TTFT].Detectable
		probe.Current = e.round(waitTimes(detectable))
		if verdict(probe) == gate.Regression {
			caught++
		}
	}
	if caught < trials*70/100 || caught > trials*90/100 {
		t.Errorf("caught %d of %d, want about four in five", caught, trials)
	}
}
