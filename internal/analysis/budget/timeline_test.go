package budget

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const hour = 3_600_000

func TestSpansOfARequestWithATTFTOf500(t *testing.T) {
	budget := exampleBudget(t)
	budget.Stages[1].Spans = []string{"retrieval", "shard *"}
	budget.Stages = append(budget.Stages, suite.Stage{Name: "flush", FromEvent: "first_token", ToEvent: "edge.flush"})
	root := span{name: "root", end: 3000}
	for name, test := range map[string]struct {
		spans []span
		want  times
	}{
		"nested and parallel spans count once": {[]span{root,
			{name: "retrieval", parent: "root", start: 10, end: 110},
			{name: "shard 1", parent: "retrieval", start: 20, end: 100},
			{name: "shard 2", parent: "root", start: 20, end: 130},
		}, times{"retrieval": 120, "residual": 380}},
		"a retry adds up": {[]span{root,
			{name: "rerank", parent: "root", start: 10, end: 40},
			{name: "rerank", id: "2", parent: "root", start: 100, end: 150},
		}, times{"rerank": 80, "residual": 420}},
		"parallel stages keep their times and cover the wait once": {[]span{root,
			{name: "retrieval", parent: "root", end: 300},
			{name: "rerank", parent: "root", start: 100, end: 400},
		}, times{"retrieval": 300, "rerank": 300, "residual": 100}},
		"a nested stage's time is its own": {[]span{root,
			{name: "retrieval", parent: "root", end: 400},
			{name: "helper", parent: "retrieval", start: 100, end: 400},
			{name: "rerank", parent: "helper", start: 100, end: 350},
		}, times{"retrieval": 150, "rerank": 250, "residual": 100}},
		"sub-stages count within their stage": {[]span{root,
			{name: "retrieval", parent: "root", end: 100},
			{name: "embedding", parent: "retrieval", end: 30},
			{name: "embedding", id: "2", parent: "root", start: 200, end: 260},
		}, times{"retrieval": 100, "embedding": 30, "residual": 400}},
		"sub-stages stand in for their stage": {[]span{root,
			{name: "embedding", parent: "root", end: 30},
			{name: "search", parent: "root", start: 40, end: 90},
		}, times{"retrieval": 80, "embedding": 30, "search": 50, "residual": 420}},
		"what follows the client's first token is left out": {[]span{root,
			{name: "prefill", parent: "root", start: 200, end: 2900},
			{name: "rerank", parent: "root", start: 600, end: 900},
		}, times{"prefill": 300, "residual": 200}},
		"an event cuts exactly, and not the one of an earlier call": {[]span{root,
			{name: "rewrite", parent: "root", end: 90, events: times{"first_token": 50}},
			{name: "prefill", parent: "root", start: 200, end: 2900, events: times{"first_token": 420}},
			{name: "rerank", parent: "root", start: 430, end: 900},
		}, times{"prefill": 220, "residual": 280}},
		"events bound stages": {[]span{
			{name: "root", end: 3000, events: times{"edge_flush": 480}},
			{name: "llm", parent: "root", start: 100, end: 2900, events: times{"enqueue": 110, "scheduled": 200, "first_token": 450}},
		}, times{"queue": 90, "prefill": 250, "flush": 30, "residual": 130}},
		"a queue between events comes out of the span around it": {[]span{root,
			{name: "prefill", parent: "root", start: 100, end: 450, events: times{"enqueue": 100, "scheduled": 200}},
		}, times{"queue": 100, "prefill": 250, "residual": 150}},
		"a service whose clock is ahead": {[]span{root,
			{name: "retrieval", parent: "root", end: 100},
			{name: "rerank", parent: "root", service: "ranker", start: hour + 100, end: hour + 250},
			{name: "prefill", parent: "root", start: 250, end: 2900},
		}, times{"retrieval": 100, "rerank": 150, "prefill": 250, "residual": 0}},
		"an engine whose clock is behind": {[]span{root,
			{name: "call", parent: "root", kind: "client", start: 200, end: 2900},
			{name: "prefill", parent: "call", service: "engine", start: 205 - hour, end: 2895 - hour},
		}, times{"prefill": 295, "residual": 205}},
		"a reply that sticks out of its call": {[]span{root,
			{name: "retrieval", parent: "root", kind: "client", end: 180},
			{name: "shard 1", parent: "retrieval", service: "index", start: 105, end: 275},
		}, times{"retrieval": 180, "residual": 320}},
		"a first token stamped after it arrived": {[]span{root,
			{name: "prefill", parent: "root", service: "engine", start: 400, end: 2900, events: times{"first_token": 700}},
		}, times{"prefill": 300, "residual": 200}},
		"later work that the request set off": {[]span{root,
			{name: "retrieval", parent: "root", end: 100},
			{name: "rerank", parent: "root", kind: "consumer", service: "judge", start: 9000, end: 9100},
		}, times{"retrieval": 100, "residual": 400}},
		"the root was not exported": {[]span{
			{name: "retrieval", parent: "gone", service: "index", end: 100},
			{name: "prefill", parent: "gone", service: "engine", start: 150, end: 2900},
		}, times{"retrieval": 100, "prefill": 350, "residual": 50}},
		"parents in a circle": {[]span{{name: "rerank", parent: "b", end: 9}, {name: "b", parent: "rerank", end: 9}}, times{}},
	} {
		requests := withTraces(t, budget, traceFile(t, test.spans))
		requests.AddRow(tracedRow(1, 500))
		if diff := cmp.Diff(test.want, medians(evaluate(t, requests))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

// ragTrace has the shape that examples/rag exports.
func ragTrace(retrieval, rerank, outside float64) (spans []span, ttft float64) {
	ranked := 20 + retrieval + 10 + rerank
	call := ranked + outside
	return []span{
		{name: "retrieval", parent: "ask", end: 20 + retrieval},
		{name: "rerank", parent: "ask", start: 20 + retrieval, end: ranked},
		{name: "chat", parent: "ask", start: call, end: call + 900,
			events: times{"enqueue": call, "scheduled": call + 1, "first_token": call + 200}},
		{name: "ask", parent: "tokenlag", end: call + 901},
	}, call + 205
}

func TestEachDelayIsBlamedOnItsOwner(t *testing.T) {
	for want, delays := range map[[2]string][3]float64{
		{"retrieval", "search"}: {1000, 0, 0},
		{"rerank", "relevance"}: {0, 1000, 0},
		{"residual", ""}:        {0, 0, 1000},
	} {
		spans, ttft := ragTrace(delays[0], delays[1], delays[2])
		requests := withTraces(t, exampleBudget(t), traceFile(t, spans))
		requests.AddRow(tracedRow(1, ttft))
		result := evaluate(t, requests)
		if len(result.Overruns) != 1 || [2]string{result.LargestOverrun, result.Overruns[0].Owner} != want || result.Verdict != Missed {
			t.Errorf("want %v, got %s with %+v", want, result.Verdict, result.Overruns)
		}
	}
}

func TestEachRequestCountsOnceWithOrWithoutATrace(t *testing.T) {
	spans, ttft := ragTrace(0, 0, 0)
	requests := withTraces(t, exampleBudget(t), traceFile(t, spans))
	withHeader := tracedRow(1, ttft)
	withHeader.Stages = times{"transit": 4, "rerank": 99}
	rows, err := json.Marshal([]ledger.Row{withHeader, withHeader, tracedRow(2, 5000), {OK: true, TTFT: ledger.Some(5000.0)}})
	if err == nil {
		err = Source{Ledgers: []string{testkit.TempFile(t, "rows.json", rows)}}.readRows(requests, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	result := evaluate(t, requests)
	want := times{"transit": 4, "retrieval": 20, "rerank": 10, "queue": 1, "prefill": 199, "residual": 1}
	diff := cmp.Diff(want, medians(result))
	if diff != "" || result.N != 3 || result.Coverage.WithoutTrace != 2 || result.Verdict != Missed {
		t.Errorf("%s, n %d, coverage %+v\n%s", result.Verdict, result.N, result.Coverage, diff)
	}
}

func TestOnlyARoughCutAndAStraySpanAreRemarkedOn(t *testing.T) {
	budget := exampleBudget(t)
	budget.Stages = append(budget.Stages, suite.Stage{Name: "flush", FromEvent: "first_token", ToEvent: "edge_flush"})
	requests := withTraces(t, budget, traceFile(t,
		// The server stamps its flush after the client already has the token.
		[]span{{name: "root", end: 900}, {name: "chat", parent: "root", end: 900, events: times{"first_token": 499, "edge_flush": 502}}},
		[]span{{name: "root", end: 900}, {name: "prefill", parent: "root", start: 50, end: 900}, {name: "auth", parent: "root", end: 50}},
	))
	requests.AddRow(tracedRow(1, 500))
	requests.AddRow(tracedRow(2, 500))
	if result := evaluate(t, requests); result.Coverage.CutByTTFT != 1 || !cmp.Equal(result.Unclaimed, []string{"auth"}) {
		t.Errorf("%d rough cuts, unclaimed %q", result.Coverage.CutByTTFT, result.Unclaimed)
	}
}

func TestTimeoutIsBlamedOnTheStageThatHung(t *testing.T) {
	spans, _ := ragTrace(60_000, 0, 0)
	requests := withTraces(t, exampleBudget(t), traceFile(t, spans))
	requests.AddRow(ledger.Row{Error: ledger.ErrorTimeout, Total: ledger.Some(30_000.0), TraceID: "1"})
	result := evaluate(t, requests)
	if result.LargestOverrun != "retrieval" || result.Stages[1].Time.P50.Value != 30_000 || result.Residual.N != 0 {
		t.Errorf("attribution = %+v", result.Attribution)
	}
}

func TestTracesAloneGiveTTFTAndLabels(t *testing.T) {
	production := func(region string) []span {
		return []span{
			{name: "wait", service: "browser", end: 500, attributes: map[string]any{"ttft": 0.5}},
			{name: "ask", parent: "wait", start: hour, end: hour + 3000,
				attributes: map[string]any{"cloud.region": region, "tier": region}},
			{name: "rewrite", parent: "ask", start: hour, end: hour + 9, attributes: map[string]any{"gen_ai.usage.input_tokens": 30}},
			{name: "prefill", parent: "ask", start: hour + 100, end: hour + 2900,
				attributes: map[string]any{"gen_ai.usage.input_tokens": 2500}},
		}
	}
	path := traceFile(t, production("east"), production("west"), []span{{name: "health check", end: 1}})
	bySpan, byAttribute := exampleBudget(t), exampleBudget(t)
	bySpan.TTFTSpan = "wait"
	byAttribute.TTFTAttribute, byAttribute.TTFTUnit = "ttft", "s"
	for _, budget := range []suite.Budget{bySpan, byAttribute} {
		budget.Attributes = map[string]string{"plan": "tier"}
		requests := withTraces(t, budget, path)
		requests.addTraces()
		result := evaluate(t, requests)
		var slices []string
		for _, slice := range result.Slices {
			slices = append(slices, slice.Label+"="+slice.Value)
		}
		got := []any{result.N, result.TTFT.P50.Value, medians(result),
			result.Coverage.WithoutTTFT, result.Bands[0].Value, strings.Join(slices, " ")}
		want := []any{2, 500.0, times{"prefill": 400, "residual": 100}, 1, "2001-4000", "region=east region=west plan=east plan=west"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}

	requests := withTraces(t, exampleBudget(t), path)
	requests.addTraces()
	if _, err := requests.Evaluate(); err == nil || !strings.Contains(err.Error(), "set ttft_span or ttft_attribute") {
		t.Errorf("with nothing named: %v", err)
	}
}

func TestRequestSpanStartsTheWaitInALongTrace(t *testing.T) {
	budget := exampleBudget(t)
	budget.RequestSpan = "turn"
	requests := withTraces(t, budget, traceFile(t, []span{
		{name: "session", end: 60_000},
		{name: "rerank", parent: "session", start: 10, end: 90},
		{name: "turn", parent: "session", start: 50_000, end: 53_000},
		{name: "prefill", parent: "turn", start: 50_100, end: 53_000},
	}))
	requests.AddRow(tracedRow(1, 500))
	if diff := cmp.Diff(times{"prefill": 400, "residual": 100}, medians(evaluate(t, requests))); diff != "" {
		t.Error(diff)
	}
}

func TestRealTraces(t *testing.T) {
	for _, test := range []struct {
		file, ttftSpan string
		spans          []string
		want           float64
	}{
		{"openinference-rag.json", "retrieval_chain", []string{"VectorStoreRetriever", "chroma.*"}, 403.8},
		{"tempo-batches-genai.json", "POST /api/a2a/*", []string{"openai.chat"}, 1816.3 + 2703.3},
		{"jaeger-genai.json", "POST /", []string{"openai.chat"}, 1948.053},
	} {
		budget := exampleBudget(t)
		budget.TTFTSpan, budget.Stages = test.ttftSpan, []suite.Stage{{Name: "stage", Spans: test.spans}}
		requests := withTraces(t, budget, testkit.Path(t, "traces/"+test.file))
		requests.addTraces()
		if got := medians(evaluate(t, requests))["stage"]; math.Abs(got-test.want) > 0.1 {
			t.Errorf("%s: %v ms, want %v", test.file, got, test.want)
		}
	}
}

// Whatever a trace holds, no stage is negative, no residual exceeds the wait and the result can be written.
func FuzzAttribute(f *testing.F) {
	budget := exampleBudget(f)
	spans, ttft := ragTrace(5, 5, 5)
	spans[1].service = "ranker"
	seed, err := os.ReadFile(traceFile(f, spans))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(seed), uint32(ttft))
	f.Fuzz(func(t *testing.T, text string, ttft uint32) {
		set := trace.NewSet(nil)
		if set.Read("f", strings.NewReader(text), func(string) {}) != nil {
			return
		}
		requests := NewRequests(budget, set)
		requests.AddRow(tracedRow(1, float64(ttft)))
		result := evaluate(t, requests)
		for name, ms := range medians(result) {
			if ms < 0 || name == "residual" && ms > float64(ttft) {
				t.Errorf("%s = %v of %d", name, ms, ttft)
			}
		}
		if _, err := json.Marshal(result); err != nil {
			t.Error(err)
		}
	})
}
