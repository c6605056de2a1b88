package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// An obstacle is why a probe cannot be judged.
type obstacle struct {
	reason Reason
	cause  finding.Finding
}

// absurd bounds Tolerance and Drift, far beyond any use.
const absurd = 1000

func (o Policy) obstacle() *obstacle {
	// Written so that NaN is out of range too.
	if o.Alpha > 0 && o.Alpha < 1 && o.Tolerance >= 0 && o.Tolerance <= absurd && o.Drift >= 0 && o.Drift <= absurd {
		return nil
	}
	return &obstacle{ReasonInvalidOptions, finding.InvalidOptions{Alpha: o.Alpha, Tolerance: o.Tolerance, Drift: o.Drift, Most: absurd}}
}

// usableRounds returns the rounds of the baseline that the current one can be compared with.
func usableRounds(baseline []Round, request Request) ([]Round, *obstacle) {
	if len(baseline) == 0 {
		return nil, &obstacle{ReasonNoBaseline, finding.NoBaseline{}}
	}
	rounds := slices.DeleteFunc(slices.Clone(baseline), func(r Round) bool { return r.Request.Differs(request) })
	if len(rounds) == 0 {
		return nil, &obstacle{ReasonRequestChanged, requestChange(baseline[len(baseline)-1].Request, request)}
	}
	rounds = slices.DeleteFunc(rounds, func(r Round) bool { return count(r.BothAttempts(), metric.Answered) < MinRuns })
	if len(rounds) == 0 {
		return nil, &obstacle{ReasonNoBaseline, finding.NoBaseline{Needed: MinRuns}}
	}
	return rounds, nil
}

func requestChange(before, now Request) finding.RequestChanged {
	change := finding.RequestChanged{Prompt: bothKnownAndUnequal(before.PromptSHA, now.PromptSHA), Reference: finding.Baseline}
	if bothKnownAndUnequal(before.MaxTokens, now.MaxTokens) {
		change.MaxTokens = finding.Change{Before: float64(before.MaxTokens), Now: float64(now.MaxTokens)}
	}
	return change
}

// notTheModelsTimings finds trouble on our side of the endpoint: a key that stopped
// working, or a cache that answered in the model's place.
func (t trial) notTheModelsTimings() *obstacle {
	arms := [][]Sample{t.Current.Samples}
	if t.paired() {
		arms = append(arms, t.Against.Samples)
	}
	for _, samples := range arms {
		if requests := requestsOf(samples); requests.KeyRefused > 0 {
			return &obstacle{ReasonKeyRefused, finding.KeyRefused(requests)}
		}
		if cached := replayed(samples); cached != nil && count(answers(samples), isFresh) < MinRuns {
			return &obstacle{ReasonResponseCache, cached}
		}
	}
	return nil
}

// neverAnswered is false for the later turns of a conversation, which are sent only after an answer.
func (t trial) neverAnswered() bool {
	return !turns.IsLater(t.Name) && !turns.IsLater(t.Key) && count(metric.EachRequest(t.Current.Samples), metric.Answered) == 0
}

func isFresh(s Sample) bool { return !metric.Replayed(s) }

// tooFewAnswers says what became of the requests, if they left too little to judge.
func tooFewAnswers(samples []Sample, arm string) *obstacle {
	requests := requestsOf(samples)
	cause := finding.TooFewRuns{Requests: requests, Needed: MinRuns, Arm: arm}
	switch {
	case requests.Answered >= MinRuns:
		return nil
	case requests.RateLimited > requests.Failed:
		return &obstacle{ReasonRateLimited, cause}
	default:
		return &obstacle{ReasonTooFewRuns, cause}
	}
}

func tooFewPairs(base, head []Sample) *obstacle {
	if blocked := tooFewAnswers(base, "base"); blocked != nil {
		return blocked
	}
	cause := finding.TooFewPairs{Pairs: countPairs(base, head), Needed: MinRuns, OfBlocks: inBlocks(head)}
	if cause.OfBlocks {
		cause.Needed = MinBlocks
	}
	if cause.Pairs >= cause.Needed {
		return nil
	}
	reason := ReasonTooFewRuns
	if both := slices.Concat(base, head); count(both, metric.Excused) > count(both, failed) {
		reason = ReasonRateLimited
	}
	return &obstacle{reason, cause}
}
