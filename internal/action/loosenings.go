package action

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// loosenings describes the changes that let more through.
func loosenings(before, after suite.Suite) []string {
	var sentences []string
	if keys := loosenedGateKeys(before.Gate, after.Gate); len(keys) > 0 {
		sentences = append(sentences, "This pull request loosens `[gate]`: "+strings.Join(keys, ", ")+".")
	}

	if metrics := loosenedMetrics(before, after); len(metrics) > 0 {
		sentences = append(sentences, "This pull request raises the `tolerance` or the `floor` of "+safe.CodeList(metrics)+".")
	}
	if names := loosenedProbes(before, after); len(names) > 0 {
		sentences = append(sentences, "This pull request raises the `tolerance` of "+safe.CodeList(names)+".")
	}
	if metrics := loosenedLimits(before, after); len(metrics) > 0 {
		sentences = append(sentences, "This pull request loosens or removes the `[[limit]]` on "+safe.CodeList(metrics)+".")
	}

	if loosensLoad(before, after) {
		sentences = append(sentences, "This pull request loosens or removes a target of `[load]`.")
	}

	if before.Serve != nil && after.Serve == nil {
		sentences = append(sentences, "This pull request removes `[serve]`, so its own code is not run.")
	}
	if before.Identity.Fingerprint && !after.Identity.Fingerprint {
		sentences = append(sentences, "This pull request turns `fingerprint` off.")
	}
	known := func(pattern string) bool { return slices.Contains(before.Identity.SameModel, pattern) }
	added := slices.DeleteFunc(slices.Clone(after.Identity.SameModel), known)
	if len(added) > 0 {
		sentence := "This pull request adds " + safe.CodeList(added) + " to `same_model`, so a change among those IDs is no reroute."
		sentences = append(sentences, sentence)
	}

	var removed []string
	for _, old := range before.Probes {
		if !slices.ContainsFunc(after.Probes, func(p suite.Probe) bool { return p.Name == old.Name }) {
			removed = append(removed, old.Name)
		}
	}
	if len(removed) > 0 {
		count := words.Plural(len(removed), "probe")
		sentences = append(sentences, fmt.Sprintf("This pull request removes %s: %s.", count, safe.CodeList(removed)))
	}
	if was, now := before.Budget, after.Budget; was != nil && (now == nil || now.Target > was.Target || now.Percentile < was.Percentile) {
		sentences = append(sentences, "This pull request loosens or removes the target of `[budget]`.")
	}
	return sentences
}

func loosenedGateKeys(was, now suite.Gate) []string {
	var keys []string
	note := func(looser bool, key string, from, to any) {
		if looser {
			keys = append(keys, fmt.Sprintf("`%s` from %v to %v", key, from, to))
		}
	}
	note(now.Tolerance > was.Tolerance, "tolerance", was.Tolerance, now.Tolerance)
	note(now.Drift > was.Drift, "drift", was.Drift, now.Drift)
	note(now.Alpha < was.Alpha, "alpha", was.Alpha, now.Alpha)
	note(now.Runs < was.Runs, "runs", was.Runs, now.Runs)
	fewerPairs := now.MostPairs() < was.MostPairs()
	note(fewerPairs && now.Pairs == nil && now.Runs >= was.Runs, "runs", fmt.Sprintf("%d pairs", was.MostPairs()), now.Runs)
	note(fewerPairs && now.Pairs != nil, "pairs", was.MostPairs(), now.MostPairs())
	note(was.OnReroute == suite.RerouteFail && now.OnReroute != was.OnReroute, "on_reroute", was.OnReroute, now.OnReroute)
	note(now.Advisory && !was.Advisory, "advisory", was.Advisory, now.Advisory)
	note(was.RateLimits == suite.RateLimitsFail && now.RateLimits != was.RateLimits, "rate_limits", was.RateLimits, now.RateLimits)
	note(now.MinRuns > 0 && now.MinRuns < cmp.Or(was.MinRuns, was.Runs), "min_runs", cmp.Or(was.MinRuns, was.Runs), now.MinRuns)
	note(was.RuleOut > 0 && (now.RuleOut == 0 || now.RuleOut > was.RuleOut), "rule_out", was.RuleOut, now.RuleOut)
	return keys
}

func loosensLoad(before, after suite.Suite) bool {
	was, now := before.LoadSettings(), after.LoadSettings()
	looser := func(old, current time.Duration) bool {
		return old > 0 && (current == 0 || current > old || now.Percentile < was.Percentile)
	}
	return before.Load != nil && (looser(before.Load.TTFTTarget, now.TTFTTarget) || looser(was.GapTarget, now.GapTarget))
}

// loosenedMetrics names those that a new, changed or removed [gate.METRIC] lets rise further.
func loosenedMetrics(before, after suite.Suite) (metrics []string) {
	was, now := before.Policy(), after.Policy()
	for _, m := range metric.Table {
		old, hadOwn := was.Bounds[m.Key]
		own, hasOwn := now.Bounds[m.Key]
		oldTolerance, oldFloor := was.BoundsOf("", m.Key)
		tolerance, floor := now.BoundsOf("", m.Key)
		looser := tolerance > oldTolerance || floor > oldFloor
		if m.CountsRequests() { // A share of the requests has no fixed floor of its own.
			looser = own.Floor != nil && (old.Floor == nil || *own.Floor > *old.Floor)
		}
		if looser && (hadOwn || hasOwn) {
			metrics = append(metrics, string(m.Key))
		}
	}
	return metrics
}

// loosenedProbes names those that the new suite gives more tolerance of their own.
func loosenedProbes(before, after suite.Suite) (names []string) {
	for _, now := range after.Probes {
		i := slices.IndexFunc(before.Probes, func(p suite.Probe) bool { return p.Name == now.Name })
		if i < 0 || now.Tolerance == nil && before.Probes[i].Tolerance == nil {
			continue
		}
		if *cmp.Or(now.Tolerance, &after.Gate.Tolerance) > *cmp.Or(before.Probes[i].Tolerance, &before.Gate.Tolerance) {
			names = append(names, now.Name)
		}
	}
	return names
}

// loosenedLimits names the metrics of the old limits that no new one is as strict as.
func loosenedLimits(before, after suite.Suite) (metrics []string) {
	for _, was := range before.Limits {
		if !slices.ContainsFunc(after.Limits, func(now suite.Limit) bool { return now.Implies(was) }) {
			metrics = append(metrics, was.Metric)
		}
	}
	return metrics
}
