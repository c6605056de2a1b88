package foreign

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// A clock is what a file's start times count from.
type clock int

const (
	noClock clock = iota
	// ownClock began at some moment that the file does not date.
	ownClock
	// wallClock began in 1970.
	wallClock
)

// newStep puts the requests in order and counts their starts from the first.
func newStep(load Load, requests []Request, starts clock) Step {
	step := Step{Load: load, Requests: requests}
	slices.SortStableFunc(requests, func(a, b Request) int { return cmp.Compare(a.Start, b.Start) })
	// A request that failed before it left has no start.
	at := slices.IndexFunc(requests, func(r Request) bool { return r.Start > 0 || starts != wallClock })
	if at < 0 {
		return step
	}
	first := requests[at].Start
	if starts == wallClock {
		step.Began = time.UnixMicro(int64(math.Round(first * 1000))).UTC()
	}
	for i := range requests {
		requests[i].Start = max(requests[i].Start-first, 0)
	}
	ends, ended := endsOf(requests), 0
	for i := range requests {
		for ended < i && ends[ended] <= requests[i].Start {
			ended++
		}
		requests[i].Open = i + 1 - ended
	}
	return step
}

func endsOf(requests []Request) []float64 {
	ends := make([]float64, len(requests))
	for i, request := range requests {
		ends[i] = request.Start + request.Total
	}
	slices.Sort(ends)
	return ends
}

// streamsOf returns the number of requests that were kept open, or 0 unless that is plainly how they
// were sent: so many left together, and each later one as soon as another had ended. The peak of
// requests sent at a rate would not do as a name, since it grows when the server slows down.
func streamsOf(requests []Request) int {
	ends, durations, peak := endsOf(requests), make([]float64, len(requests)), 1
	for i, request := range requests {
		durations[i], peak = request.Total, max(peak, request.Open)
	}
	var idle []float64
	for i, request := range requests[peak:] {
		idle = append(idle, request.Start-ends[i])
	}
	const together, atOnce = 0.25, 0.1 // shares of a typical request
	typical := stats.Median(durations)
	if requests[peak-1].Start >= together*typical || len(idle) > 0 && stats.Median(idle) >= atOnce*typical {
		return 0
	}
	return peak
}

// estimateStarts serves a file that lists its requests in order and without their starts.
func estimateStarts(requests []Request, load Load) {
	if load.Rate > 0 {
		for i := range requests {
			requests[i].Start = millisPerSecond * float64(i) / load.Rate
		}
		return
	}
	free := make([]float64, min(max(load.Concurrency, 1), len(requests))) // in rising order
	for i := range requests {
		requests[i].Start = free[0]
		end := free[0] + requests[i].Total
		at, _ := slices.BinarySearch(free[1:], end)
		free = slices.Insert(free[1:], at, end)
	}
}
