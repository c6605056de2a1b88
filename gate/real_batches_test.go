// These replays share nothing between goroutines, and the race detector makes them slow.
//go:build !race

package gate_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// realStreams returns, for each endpoint, when the chunks of each of its answers arrived.
func realStreams(t *testing.T) map[string][][]float64 {
	t.Helper()
	streams := map[string][][]float64{}
	for line := range strings.Lines(testkit.ReadFile(t, testkit.Path(t, "latency/latencylab.jsonl"))) {
		var row struct {
			Series string
			OK     bool
			TTFT   float64   `json:"ttft_ms"`
			Total  float64   `json:"total_ms"`
			Gaps   []float64 `json:"gaps_ms"`
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &row))
		// Some gaps lie before the first text, so the arrivals are counted back from the end.
		arrivals := []float64{row.Total}
		for _, gap := range slices.Backward(row.Gaps) {
			earlier := arrivals[len(arrivals)-1] - gap
			if earlier <= row.TTFT {
				break
			}
			arrivals = append(arrivals, earlier)
		}
		arrivals = append(arrivals, row.TTFT)
		slices.Reverse(arrivals)
		if row.OK {
			streams[row.Series] = append(streams[row.Series], arrivals)
		}
	}
	return streams
}

func roundOfStreams(streams [][]float64) (round gate.Round) {
	for i, arrivals := range streams {
		row := ledger.Row{Run: i + 1, OK: true, Chunks: arrivals, Total: ledger.Some(arrivals[len(arrivals)-1])}
		row.Derive()
		round.Samples = append(round.Samples, row.Sample())
	}
	return round
}

// evenly spreads the same chunks over the same time.
func evenly(streams [][]float64) (even [][]float64) {
	for _, arrivals := range streams {
		times := make([]float64, len(arrivals))
		for i := range times {
			times[i] = arrivals[0] + (arrivals[len(arrivals)-1]-arrivals[0])*float64(i)/float64(len(arrivals)-1)
		}
		even = append(even, times)
	}
	return even
}

func TestRealStreamsRaiseFewFalseAlarms(t *testing.T) {
	t.Parallel()
	streams, random := realStreams(t), rand.New(rand.NewPCG(7, 7))
	checks, alarms := 0, 0
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		answers := streams[name]
		for range 40 {
			random.Shuffle(len(answers), func(i, j int) { answers[i], answers[j] = answers[j], answers[i] })
			before, now := roundOfStreams(answers[:len(answers)/2]), roundOfStreams(answers[len(answers)/2:])
			checks++
			if verdict(gate.Probe{Baseline: []gate.Round{before}, Current: now}) != gate.Pass {
				alarms++
			}
		}
	}
	t.Logf("%d of %d checks of one random half against the other fail", alarms, checks)
	if alarms > checks/100 {
		t.Error("want at most 1%")
	}
}

func TestTheSameTokensInAzuresRealBatches(t *testing.T) {
	t.Parallel()
	streams := realStreams(t)
	batched := func(name string) gate.Probe {
		answers := streams["latencylab/"+name]
		return gate.Probe{Baseline: []gate.Round{roundOfStreams(evenly(answers))}, Current: roundOfStreams(answers)}
	}
	if got := expect(t, batched("azure_gpt-3.5-turbo-0613"), gate.Pass, "").Metrics[metric.Stall]; got.Current < 500 {
		t.Errorf("the pauses of 0.6 s are shown as %v ms", got.Current)
	}
	// This one is silent for over 8 s between its batches.
	expect(t, batched("azure_gpt-4-1106-preview"), gate.Regression, gate.ReasonStall)

	fromOpenAI := batched("azure_gpt-3.5-turbo-0613")
	fromOpenAI.Baseline = []gate.Round{roundOfStreams(streams["latencylab/openai_gpt-3.5-turbo-0613"])}
	if got := gate.Compare([]gate.Probe{fromOpenAI}, gate.DefaultOptions()).Probes[0].Metrics[metric.Stall]; got.Status != gate.Same {
		t.Errorf("against the same model at OpenAI, the pauses are %+v", got)
	}
}
