package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// An Offer is the load test that a probe is part of.
type Offer struct {
	// Step tells the tests of one round apart.
	Step    int
	Targets LoadTargets
	// Untimed marks the file of another benchmark that does not say when its requests left, and so has no goodput.
	Untimed bool
}

// A Goodput is the good requests a second of a load test, beside its baseline's by the same targets.
type Goodput struct {
	Probes  []string `json:"probes"`
	Current float64  `json:"current"`
	// Baseline is nil unless every probe has a round that knows how long it took.
	Baseline *float64 `json:"baseline"`
	Good     int      `json:"good"`
	Requests int      `json:"requests"`
	// TTFT and Gap are the targets, and 0 where none is set.
	TTFT float64 `json:"ttft_target_ms,omitzero"`
	Gap  float64 `json:"gap_target_ms,omitzero"`
}

// A loadTest is probes that were offered together.
type loadTest struct {
	Offer
	probes []Probe
}

func loadTests(probes []Probe, policy Policy) []loadTest {
	var tests []loadTest
	for _, probe := range probes {
		if probe.Offer == nil {
			continue
		}
		i := slices.IndexFunc(tests, func(t loadTest) bool {
			return t.Step == probe.Offer.Step && t.probes[0].Tag == probe.Tag && t.probes[0].Current.ID == probe.Current.ID
		})
		if i < 0 {
			i = len(tests)
			tests = append(tests, loadTest{Offer: *probe.Offer})
			tests[i].Targets = policy.LoadTargets.Over(probe.Offer.Targets)
		}
		tests[i].probes = append(tests[i].probes, probe)
	}
	return tests
}

// targetLimits hold the targets over the whole mix. A request that failed counts
// as too slow, since a server that sheds load answers the rest quickly.
func (t loadTest) targetLimits() []Limit {
	limits := []Limit{
		{Metric: metric.TTFT, Max: t.Targets.TTFT, Percentile: t.Targets.HeldPercentile(), failuresAreOver: true},
		{Metric: metric.Gap, Max: t.Targets.Gap, Percentile: t.Targets.HeldPercentile()},
	}
	return slices.DeleteFunc(limits, func(limit Limit) bool { return limit.Max == 0 })
}

// whole returns the requests of all the probes in one attempt, in order of arrival.
func (t loadTest) whole(second bool) Round {
	var whole Round
	for _, probe := range t.probes {
		own := probe.Current.attempt(second)
		whole.Samples = append(whole.Samples, own.Samples...)
		whole.Load = cmp.Or(own.Load, whole.Load)
	}
	whole.Samples = inOrderOfArrival(whole, whole.Samples)
	return whole
}

func (t loadTest) secondCounts() bool {
	return slices.ContainsFunc(t.probes, func(p Probe) bool { return p.Current.secondCounts(Round.UnderLoad) })
}

func (t loadTest) good(samples []Sample) int { return count(samples, t.Targets.Good) }

func (t loadTest) rate(attempt Round) float64 {
	return PerSecond(t.good(attempt.Samples), attempt.Load.Window)
}

// goodput describes the attempt that counts. The baseline's is the median of its rounds.
func (t loadTest) goodput() Goodput {
	counted := t.whole(t.secondCounts())
	result := Goodput{
		Probes: namesOf(t.probes), Current: t.rate(counted), Good: t.good(counted.Samples), Requests: len(counted.Samples),
		TTFT: t.Targets.TTFT, Gap: t.Targets.Gap,
	}
	sum := 0.0
	for _, probe := range t.probes {
		var rates []float64
		if probe.Against != nil {
			rates = append(rates, t.rate(probe.Against.attempt(t.secondCounts())))
		}
		for _, round := range probe.Baseline {
			if round.UnderLoad() && !round.Request.Differs(probe.Current.Request) {
				rates = append(rates, t.rate(round))
			}
		}
		sum += stats.Median(rates)
	}
	if !math.IsNaN(sum) {
		result.Baseline = new(stats.Round(sum, 4))
	}
	return result
}

// holdGoodput judges a limit on the good requests a second.
func (t loadTest) holdGoodput(limit Limit, alpha float64) LimitResult {
	t.probes = limit.covered(t.probes)
	result := LimitResult{Metric: metric.Goodput, Probes: namesOf(t.probes), Min: limit.Min, Status: LimitUnmeasured, P: 1}
	if t.Untimed {
		return result
	}
	if t.secondCounts() {
		result.SecondCounted = result.Probes
	}
	counted := t.whole(t.secondCounts())
	result.Figure, result.N = new(t.rate(counted)), len(counted.Samples)
	result.Over = result.N - t.good(counted.Samples)
	result.decide(t.chanceOfSoFew(t.whole(false), limit.Min), t.chanceOfSoFew(counted, limit.Min), alpha, *result.Figure < limit.Min)
	return result
}

// chanceOfSoFew sets the shortfall against how the goodput varies between the stretches of the test.
func (t loadTest) chanceOfSoFew(a Round, least float64) float64 {
	pace := 1000 * float64(len(a.Samples)) / a.Load.Window
	whole := meanTime(a.Samples)
	variance, count := stats.VarianceOfStretches(a.Samples, func(part []Sample) float64 {
		rate := pace * float64(t.good(part)) / float64(len(part))
		if own := meanTime(part); a.Load.Concurrency > 0 && own > 0 {
			rate *= whole / own // Slower answers also slow the arrivals.
		}
		return rate
	})
	switch shortfall := least - windowSlack*t.rate(a); {
	case count == 0, variance == 0 && shortfall <= 0:
		return 1
	case variance == 0:
		return 0
	default:
		return stats.Tail(shortfall/math.Sqrt(variance/float64(count)), float64(count-1))
	}
}

func meanTime(samples []Sample) (mean float64) {
	times := metric.End.Of(samples)
	for _, time := range times {
		mean += time / float64(len(times))
	}
	return mean
}
