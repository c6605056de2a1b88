package budget

import (
	"cmp"
	"slices"
	"time"
)

// An interval is a stretch of a timeline, in nanoseconds.
type interval struct{ start, end int64 }

// union returns the time that any of the intervals covers, in order and without overlaps.
func union(intervals []interval) []interval {
	sorted := slices.SortedFunc(slices.Values(intervals), func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	var merged []interval
	for _, next := range sorted {
		if last := len(merged) - 1; last >= 0 && next.start <= merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// covered returns the milliseconds that any of the intervals covers.
func covered(intervals []interval) float64 {
	var total float64
	for _, piece := range union(intervals) {
		total += float64(piece.end - piece.start)
	}
	return total / float64(time.Millisecond)
}

// without returns what is left of an interval once the holes are taken out.
func (i interval) without(holes []interval) []interval {
	var left []interval
	for _, hole := range union(holes) {
		if end := min(hole.start, i.end); end > i.start {
			left = append(left, interval{i.start, end})
		}
		i.start = max(i.start, hole.end)
	}
	if i.end > i.start {
		left = append(left, i)
	}
	return left
}
