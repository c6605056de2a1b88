package limit

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A LoadTest is probes that were offered together, and the targets that a good request meets.
type LoadTest struct {
	Probes  []gate.Probe
	Targets ledger.LoadTargets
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

// An attempt is the requests of all the probes, in order of arrival.
type attempt struct {
	gate.Load
	samples []gate.Sample
}

// attempts returns the first attempt twice where there is no second.
func (t LoadTest) attempts() (first, latest attempt, confirmed bool) {
	for _, probe := range t.Probes {
		first = attempt{probe.Current.Load, append(first.samples, probe.Current.Samples...)}
		latest = attempt{probe.Current.ConfirmationLoad, append(latest.samples, probe.Current.Confirmation...)}
	}
	for _, a := range []attempt{first, latest} {
		slices.SortFunc(a.samples, func(a, b gate.Sample) int { return cmp.Compare(a.Run, b.Run) })
	}
	if len(latest.samples) == 0 {
		return first, first, false
	}
	return first, latest, true
}

func (t LoadTest) names() []string {
	names := make([]string, len(t.Probes))
	for i, probe := range t.Probes {
		names[i] = probe.Name
	}
	return names
}

func (t LoadTest) good(samples []gate.Sample) (count int) {
	for _, sample := range samples {
		if metric.Answered(sample) && t.Targets.Met(sample.TTFT, *cmp.Or(sample.Gap, new(float64))) {
			count++
		}
	}
	return count
}

func (t LoadTest) rate(a attempt) float64 {
	return stats.Round(1000*float64(t.good(a.samples))/a.Window, 4)
}

// Goodput describes the latest attempt. The baseline's is the median of its rounds.
func (t LoadTest) Goodput() Goodput {
	_, latest, _ := t.attempts()
	result := Goodput{
		Probes: t.names(), Current: t.rate(latest), Good: t.good(latest.samples), Requests: len(latest.samples),
		TTFT: t.Targets.TTFT, Gap: t.Targets.Gap,
	}
	sum := 0.0
	for _, probe := range t.Probes {
		var rates []float64
		for _, round := range probe.Baseline {
			if round.UnderLoad() && !round.Request.Differs(probe.Current.Request) {
				rates = append(rates, t.rate(attempt{round.Load, round.Samples}))
			}
		}
		sum += stats.Median(rates)
	}
	if !math.IsNaN(sum) {
		result.Baseline = new(stats.Round(sum, 4))
	}
	return result
}

// HoldTargets judges the test's targets over the whole mix, as `load` does. A request
// that failed counts as too slow, since a server that sheds load answers the rest quickly.
func (t LoadTest) HoldTargets(alpha float64) (results []Result) {
	for _, target := range []struct {
		key   metric.Key
		bound float64
	}{{metric.TTFT, t.Targets.TTFT}, {metric.Gap, t.Targets.Gap}} {
		if target.bound == 0 {
			continue
		}
		rule := rule{key: target.key, bound: target.bound, percentile: t.Targets.HeldPercentile(), failuresAreOver: target.key == metric.TTFT}
		// Answers of one chunk have no gap to miss.
		if result := judge(rule, t.Probes, alpha); result.N+result.Failed > 0 {
			result.LoadTarget = true
			results = append(results, result)
		}
	}
	return results
}

// HoldGoodput judges a limit on the good requests a second.
func (t LoadTest) HoldGoodput(least, alpha float64) Result {
	first, latest, confirmed := t.attempts()
	figure, chance := t.rate(latest), t.chanceOfSoFew(latest, least)
	result := Result{
		Metric: metric.Goodput, Probes: t.names(), Min: least, Figure: &figure, Met: true, Status: Within,
		Over: len(latest.samples) - t.good(latest.samples), N: len(latest.samples), P: stats.Significant(chance, 3),
	}
	if t.chanceOfSoFew(first, least) < alpha && (!confirmed || chance < confirmingLevel) {
		result.Status, result.Met = Missed, false
	} else if figure < least {
		result.Status = InDoubt
	}
	return result
}

// windowSlack allows for a window that a late last request made longer, and for a count that was rounded.
const windowSlack = 1.01

// chanceOfSoFew sets the shortfall against how the goodput varies between the stretches of the test.
func (t LoadTest) chanceOfSoFew(a attempt, least float64) float64 {
	pace := 1000 * float64(len(a.samples)) / a.Window
	whole := meanTime(a.samples)
	variance, count := stats.VarianceOfStretches(a.samples, func(part []gate.Sample) float64 {
		rate := pace * float64(t.good(part)) / float64(len(part))
		if own := meanTime(part); a.Concurrency > 0 && own > 0 {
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

func meanTime(samples []gate.Sample) (mean float64) {
	times := metric.End.Of(samples)
	for _, time := range times {
		mean += time / float64(len(times))
	}
	return mean
}

// MarshalJSON leaves max out of a limit that has a min.
func (r Result) MarshalJSON() ([]byte, error) {
	type plain Result
	if r.Min == 0 {
		return json.Marshal(plain(r))
	}
	return json.Marshal(struct {
		plain
		Max *float64 `json:"max,omitempty"`
	}{plain: plain(r)})
}
