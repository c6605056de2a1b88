package gate_test

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// farAway makes rounds whose path takes 150 to 220 ms, so many times, and whose server takes 70 ms.
type farAway struct {
	endpoint
	trips float64
}

func (f farAway) round(changes ...change) gate.Round {
	path := 150 + 70*f.Float64()
	return f.endpoint.round(append([]change{func(s *gate.Sample) {
		s.TTFT, s.Control = s.TTFT*70/300+f.trips*path*f.noise(0.03), new(path*f.noise(0.03))
	}}, changes...)...)
}

func (f farAway) probe(baselineRounds int, changes ...change) gate.Probe {
	probe := gate.Probe{Current: f.round(changes...)}
	for range baselineRounds {
		probe.Baseline = append(probe.Baseline, f.round())
	}
	return probe
}

func TestTheControlSharpensTheTest(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		trips  float64
		rounds int
	}{{1, 1}, {1, 3}, {1, 10}, {4.4, 10}} {
		far, alarms, caught := farAway{quiet(50), c.trips}, 0, 0
		const trials = 40
		for range trials {
			if verdict(far.probe(c.rounds)) == gate.Regression {
				alarms++
			}
			if verdict(far.probe(c.rounds, waitTimes(1.2))) == gate.Regression {
				caught++
			}
		}
		if alarms > 1 || caught < trials*3/4 {
			t.Errorf("%+v: %d false alarms and %d slowdowns of 20%% caught in %d", c, alarms, caught, trials)
		}
	}
}

func TestWhere(t *testing.T) {
	far, e := farAway{quiet(51), 1}, quiet(52)
	later := func(s *gate.Sample) { s.TTFT += 300 }
	hop := func(s *gate.Sample) { s.Control = new(*s.Control + 300) }
	timed := func(probe gate.Probe, stage string, before, now float64) gate.Probe {
		for i := range probe.Baseline {
			probe.Baseline[i].Stages = map[string]float64{stage: before}
		}
		probe.Current.Stages = map[string]float64{stage: now}
		return probe
	}
	for _, c := range []struct {
		name     string
		probe    gate.Probe
		want     gate.Where
		evidence string
	}{
		{"a gateway that slows every route", far.probe(3, later, hop), gate.OnPath, "also slowed"},
		{"a slower model", far.probe(3, later), gate.InServer, "not in the network"},
		{"a hop on the model's route alone", timed(far.probe(3, later), "prefill", 60, 61), gate.OnPath, "outside what the server times"},
		{"a slower prefill", timed(e.probe(3, later), "prefill", 280, 570), gate.InServer, "reading the prompt"},
		{"slower generation", timed(e.probe(3, gapsTimes(2)), "generation", 1000, 2000), gate.InServer, "generating"},
		{"work on each chunk", timed(e.probe(3, gapsTimes(2)), "generation", 1000, 1000), gate.OnPath, "outside"},
		{"a buffer", far.probe(3, buffered), gate.OnPath, ""},
		{"a slow few", far.probe(3, oneIn(3, waitTimes(9))), "", ""},
		{"no evidence", e.probe(3, later), "", ""},
	} {
		got := gate.Compare([]gate.Probe{c.probe}, gate.DefaultOptions()).Probes[0]
		if got.Verdict != gate.Regression || got.Where != c.want || !strings.Contains(got.Evidence.String(), c.evidence) {
			t.Errorf("%s: %s at %q: %s", c.name, got.Verdict, got.Where, got.Evidence)
		}
	}
}

func TestAControlOnAnotherRouteAccusesNobody(t *testing.T) {
	far := farAway{quiet(53), 1}
	for _, factor := range []float64{0.05, 0.4, 10} {
		expect(t, far.probe(10, controlTimes(factor)), gate.Pass, "")
	}
	if got := expect(t, gate.Probe{Baseline: quiet(54).rounds(3), Current: far.round()}, gate.Pass, ""); got.Metrics[metric.NetTTFT].Status != gate.Unmeasured {
		t.Errorf("a baseline without a control: %+v", got.Metrics[metric.NetTTFT])
	}
}

func TestAMetricThatRepeatsAnotherCostsNothing(t *testing.T) {
	probe := quiet(55).probe(3, thinking(0))
	alone := expect(t, probe, gate.Pass, "")
	for i, round := range probe.Baseline {
		probe.Baseline[i] = changed(round, thinking(0))
	}
	twice := expect(t, probe, gate.Pass, "")
	if twice.Metrics[metric.FirstText].Repeats != metric.TTFT || twice.Metrics[metric.TTFT] != alone.Metrics[metric.TTFT] {
		t.Errorf("%+v, and without the first text %+v", twice.Metrics, alone.Metrics)
	}
}
