package metric

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// The requests of a run meet the same moment, so each is no evidence of its own, and they make one sample.

// AtOnce makes one sample of what several users sent at once. Each wait is that of the user who had it worst.
func AtOnce(requests []Sample) Sample {
	run := OneRun(requests)
	if len(requests) == 1 || run.Failure != NoFailure {
		return run
	}
	run.TTFT = *mostOf(requests, func(s Sample) *float64 { return &s.TTFT })
	run.FirstText = mostOf(requests, func(s Sample) *float64 { return s.FirstText })
	run.Gap = mostOf(requests, func(s Sample) *float64 { return s.Gap })
	run.Gen = mostOf(requests, func(s Sample) *float64 {
		if s.Gen == nil {
			return nil
		}
		return new(stats.Round(max(s.TTFT+*s.Gen-run.TTFT, 0), 6)) // The run then ends when its last answer does.
	})
	return run
}

// OneRun makes one sample of the later turns of a conversation. It has failed if
// any of them has. Otherwise it has their mean figures, and their longest silence.
func OneRun(requests []Sample) Sample {
	if len(requests) == 1 {
		return requests[0]
	}
	run := slices.MaxFunc(requests, func(a, b Sample) int {
		return cmp.Or(cmp.Compare(gravity(a), gravity(b)), cmp.Compare(a.TTFT, b.TTFT))
	})
	run.Requests = EachRequest(requests)
	if run.Failure != NoFailure {
		return run
	}
	run.TTFT = *meanOf(requests, func(s Sample) *float64 { return &s.TTFT })
	run.FirstText = meanOf(requests, func(s Sample) *float64 { return s.FirstText })
	run.Gen = meanOf(requests, func(s Sample) *float64 { return s.Gen })
	run.Gap = meanOf(requests, func(s Sample) *float64 { return s.Gap })
	run.Control = meanOf(requests, func(s Sample) *float64 { return s.Control })
	run.TextBytes = meanOf(requests, func(s Sample) *float64 { return s.TextBytes })
	run.CachedTokens = meanOf(requests, func(s Sample) *float64 { return s.CachedTokens })
	run.Chunks = meanCount(requests, func(s Sample) int { return s.Chunks })
	run.Bursts = meanCount(requests, func(s Sample) int { return s.Bursts })
	run.InputTokens = meanCount(requests, func(s Sample) int { return s.InputTokens })
	run.OutputTokens = meanCount(requests, func(s Sample) int { return s.OutputTokens })
	run.Stall = mostOf(requests, func(s Sample) *float64 { return s.Stall })
	return run
}

// EachRequest returns the samples with every run of several requests replaced by those.
func EachRequest(samples []Sample) []Sample {
	requests := make([]Sample, 0, len(samples))
	for _, sample := range samples {
		if sample.Requests == nil {
			requests = append(requests, sample)
		}
		requests = append(requests, sample.Requests...)
	}
	return requests
}

// gravity orders the outcomes of a run's requests, so that an excused failure hides no other.
func gravity(s Sample) int {
	switch {
	case s.Failure == NoFailure:
		return 0
	case Excused(s):
		return 1
	}
	return 2
}

// mostOf is nil where no request has the figure.
func mostOf(requests []Sample, figure func(Sample) *float64) (most *float64) {
	for _, request := range requests {
		if value := figure(request); value != nil && (most == nil || *value > *most) {
			most = value
		}
	}
	return most
}

// meanOf is nil where no request has the figure.
func meanOf(requests []Sample, figure func(Sample) *float64) *float64 {
	sum, known := 0.0, 0.0
	for _, request := range requests {
		if value := figure(request); value != nil {
			sum += *value
			known++
		}
	}
	if known == 0 {
		return nil
	}
	return new(stats.Round(sum/known, 6))
}

// meanCount is 0, which means unknown, unless every request has the count.
func meanCount(requests []Sample, count func(Sample) int) int {
	sum := 0
	for _, request := range requests {
		if count(request) == 0 {
			return 0
		}
		sum += count(request)
	}
	return (sum + len(requests)/2) / len(requests)
}
