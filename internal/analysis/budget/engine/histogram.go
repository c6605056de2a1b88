// Package engine reads the Prometheus page of vLLM, SGLang or llama.cpp, to set the engine's own
// account of a round beside the client's.
package engine

import (
	"maps"
	"math"
	"slices"
)

// A histogram is one series, or several added up.
type histogram struct {
	// buckets holds the count at or below each bound.
	buckets    map[float64]float64
	sum, count float64
}

func newHistogram() *histogram { return &histogram{buckets: map[float64]float64{}} }

// add adds another histogram times a sign.
func (h *histogram) add(other *histogram, sign float64) {
	h.sum += sign * other.sum
	h.count += sign * other.count
	for bound, count := range other.buckets {
		h.buckets[bound] += sign * count
	}
}

// follows reports whether h can be a later reading of earlier: its counters only rise.
func (h *histogram) follows(earlier *histogram) bool {
	for bound, count := range earlier.buckets {
		if h.buckets[bound] < count {
			return false
		}
	}
	return h.count >= earlier.count
}

// An Estimate is a percentile as far as buckets can tell it.
type Estimate struct {
	// Value is interpolated within the bucket, as Prometheus does.
	Value float64 `json:"estimate"`
	// Above and AtMost are the bucket's bounds. The last bucket has no AtMost.
	Above  float64  `json:"above"`
	AtMost *float64 `json:"at_most"`
}

// quantile finds the q-th quantile (0 to 1), with the bounds multiplied by scale.
func (h *histogram) quantile(q, scale float64) Estimate {
	rank := q * h.count
	var lower, below float64
	for _, bound := range slices.Sorted(maps.Keys(h.buckets)) {
		count, upper := h.buckets[bound], bound*scale
		if math.IsInf(upper, 1) {
			break
		}
		if count >= rank && count > below {
			return Estimate{Value: lower + (upper-lower)*(rank-below)/(count-below), Above: lower, AtMost: &upper}
		}
		lower, below = upper, count
	}
	return Estimate{Value: lower, Above: lower}
}
