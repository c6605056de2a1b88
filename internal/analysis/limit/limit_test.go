package limit

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
)

var (
	oneSecond  = suite.Limit{Metric: "ttft", Max: "1s", Percentile: 95}
	fivePoints = suite.Limit{Metric: "errors", Max: 0.05}
)

// runs are 30 requests, of which so many are odd and the others fast.
func runs(count int, odd gate.Sample) []gate.Sample {
	return slices.Concat(slices.Repeat([]gate.Sample{odd}, count), slices.Repeat([]gate.Sample{{TTFT: 200}}, 30-count))
}

func probeOf(name string, samples []gate.Sample) gate.Probe {
	return gate.Probe{Name: name, Current: gate.Round{Samples: samples}}
}

func TestALimitIsMissedBeyondChance(t *testing.T) {
	slow, failed := gate.Sample{TTFT: 3000}, gate.Sample{Failure: metric.Failed}
	for name, c := range map[string]struct {
		limit   suite.Limit
		samples []gate.Sample
		want    Status
	}{
		"none over":               {oneSecond, runs(0, slow), Within},
		"three over":              {oneSecond, runs(3, slow), InDoubt},
		"eight over":              {oneSecond, runs(8, slow), Missed},
		"timeouts are over":       {oneSecond, runs(8, gate.Sample{Failure: metric.TimedOut}), Missed},
		"most failed":             {oneSecond, runs(20, failed), Unmeasured},
		"no request has the end":  {suite.Limit{Metric: "total", Max: "4s", Percentile: 95}, runs(0, slow), Unmeasured},
		"one over a hard maximum": {suite.Limit{Metric: "ttft", Max: "1s", Percentile: 100}, runs(1, slow), Missed},
		"errors":                  {fivePoints, runs(8, failed), Missed},
		"one error":               {fivePoints, runs(1, failed), Within},
		"rate limits are excused": {fivePoints, runs(8, gate.Sample{Failure: metric.RateLimited}), Within},
	} {
		got := Hold(c.limit, []gate.Probe{probeOf("a", c.samples)}, 0.0125)
		if got.Status != c.want || got.Met != (c.want == Within || c.want == InDoubt) || (got.Figure == nil) != (c.want == Unmeasured) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestFastProbesHideNoSlowOne(t *testing.T) {
	probes := slices.Repeat([]gate.Probe{probeOf("fast", runs(0, gate.Sample{}))}, 20)
	got := Hold(oneSecond, append(probes, probeOf("slow", runs(15, gate.Sample{TTFT: 3000}))), 0.0125)
	if got.Status != Missed || !slices.Equal(got.Probes, []string{"slow"}) || *got.Figure != 3000 {
		t.Errorf("got %+v", got)
	}
}

func TestAFewOverInEveryProbeAddUp(t *testing.T) {
	got := Hold(oneSecond, slices.Repeat([]gate.Probe{probeOf("a", runs(4, gate.Sample{TTFT: 3000}))}, 5), 0.0125)
	if got.Status != Missed || got.Over != 20 {
		t.Errorf("got %+v", got)
	}
}

func TestALimitThatIsJustMetIsSeldomMissed(t *testing.T) {
	const checks, alpha = 4000, 0.0125
	random, missed := rand.New(rand.NewPCG(1, 2)), 0
	for range checks {
		probes := make([]gate.Probe, 3)
		for i := range probes {
			for range 30 {
				probes[i].Current.Samples = append(probes[i].Current.Samples, gate.Sample{TTFT: 1000 * random.Float64() / 0.95})
			}
		}
		if Hold(oneSecond, probes, alpha).Status == Missed {
			missed++
		}
	}
	if missed == 0 || missed > checks*alpha {
		t.Errorf("missed in %d of %d checks", missed, checks)
	}
}
