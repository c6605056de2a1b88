package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

var errBypassed = errors.New("the app answered without asking [upstream] for an answer: give it {{upstream}} as its model's base URL")

// admit says why a round may not join the accepted ones, if it may not.
func admit(round gate.Round, accepted []gate.Round, sameModel []string) error {
	if round.Short || round.Ending == gate.CutShort {
		return ErrIncomplete
	}
	if round.Ending == gate.GeneratorLimited {
		return ErrGeneratorLimited
	}
	if round.IsSweep() && round.Load.Sweep.Capacity == 0 {
		return ErrNoCapacity
	}
	if err := checkFigures(round); err != nil {
		return err
	}
	if good := len(answers(round)); good < gate.MinRuns {
		return fmt.Errorf("%w: %d, where %d are needed", ErrTooFewRuns, good, gate.MinRuns)
	}
	if slices.ContainsFunc(answers(round), metric.Replayed) {
		return ErrReplayed
	}
	if gate.Bypassed(round.Samples) {
		return errBypassed
	}
	for _, old := range accepted {
		if sameRound(old, round) {
			return ErrDuplicate
		}
		if old.Request.Differs(round.Request) {
			return fmt.Errorf("%w: %s", ErrRequestChanged, describeChange(old.Request, round.Request))
		}
	}
	return cmp.Or(checkModels(round, accepted, sameModel), checkFingerprints(round, accepted))
}

// sameRound looks at more than the ID, since people's scripts reuse IDs such as "1".
func sameRound(a, b gate.Round) bool {
	if a.ID != b.ID || !a.Time.Equal(b.Time) {
		return false
	}
	return a.ID != "" && !a.Time.IsZero() || slices.Equal(sortedTTFTs(a), sortedTTFTs(b))
}

func sortedTTFTs(round gate.Round) []float64 {
	var ttfts []float64
	for _, sample := range round.Samples {
		ttfts = append(ttfts, sample.TTFT)
	}
	slices.Sort(ttfts)
	return ttfts
}

func answers(round gate.Round) []gate.Sample {
	return slices.DeleteFunc(round.BothAttempts(), func(s gate.Sample) bool { return s.Failure != "" })
}

func describeChange(old, now gate.Request) string {
	switch {
	case gate.Request{MaxTokens: old.MaxTokens}.Differs(now):
		return fmt.Sprintf("max_tokens was %d and is %d", old.MaxTokens, now.MaxTokens)
	case gate.Request{PromptSHA: old.PromptSHA}.Differs(now):
		return "the prompt differs"
	default:
		return "a setting of the probe differs"
	}
}

func checkModels(round gate.Round, accepted []gate.Round, sameModel []string) error {
	before := make([]identity.Side, len(accepted))
	for i, old := range accepted {
		before[i] = identity.Side{Requested: old.Model, Samples: answers(old)}
	}
	now := identity.Side{Requested: round.Model, Samples: answers(round)}
	strangers, known := identity.Strangers(before, now, identity.Rule{Patterns: sameModel})
	if len(strangers) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s answered, and the baseline has %s",
		ErrModelChanged, safe.CodeList(strangers.Names(known)), safe.CodeList(known.Names(strangers)))
}

func checkFingerprints(round gate.Round, accepted []gate.Round) error {
	var reference []identity.Fingerprint
	for _, old := range accepted {
		reference = append(reference, old.Fingerprints...)
	}
	swap := identity.Rule{}.Compare(reference, round.Fingerprints).Swap
	if swap == nil {
		return nil
	}
	evidence := finding.Swap{Swap: *swap, Reference: finding.Baseline}.Evidence()
	return fmt.Errorf("%w: under the ID %s, %s", ErrModelChanged, safe.Code(swap.Model), evidence)
}

// checkFigures holds for rounds that are added and for rounds that are read, so what is saved can be loaded.
func checkFigures(round gate.Round) error {
	if !isDuration(round.Cold) {
		return fmt.Errorf("the cold run has %v for a duration", round.Cold)
	}
	for _, sample := range round.BothAttempts() {
		if !slices.Contains([]metric.Failure{"", metric.Failed, metric.TimedOut, metric.RateLimited, metric.KeyRefused}, sample.Failure) {
			return fmt.Errorf("run %d has a failure other than %q, %q, %q and %q",
				sample.Run, metric.Failed, metric.TimedOut, metric.RateLimited, metric.KeyRefused)
		}
		durations := []*float64{&sample.TTFT}
		for i := range sample.Turns {
			durations = append(durations, &sample.Turns[i])
		}
		for _, column := range metric.Columns {
			if column.Duration != nil {
				durations = append(durations, *column.Duration(&sample))
			}
		}
		for _, duration := range durations {
			if duration != nil && !isDuration(*duration) {
				return fmt.Errorf("run %d has %v for a duration", sample.Run, *duration)
			}
		}
	}
	return checkRoundFigures(round)
}

// checkRoundFigures checks the figures that a round has beside its samples.
func checkRoundFigures(round gate.Round) error {
	for _, fingerprint := range round.Fingerprints {
		if err := fingerprint.Check(); err != nil {
			return err
		}
	}
	if !isDuration(round.Load.Window) {
		return fmt.Errorf("its load has %v for a duration", round.Load.Window)
	}
	if !isDuration(round.Load.Sweep.Capacity) {
		return fmt.Errorf("its sweep has %v for a capacity", round.Load.Sweep.Capacity)
	}
	for name, tool := range round.Tools {
		if !isDuration(tool.Millis) || tool.Failed < 0 || tool.Failed > tool.Calls {
			return fmt.Errorf("the tool %s has a time or a count that cannot be", safe.Code(name))
		}
	}
	for name, duration := range round.Stages {
		if !isDuration(duration) {
			return fmt.Errorf("stage %s has %v for a duration", safe.Code(name), duration)
		}
	}
	return nil
}

func isDuration(ms float64) bool { return ms >= 0 && !math.IsInf(ms, 0) }
