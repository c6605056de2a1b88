package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// factors multiply every TTFT of the round under check. The first leaves it as recorded.
var factors = [...]float64{1, 1.25, 1.5, 2}

// fixedThreshold is the rule of thumb that the gate is set beside: fail above 200% of the baseline.
const fixedThreshold = 2

// failures say, for each factor, whether a check failed.
type failures [len(factors)]bool

// An outcome is how each method judged one check.
type outcome struct {
	baselineSize             int
	gate, fixed, mannWhitney failures
	detectable               float64
	// bencher and withoutControl are nil where the check does not allow them.
	bencher, withoutControl *failures
}

// checks returns each round of the series with the rounds before it as its baseline.
func (s series) checks(baselineSize int) []gate.Probe {
	var checks []gate.Probe
	for i := baselineSize; i < len(s.rounds); i++ {
		checks = append(checks, gate.Probe{Name: s.probe, Current: s.rounds[i], Baseline: s.rounds[i-baselineSize : i]})
	}
	return checks
}

func replay(s series, settings Settings) (outcomes []outcome, incomparable int) {
	for _, size := range settings.BaselineSizes {
		for _, check := range s.checks(size) {
			if o, ok := judge(check, settings.Policy); ok {
				outcomes = append(outcomes, o)
			} else {
				incomparable++
			}
		}
	}
	return outcomes, incomparable
}

// firstSwap says in which round the gate first finds other weights under the same ID. It is empty if it finds none.
func (s series) firstSwap(settings Settings) string {
	for _, check := range s.checks(settings.BaselineSizes[0]) {
		if swap := gate.Compare([]gate.Probe{check}, settings.Policy).Probes[0].Swap; swap != nil {
			return fmt.Sprintf("In round %s, %s showed another model under the same ID, %s. `tokenlag history` follows such changes.",
				safe.Code(check.Current.ID), s.name(), safe.Code(swap.Model))
		}
	}
	return ""
}

func judge(check gate.Probe, options gate.Policy) (outcome, bool) {
	recorded := gate.Compare([]gate.Probe{check}, options)
	if !comparedLikeWithLike(recorded) {
		return outcome{}, false
	}
	o := outcome{
		baselineSize: len(check.Baseline),
		gate:         gateFailures(recorded, []gate.Probe{check}, 0, options),
		detectable:   recorded.Probes[0].Metrics[metric.TTFT].Detectable,
	}
	if net := recorded.Probes[0].Metrics[metric.NetTTFT]; net.Status != gate.Unmeasured {
		o.detectable = min(o.detectable, cmp.Or(net.Detectable, o.detectable))
	}
	if len(metric.Control.Of(check.Current.Samples)) > 0 {
		blind := []gate.Probe{withoutControl(check)}
		o.withoutControl = new(gateFailures(gate.Compare(blind, options), blind, 0, options))
	}
	if len(check.Baseline) > 1 {
		o.bencher = new(bencherFailures(check))
	}
	before := ttfts(check.Baseline...)
	for i, factor := range factors {
		now := ttfts(slowed(check.Current, factor))
		o.fixed[i] = stats.Median(now) > fixedThreshold*stats.Median(before)
		o.mannWhitney[i] = stats.MannWhitney(before, now) <= options.Alpha
	}
	return o, true
}

// withoutControl leaves the gate nothing to allow for the network with.
func withoutControl(check gate.Probe) gate.Probe {
	check.Current.Samples = slices.Clone(check.Current.Samples)
	for i := range check.Current.Samples {
		check.Current.Samples[i].Control = nil
	}
	return check
}

// bencherFailures alerts on a median above the 99% prediction bound of the earlier rounds' medians.
func bencherFailures(check gate.Probe) (failed failures) {
	medians := make([]float64, len(check.Baseline))
	for i, round := range check.Baseline {
		medians[i] = stats.Median(ttfts(round))
	}
	mean, deviation := stat.MeanStdDev(medians, nil)
	n := float64(len(medians))
	bound := mean + stats.Deviations(0.01, n-1)*deviation*math.Sqrt(1+1/n)
	now := stats.Median(ttfts(check.Current))
	for i, factor := range factors {
		failed[i] = factor*now > bound
	}
	return failed
}

func comparedLikeWithLike(result gate.Report) bool {
	return !slices.ContainsFunc(result.Probes, func(p gate.ProbeResult) bool {
		return p.Verdict == gate.Inconclusive || p.ReroutedShare > 0 || p.Swap != nil
	})
}

// gateFailures slows one of the probes by each factor in turn.
func gateFailures(recorded gate.Report, probes []gate.Probe, victim int, options gate.Policy) failures {
	failed := failures{recorded.Verdict == gate.Regression}
	probes = slices.Clone(probes)
	original := probes[victim].Current
	for i := 1; i < len(factors); i++ {
		// What fails also fails when slowed further.
		if failed[i] = failed[i-1]; !failed[i] {
			probes[victim].Current = slowed(original, factors[i])
			failed[i] = gate.Compare(probes, options).Verdict == gate.Regression
		}
	}
	return failed
}

func slowed(round gate.Round, factor float64) gate.Round {
	round.Samples = slices.Clone(round.Samples)
	for i := range round.Samples {
		sample := &round.Samples[i]
		if sample.FirstText != nil {
			sample.FirstText = new(*sample.FirstText + (factor-1)*sample.TTFT)
		}
		sample.TTFT *= factor
	}
	return round
}

// replaySuite checks together the probes that each round has in common with its baseline.
func replaySuite(suite []series, settings Settings) SuiteScores {
	// Slowing each probe of a large suite in each check would take its square in time.
	const mostVictims = 3
	scores := SuiteScores{Tag: suite[0].tag, Probes: len(suite)}
	var all []failures
	for _, size := range settings.BaselineSizes {
		for _, probes := range checksByRound(suite, size) {
			if len(probes) < 2 {
				continue
			}
			recorded := gate.Compare(probes, settings.Policy)
			if !comparedLikeWithLike(recorded) {
				continue
			}
			scores.Checks++
			for range min(len(suite), mostVictims) {
				all = append(all, gateFailures(recorded, probes, len(all)%len(probes), settings.Policy))
			}
		}
	}
	scores.Gate = rate(all, func(f failures) failures { return f })
	return scores
}

func checksByRound(suite []series, baselineSize int) [][]gate.Probe {
	var groups [][]gate.Probe
	places := map[string]int{}
	for _, s := range suite {
		for _, check := range s.checks(baselineSize) {
			if _, seen := places[check.Current.ID]; !seen {
				places[check.Current.ID] = len(groups)
				groups = append(groups, nil)
			}
			place := places[check.Current.ID]
			groups[place] = append(groups[place], check)
		}
	}
	return groups
}

func score(outcomes []outcome) Scores {
	return Scores{
		Checks:         len(outcomes),
		Gate:           rate(outcomes, func(o outcome) failures { return o.gate }),
		FixedThreshold: rate(outcomes, func(o outcome) failures { return o.fixed }),
		MannWhitney:    rate(outcomes, func(o outcome) failures { return o.mannWhitney }),
		Bencher:        subset(outcomes, func(o outcome) *failures { return o.bencher }),
		WithoutControl: subset(outcomes, func(o outcome) *failures { return o.withoutControl }),
		WithControl: subset(outcomes, func(o outcome) *failures {
			if o.withoutControl == nil {
				return nil
			}
			return &o.gate
		}),
	}
}

// subset is nil when no check has the failures.
func subset(outcomes []outcome, failuresOf func(outcome) *failures) *Subset {
	some := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return failuresOf(o) == nil })
	if len(some) == 0 {
		return nil
	}
	return &Subset{Checks: len(some), Rate: rate(some, func(o outcome) failures { return *failuresOf(o) })}
}

func rate[T any](checks []T, failuresOf func(T) failures) Rate {
	var counts [len(factors)]float64
	for _, check := range checks {
		for i, failed := range failuresOf(check) {
			if failed {
				counts[i]++
			}
		}
	}
	total := float64(max(1, len(checks)))
	r := Rate{FalseAlarms: counts[0] / total}
	for i := 1; i < len(factors); i++ {
		r.Caught = append(r.Caught, Catch{factors[i], counts[i] / total})
	}
	return r
}
