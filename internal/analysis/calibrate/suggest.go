package calibrate

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// LeastRoundsToSuggest is how many rounds it takes to say anything of their spread.
	LeastRoundsToSuggest = 5
	// EnoughChecks is how many it takes to trust a rate of a few percent.
	EnoughChecks = 30
	// BearableFalseAlarms is the share of false alarms that a team puts up with.
	BearableFalseAlarms = 0.03
)

const (
	// leastDrift leaves room for a worse day than the ledger has seen.
	leastDrift = 0.03
	// mostDrift is where a baseline is of no more use.
	mostDrift = 0.5
	// With fewer than leastRuns the gate sees little of tails and failures.
	leastRuns, mostRuns = 30, 200
)

// A Suggestion is values for the suite's [gate] section.
type Suggestion struct {
	Drift float64 `json:"drift"`
	Runs  int     `json:"runs"`
	// Gate is the replay with that drift, and the runs as they were. Only the suggestion for all probes has it.
	Gate *Rate `json:"gate,omitempty"`
}

func scoreProbe(s series, outcomes []outcome, settings Settings) ProbeScores {
	detectable := make([]float64, len(outcomes))
	for i, o := range outcomes {
		detectable[i] = o.detectable
	}
	noise := noiseOf(s, settings.Policy)
	scores := ProbeScores{
		Tag: s.tag, Probe: s.probe, Rounds: len(s.rounds), Runs: s.runs,
		Scores: score(outcomes), Spread: math.Sqrt(noise.variance), Detectable: stats.Median(detectable),
	}
	if noise.freedom+1 >= LeastRoundsToSuggest {
		drift := suggestDrift(s, noise, len(outcomes), settings)
		scores.Suggested = &Suggestion{Drift: drift, Runs: suggestRuns(s.runs, noise, drift, settings.Policy.Tolerance)}
	}
	return scores
}

// noise describes the logs of the rounds' median TTFT.
type noise struct {
	// variance is that between rounds, with freedom degrees of freedom.
	variance, freedom float64
	// sampling is the part of it that more runs would shrink.
	sampling float64
}

// noiseOf compares only rounds of one request and one model: a change in those is not drift.
func noiseOf(s series, policy gate.Policy) noise {
	var groups [][]float64
	var errors []float64
	for i, round := range s.rounds {
		if i == 0 || !comparedLikeWithLike(gate.Compare([]gate.Probe{{Current: round, Baseline: s.rounds[i-1 : i]}}, policy)) {
			groups = append(groups, nil)
		}
		values := ttfts(round)
		for j, ttft := range values {
			values[j] = math.Log(ttft)
		}
		centre := stats.MedianCentre(values)
		groups[len(groups)-1], errors = append(groups[len(groups)-1], centre.Value), append(errors, centre.Error)
	}
	typicalError := stats.Median(errors)
	n := noise{sampling: typicalError * typicalError}
	for _, centres := range groups {
		if freedom := float64(len(centres) - 1); freedom > 0 {
			n.variance += freedom * stat.Variance(centres, nil)
			n.freedom += freedom
		}
	}
	n.variance /= max(1, n.freedom)
	return n
}

// suggestDrift starts from the spread that the rounds show, and raises it until
// the replay has few enough false alarms.
func suggestDrift(s series, n noise, checks int, settings Settings) float64 {
	// A few rounds often look calmer than the endpoint is. The spread is at most
	// this, four times in five.
	const doubt = 0.2
	upper := n.variance * n.freedom / distuv.ChiSquared{K: n.freedom}.Quantile(doubt)
	drift := min(max(math.Sqrt(max(0, upper-n.sampling)), leastDrift), mostDrift)
	if checks >= EnoughChecks {
		// The gate learns a wider spread by itself, so only false alarms justify assuming one.
		drift = min(drift, gate.DefaultOptions().Drift)
	}
	const step = 1.25
	for ; ; drift = min(drift*step, mostDrift) {
		drift = math.Ceil(drift*100-1e-6) / 100
		settings.Policy.Drift = drift
		if drift >= mostDrift || falseAlarms(s, settings) <= BearableFalseAlarms*float64(checks) {
			return drift
		}
	}
}

func falseAlarms(s series, settings Settings) float64 {
	alarms := 0.0
	for _, size := range settings.BaselineSizes {
		for _, check := range s.checks(size) {
			if gate.Compare([]gate.Probe{check}, settings.Policy).Verdict == gate.Regression {
				alarms++
			}
		}
	}
	return alarms
}

// suggestRuns stops where more would not pay: once a round's own error is small
// beside the drift or the tolerance.
func suggestRuns(runs int, n noise, drift, tolerance float64) int {
	enough := max(drift, tolerance/2) / 2
	needed := min(max(float64(runs)*n.sampling/(enough*enough), leastRuns), mostRuns)
	return int(math.Ceil(needed/10)) * 10
}

// suggestForAll takes what the most demanding probe needs, since a suite has one [gate] section.
func suggestForAll(probes []ProbeScores, all []series, settings Settings) *Suggestion {
	var suggestion Suggestion
	for _, probe := range probes {
		if probe.Suggested != nil {
			suggestion.Drift, suggestion.Runs = max(suggestion.Drift, probe.Suggested.Drift), max(suggestion.Runs, probe.Suggested.Runs)
		}
	}
	if suggestion.Runs == 0 {
		return nil
	}
	settings.Policy.Drift = suggestion.Drift
	var pooled []outcome
	for _, s := range all {
		outcomes, _ := replay(s, settings)
		pooled = append(pooled, outcomes...)
	}
	suggestion.Gate = new(score(pooled).Gate)
	return &suggestion
}
