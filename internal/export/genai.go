package export

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// An instrument is one of the client's histograms in OpenTelemetry's conventions for generative AI.
type instrument struct {
	name, unit, help string
	bounds           []float64
}

var (
	secondBounds = []float64{0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92}
	tokenBounds  = []float64{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576, 4194304, 16777216, 67108864}

	duration   = &instrument{"gen_ai.client.operation.duration", "s", "The time for a whole request.", secondBounds}
	firstChunk = &instrument{"gen_ai.client.operation.time_to_first_chunk", "s", "The wait for the first chunk with content.", secondBounds}
	perChunk   = &instrument{"gen_ai.client.operation.time_per_output_chunk", "s", "The time from one chunk to the next.", secondBounds}
	tokenUsage = &instrument{"gen_ai.client.token.usage", "{token}", "The tokens of a prompt or an answer.", tokenBounds}

	instruments = []*instrument{duration, firstChunk, perChunk, tokenUsage}
)

// Requests counts rows into those histograms, and keeps nothing else of them. The zero value is ready to use.
type Requests struct {
	// providers holds gen_ai.provider.name by the endpoint's name. A ledger does not tell it.
	providers map[string]string

	series map[*instrument][]*histogram
	byKey  map[seriesKey]*histogram
	began  time.Time
}

type seriesKey struct {
	instrument *instrument
	labels     labelSet
}

// A labelSet has no name where a place is free.
type labelSet [8]render.Label

type histogram struct {
	labels           []render.Label
	bounds           []float64
	buckets          []uint64
	count            uint64
	sum, least, most float64
}

// Add takes a warm request that ran to its own end, and passes over any other.
func (r *Requests) Add(row *ledger.Row) {
	if row.Cold || !row.TakenUp() {
		return
	}
	if !row.Time.IsZero() && (r.began.IsZero() || row.Time.Before(r.began)) {
		r.began = row.Time
	}
	labels := labelSet{
		{Name: "gen_ai.operation.name", Value: "chat"}, {Name: "gen_ai.provider.name", Value: cmp.Or(r.providers[row.Endpoint], "unknown")},
		{Name: "gen_ai.request.model", Value: safe.Line(row.Model)}, {Name: "gen_ai.response.model", Value: safe.Line(row.ServedModel)},
		{Name: "tag", Value: safe.Line(row.Tag)}, {Name: "probe", Value: safe.Line(row.ProbeKey())}, {Name: "arm", Value: string(row.Arm)},
	}
	if !row.OK {
		labels = labels.and("error.type", errorType(row))
	}
	if row.Total.Known {
		r.histogram(duration, labels).add(row.Total.Value / 1000)
	}
	if row.OK {
		r.addAnswer(row, labels)
	}
}

func (r *Requests) addAnswer(row *ledger.Row, labels labelSet) {
	r.histogram(firstChunk, labels).add(row.TTFT.Value / 1000)
	if len(row.Chunks) > 1 {
		gaps := r.histogram(perChunk, labels)
		for i, arrival := range row.Chunks[1:] {
			gaps.add((arrival - row.Chunks[i]) / 1000)
		}
	}
	if row.InputTokens.Known && !row.TokensEstimated {
		r.histogram(tokenUsage, labels.and("gen_ai.token.type", "input")).add(float64(row.InputTokens.Value))
	}
	if row.OutputTokens.Known && !row.TokensEstimated {
		r.histogram(tokenUsage, labels.and("gen_ai.token.type", "output")).add(float64(row.OutputTokens.Value))
	}
}

func (l labelSet) and(name, value string) labelSet {
	l[len(l)-1] = render.Label{Name: name, Value: value}
	return l
}

func errorType(row *ledger.Row) string {
	if row.Error == ledger.ErrorHTTP || row.RateLimited() && row.Status != 0 {
		return strconv.Itoa(row.Status)
	}
	return cmp.Or(string(row.Error), "_OTHER")
}

func (r *Requests) histogram(of *instrument, labels labelSet) *histogram {
	key := seriesKey{of, labels}
	if h := r.byKey[key]; h != nil {
		return h
	}
	if r.byKey == nil {
		r.byKey, r.series = map[seriesKey]*histogram{}, map[*instrument][]*histogram{}
	}
	h := &histogram{bounds: of.bounds, buckets: make([]uint64, len(of.bounds)+1)}
	h.labels = slices.DeleteFunc(slices.Clone(labels[:]), func(label render.Label) bool { return label.Value == "" })
	r.byKey[key], r.series[of] = h, append(r.series[of], h)
	return h
}

func (h *histogram) add(value float64) {
	if h.count == 0 {
		h.least, h.most = value, value
	}
	bucket, _ := slices.BinarySearch(h.bounds, value) // a bucket holds its upper bound
	h.buckets[bucket]++
	h.count, h.sum, h.least, h.most = h.count+1, h.sum+value, min(h.least, value), max(h.most, value)
}
