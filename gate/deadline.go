package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// allowForDeadline keeps the verdict of a round that ran out of time, unless the
// runs that it lacks were needed: to compare at all, or to decide on something suspect.
func (t trial) allowForDeadline(result ProbeResult) ProbeResult {
	if t.Current.Ending != OutOfTime {
		return result
	}
	result.Recordable = false
	if !t.unfinished() {
		return result
	}
	cause := finding.OutOfTime{Requests: requestsOf(t.Current.Samples)}
	switch {
	case result.Reason == ReasonTooFewRuns:
		cause.Needed = MinRuns
	case result.Verdict == Pass, result.Verdict == Reroute:
		if cause.Suspect = suspectIn(result); cause.Suspect == "" {
			return result
		}
	default:
		return result
	}
	result.Verdict, result.Reason, result.Cause = Inconclusive, ReasonIncomplete, finding.Of(cause)
	return result
}

// suspectIn names a metric that more runs might have failed. One failure more than usual is enough: it may have hung for good.
func suspectIn(result ProbeResult) string {
	for _, m := range metric.Table {
		found := result.Metrics[m.Key]
		if m.Key == metric.Errors && found.Current > found.Baseline || result.Verdict == Pass && found.Status == Suspect && found.Repeats == "" {
			return m.Subject
		}
	}
	return ""
}
