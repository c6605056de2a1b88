package metric

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// The requests of a run meet the same moment, so each is no evidence of its own, and they make one sample.

// AtOnce makes one sample of what several users sent at once. Each wait is that of the user who had it worst.
func AtOnce(requests []Sample) Sample { return sumUp(requests, 1) }

// slowestTurns are enough that a slow turn hides no other, and few enough that one turn which doubles moves their mean by a third.
const slowestTurns = 3

// OneRun makes one sample of the later turns of a conversation. Each wait is the mean of its slowest turns.
func OneRun(turns []Sample) Sample {
	run := sumUp(turns, slowestTurns)
	if len(turns) == 1 || run.Failure != NoFailure {
		return run
	}
	for _, turn := range turns {
		wait, known := TextOrEnd(turn)
		if !known {
			wait = turn.TTFT
		}
		run.Turns = append(run.Turns, stats.Round(wait, 6))
	}
	return run
}

// TurnWait reads the wait in one of a run's later turns, from 0.
func TurnWait(index int) Figure {
	return func(s Sample) (float64, bool) {
		if index >= len(s.Turns) {
			return 0, false
		}
		return whenAnswered(s, &s.Turns[index])
	}
}

// sumUp has failed if any request has. Otherwise each of its waits is the mean
// of so many of the longest, its silence is the longest, and its counts are means.
func sumUp(requests []Sample, longest int) Sample {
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
	run.TTFT = *meanOfLargest(longest, requests, func(s Sample) *float64 { return &s.TTFT })
	run.FirstText = meanOfLargest(longest, requests, func(s Sample) *float64 { return s.FirstText })
	run.Gen = meanOfLargest(longest, requests, func(s Sample) *float64 {
		if s.Gen == nil {
			return nil
		}
		return new(s.TTFT + *s.Gen)
	})
	if run.Gen != nil {
		run.Gen = new(stats.Round(max(*run.Gen-run.TTFT, 0), 6)) // The run then ends when its last answers do.
	}
	run.Gap = meanOfLargest(longest, requests, func(s Sample) *float64 { return s.Gap })
	run.Control = meanOf(requests, func(s Sample) *float64 { return s.Control })
	run.TextBytes = meanOf(requests, func(s Sample) *float64 { return s.TextBytes })
	run.CachedTokens = meanOf(requests, func(s Sample) *float64 { return s.CachedTokens })
	run.takeMeansOfApp(requests)
	run.Chunks = meanCount(requests, func(s Sample) int { return s.Chunks })
	run.Bursts = meanCount(requests, func(s Sample) int { return s.Bursts })
	run.InputTokens = meanCount(requests, func(s Sample) int { return s.InputTokens })
	run.OutputTokens = meanCount(requests, func(s Sample) int { return s.OutputTokens })
	run.Agent = meanAgent(requests)
	run.Stall = meanOfLargest(1, requests, func(s Sample) *float64 { return s.Stall })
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

func meanOf(requests []Sample, figure func(Sample) *float64) *float64 {
	return meanOfLargest(len(requests), requests, figure)
}

// meanOfLargest is nil where no request has the figure.
func meanOfLargest(count int, requests []Sample, figure func(Sample) *float64) *float64 {
	var values []float64
	for _, request := range requests {
		if value := figure(request); value != nil {
			values = append(values, *value)
		}
	}
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return new(stats.Round(stat.Mean(values[max(0, len(values)-count):], nil), 6))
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
