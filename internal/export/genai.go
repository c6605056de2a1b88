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

const inference = "gen_ai.client.inference."

var (
	secondBounds = []float64{0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92}
	tokenBounds  = []float64{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576, 4194304, 16777216, 67108864}

	duration     = &instrument{inference + "duration", "s", "The time for a whole request.", secondBounds}
	firstChunk   = &instrument{inference + "time_to_first_chunk", "s", "The wait for the first chunk with content.", secondBounds}
	perChunk     = &instrument{inference + "time_per_output_chunk", "s", "The time from one chunk to the next.", secondBounds}
	inputTokens  = &instrument{inference + "operation.input_tokens", "{token}", "The tokens of a prompt.", tokenBounds}
	outputTokens = &instrument{inference + "operation.output_tokens", "{token}", "The tokens of an answer.", tokenBounds}

	instruments = []*instrument{duration, firstChunk, perChunk, inputTokens, outputTokens}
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
		{Name: "gen_ai.operation.name", Value: "chat"},
		{Name: "gen_ai.provider.name", Value: cmp.Or(r.providers[row.Endpoint], "unknown")},
		{Name: "gen_ai.request.model", Value: safe.Line(row.Model)}, {Name: "gen_ai.response.model", Value: safe.Line(row.ServedModel)},
		{Name: "tag", Value: safe.Line(row.Tag)}, {Name: "probe", Value: safe.Line(row.ProbeKey())}, {Name: "arm", Value: string(row.Arm)},
	}
	if !row.OK {
		labels[len(labels)-1] = render.Label{Name: "error.type", Value: errorType(row)}
	}
	if row.Total.Known {
		r.histogram(duration, labels).add(row.Total.Value / 1000)
	}
	if row.OK {
		r.addAnswer(row, labels)
	}
	r.addTokens(inputTokens, row, labels, row.InputTokens.Value, row.InputTokens.Known)
	r.addTokens(outputTokens, row, labels, row.OutputTokens.Value, row.OutputTokens.Known)
}

func (r *Requests) addAnswer(row *ledger.Row, labels labelSet) {
	r.histogram(firstChunk, labels).add(row.TTFT.Value / 1000)
	if len(row.Chunks) > 1 {
		gaps := r.histogram(perChunk, labels)
		for i, arrival := range row.Chunks[1:] {
			gaps.add((arrival - row.Chunks[i]) / 1000)
		}
	}
}

// addTokens counts a failure without usage as 0, as the conventions ask. An estimate is no usage.
func (r *Requests) addTokens(of *instrument, row *ledger.Row, labels labelSet, tokens int, known bool) {
	switch {
	case known && !row.TokensEstimated:
		r.histogram(of, labels).add(float64(tokens))
	case !row.OK:
		r.histogram(of, labels).add(0)
	}
}

func errorType(row *ledger.Row) string {
	if row.Error == ledger.ErrorHTTP || row.TurnedAway() && row.Status != 0 {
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
	r.byKey[key] = h
	r.series[of] = append(r.series[of], h)
	return h
}

func (h *histogram) add(value float64) {
	if h.count == 0 {
		h.least, h.most = value, value
	}
	bucket, _ := slices.BinarySearch(h.bounds, value) // a bucket holds its upper bound
	h.buckets[bucket]++
	h.count++
	h.sum += value
	h.least, h.most = min(h.least, value), max(h.most, value)
}
