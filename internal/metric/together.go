package metric

import (
	"cmp"
	"math"
	"slices"
)

// OneRun makes one sample of the requests of a run: the later turns of a conversation, or those of several
// users at once. They meet the same moment, so each is no evidence of its own. The run has failed
// if any of them has. Otherwise it has their mean figures, and their longest silence.
func OneRun(requests []Sample) Sample {
	if len(requests) == 1 {
		return requests[0]
	}
	run := slices.MaxFunc(requests, func(a, b Sample) int {
		return cmp.Or(cmp.Compare(gravity(a), gravity(b)), cmp.Compare(a.TTFT, b.TTFT))
	})
	run.Requests = requests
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
	for _, request := range requests {
		if request.Stall != nil && (run.Stall == nil || *request.Stall > *run.Stall) {
			run.Stall = request.Stall
		}
	}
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
	return new(math.Round(sum/known*1e6) / 1e6)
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
