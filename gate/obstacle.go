package gate

import (
	"fmt"
	"slices"
)

// An obstacle is why a probe cannot be judged.
type obstacle struct {
	reason Reason
	cause  string
}

// absurd bounds Tolerance and Drift, far beyond any use.
const absurd = 1000

func (o Options) obstacle() *obstacle {
	// Written so that NaN is out of range too.
	if o.Alpha > 0 && o.Alpha < 1 && o.Tolerance >= 0 && o.Tolerance <= absurd && o.Drift >= 0 && o.Drift <= absurd {
		return nil
	}
	return &obstacle{ReasonInvalidOptions, fmt.Sprintf(
		"Alpha must lie between 0 and 1, and tolerance and drift from 0 to %d, but they are %v, %v and %v.",
		absurd, o.Alpha, o.Tolerance, o.Drift)}
}

// usableRounds returns the rounds of the baseline that the current one can be compared with.
func usableRounds(baseline []Round, request Request) ([]Round, *obstacle) {
	if len(baseline) == 0 {
		return nil, &obstacle{ReasonNoBaseline, "There is no baseline for this probe."}
	}
	rounds := slices.DeleteFunc(slices.Clone(baseline), func(r Round) bool { return r.Request.Differs(request) })
	if len(rounds) == 0 {
		return nil, &obstacle{ReasonRequestChanged, fmt.Sprintf(
			"%s since the baseline was recorded, so the timings cannot be compared.",
			requestChange(baseline[len(baseline)-1].Request, request))}
	}
	rounds = slices.DeleteFunc(rounds, func(r Round) bool { return count(bothAttempts(r), Sample.answered) < MinRuns })
	if len(rounds) == 0 {
		return nil, &obstacle{ReasonNoBaseline, fmt.Sprintf("No round of the baseline has the %d good warm runs that a verdict needs.", MinRuns)}
	}
	return rounds, nil
}

func bothAttempts(r Round) []Sample { return slices.Concat(r.Samples, r.Confirmation) }

func requestChange(before, now Request) string {
	switch {
	case bothKnownAndUnequal(before.PromptSHA, now.PromptSHA):
		return "The prompt changed"
	case bothKnownAndUnequal(before.MaxTokens, now.MaxTokens):
		return fmt.Sprintf("The request's max_tokens changed from %d to %d", before.MaxTokens, now.MaxTokens)
	default:
		return "The request changed"
	}
}

// tooFewAnswers says what became of the requests, if they left too little to judge.
func tooFewAnswers(samples []Sample, whose string) *obstacle {
	good := count(samples, Sample.answered)
	if good >= MinRuns {
		return nil
	}
	limited, failed := count(samples, Sample.rateLimited), count(samples, Sample.failed)
	cause := fmt.Sprintf("%s has %s, and a verdict needs %d", whose, plural(good, "good warm run"), MinRuns)
	switch {
	case limited > failed:
		return &obstacle{ReasonRateLimited, fmt.Sprintf("%s: %d of %s met a rate limit.", cause, limited, plural(len(samples), "request"))}
	case failed > 0:
		return &obstacle{ReasonTooFewRuns, fmt.Sprintf("%s: %s.", cause, failures(samples))}
	default:
		return &obstacle{ReasonTooFewRuns, cause + "."}
	}
}

func tooFewPairs(base, head []Sample) *obstacle {
	if blocked := tooFewAnswers(base, "The base arm"); blocked != nil {
		return blocked
	}
	pairs := countPairs(base, head)
	if pairs >= MinRuns {
		return nil
	}
	reason := ReasonTooFewRuns
	if both := slices.Concat(base, head); count(both, Sample.rateLimited) > count(both, Sample.failed) {
		reason = ReasonRateLimited
	}
	return &obstacle{reason, fmt.Sprintf("Both arms answered in %s, and a verdict needs %d.", plural(pairs, "pair"), MinRuns)}
}

func countPairs(base, head []Sample) int {
	answeredByBase, pairs := logsByRun(Sample.ttft, base), 0
	for run := range logsByRun(Sample.ttft, head) {
		if _, ok := answeredByBase[run]; ok {
			pairs++
		}
	}
	return pairs
}
