// Package calibrate replays recorded rounds through the gate, to learn how often
// it would have raised a false alarm on them and what it would have caught.
package calibrate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// Settings say what to replay.
type Settings struct {
	Policy gate.Policy
	// Runs is how many warm runs of each round to use, where the usual round has so many.
	Runs int
	// BaselineSizes are the numbers of earlier rounds that each round is checked against.
	BaselineSizes []int
	// Tag and Probes narrow the replay. Empty means all.
	Tag    string
	Probes []string
}

// DefaultBaselineSizes span a new baseline and a grown one.
func DefaultBaselineSizes() []int { return []int{1, 3, 10} }

// A Result is the outcome of a replay.
type Result struct {
	V         int     `json:"v"`
	Tolerance float64 `json:"tolerance"`
	Drift     float64 `json:"drift"`
	Alpha     float64 `json:"alpha"`
	// Scores pool the checks of all probes, each probe checked alone.
	Scores
	ByBaseline []BaselineScores `json:"by_baseline"`
	Probes     []ProbeScores    `json:"probes"`
	Suites     []SuiteScores    `json:"suites"`
	// Suggested suits every probe. It is nil while none has LeastRoundsToSuggest.
	Suggested *Suggestion `json:"suggested"`
	Notes     []string    `json:"notes"`
}

// Scores compare several ways to judge the same checks.
type Scores struct {
	Checks int  `json:"checks"`
	Gate   Rate `json:"gate"`
	// FixedThreshold fails a median above 200% of the baseline's.
	FixedThreshold Rate `json:"fixed_threshold"`
	// MannWhitney fails on a one-sided rank test at the same alpha.
	MannWhitney Rate `json:"mann_whitney"`
	// Bencher is that tool's default t test on the rounds' medians, over the checks with the two baseline rounds that it needs.
	Bencher *Subset `json:"bencher,omitempty"`
	// WithControl and WithoutControl are the gate, over the checks whose rows have a control request.
	WithControl    *Subset `json:"with_control,omitempty"`
	WithoutControl *Subset `json:"without_control,omitempty"`
}

// A Subset is the rate over some of the checks.
type Subset struct {
	Checks int `json:"checks"`
	Rate
}

// A Rate is the share of checks that failed, as recorded and when slowed.
type Rate struct {
	FalseAlarms float64 `json:"false_alarms"`
	Caught      []Catch `json:"caught"`
}

// A Catch is the share of checks that failed with every TTFT multiplied by Slowdown.
type Catch struct {
	Slowdown float64 `json:"slowdown"`
	Share    float64 `json:"share"`
}

// BaselineScores are those of the checks against so many rounds.
type BaselineScores struct {
	Rounds int `json:"rounds"`
	Scores
}

// ProbeScores are those of one probe at one tag.
type ProbeScores struct {
	Tag    string `json:"tag"`
	Probe  string `json:"probe"`
	Rounds int    `json:"rounds"`
	Runs   int    `json:"runs"`
	Scores
	// Spread is the standard deviation of the log of the rounds' median TTFT.
	Spread float64 `json:"spread"`
	// Detectable is the median of the TTFT ratios that the checks said they could see.
	Detectable float64     `json:"detectable"`
	Suggested  *Suggestion `json:"suggested"`
}

// SuiteScores are those of a tag's probes checked together, one of them slowed at a time.
type SuiteScores struct {
	Tag    string `json:"tag"`
	Probes int    `json:"probes"`
	Checks int    `json:"checks"`
	Gate   Rate   `json:"gate"`
}

// Run replays the rounds, oldest first. Every failed check of a round as it
// was recorded counts as a false alarm, although the endpoint may have been slow.
func Run(rounds []ledger.Round, settings Settings) (Result, error) {
	if err := settings.check(); err != nil {
		return Result{}, err
	}
	if err := settings.checkNames(rounds); err != nil {
		return Result{}, err
	}
	settings.BaselineSizes = slices.Compact(slices.Sorted(slices.Values(settings.BaselineSizes)))
	all, left := collect(rounds, settings)
	options := settings.Policy
	result := Result{V: 1, Tolerance: options.Tolerance, Drift: options.Drift, Alpha: options.Alpha, Suites: []SuiteScores{}}

	var pooled []outcome
	var replayed []series
	for _, s := range all {
		outcomes, incomparable := replay(s, settings)
		left.incomparable += incomparable
		if incomparable > 0 && left.swap == "" {
			left.swap = s.firstSwap(settings)
		}
		if len(outcomes) == 0 {
			left.short = append(left.short, s.name())
			continue
		}
		pooled, replayed = append(pooled, outcomes...), append(replayed, s)
		result.Probes = append(result.Probes, scoreProbe(s, outcomes, settings))
	}
	if len(pooled) == 0 {
		return Result{}, nothingToReplay(all, left, settings)
	}

	result.Scores = score(pooled)
	for _, size := range settings.BaselineSizes {
		ofSize := slices.DeleteFunc(slices.Clone(pooled), func(o outcome) bool { return o.baselineSize != size })
		if len(ofSize) > 0 {
			result.ByBaseline = append(result.ByBaseline, BaselineScores{size, score(ofSize)})
		}
	}
	for _, suite := range suitesOf(replayed) {
		if scores := replaySuite(suite, settings); scores.Checks > 0 {
			result.Suites = append(result.Suites, scores)
		}
	}
	result.Suggested = suggestForAll(result.Probes, replayed, settings)
	result.Notes = left.notes()
	return result, nil
}

func (s Settings) check() error {
	if s.Runs < gate.MinRuns {
		return fmt.Errorf("a verdict needs %d runs or more, not %d", gate.MinRuns, s.Runs)
	}
	if len(s.BaselineSizes) == 0 || slices.Min(s.BaselineSizes) < 1 {
		return errors.New("a baseline needs 1 round or more")
	}
	return nil
}
