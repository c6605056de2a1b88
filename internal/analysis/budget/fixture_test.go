package budget

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

type times = map[string]float64

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func exampleBudget(t testing.TB) suite.Budget {
	t.Helper()
	example, err := suite.Read("../../../examples/budget.toml")
	if err != nil {
		t.Fatal(err)
	}
	return *example.Budget
}

// usual is a request of 700 ms with every stage inside its allowance and a residual of 20 ms.
func usual() ledger.Row {
	return ledger.Row{OK: true, Time: noon, TTFT: ledger.Some(700.0), Stages: times{
		"transit": 60, "retrieval": 100, "rerank": 80, "prompt_assembly": 40, "queue": 100, "prefill": 300,
	}}
}

// slowed is usual with a delay in one stage, or outside them all for the name "".
func slowed(stage string, delay float64) ledger.Row {
	row := usual()
	row.TTFT.Value += delay
	if stage != "" {
		row.Stages[stage] += delay
	}
	return row
}

func repeat(n int, row ledger.Row) []ledger.Row {
	rows := make([]ledger.Row, n)
	for i := range rows {
		rows[i] = row
	}
	return rows
}

func collect(budget suite.Budget, groups ...[]ledger.Row) *Requests {
	requests := NewRequests(budget, nil)
	for _, rows := range groups {
		for _, row := range rows {
			requests.AddRow(row)
		}
	}
	return requests
}

func evaluate(t testing.TB, requests *Requests) Result {
	t.Helper()
	result, err := requests.Evaluate()
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// medians returns the time of each stage and sub-stage that was measured, and the residual.
func medians(result Result) times {
	got := times{}
	keep := func(name string, spread Spread) {
		if spread.N > 0 {
			got[name] = spread.P50.Value
		}
	}
	for _, stage := range result.Stages {
		keep(stage.Name, stage.Time)
		for _, sub := range stage.Substages {
			keep(sub.Name, sub.Time)
		}
	}
	keep("residual", result.Residual)
	return got
}

// A span is written in milliseconds. Its name is its ID unless it has one.
type span struct {
	name, parent string
	start, end   float64
	id, service  string
	kind         string
	events       times
	attributes   map[string]any
}

// traceFile writes one trace, numbered from 1, for each list of spans. Its clock is a year from the rows'.
func traceFile(t testing.TB, traces ...[]span) string {
	t.Helper()
	at := func(ms float64) int64 { return noon.AddDate(1, 0, 0).UnixNano() + int64(ms*1e6) }
	var all []any
	for i, spans := range traces {
		for _, s := range spans {
			var events []any
			for name, ms := range s.events {
				events = append(events, map[string]any{"name": name, "timeUnixNano": at(ms)})
			}
			all = append(all, map[string]any{
				"traceId": fmt.Sprint(i + 1), "spanId": s.name + s.id, "parentSpanId": s.parent, "name": s.name, "kind": s.kind,
				"startTimeUnixNano": at(s.start), "endTimeUnixNano": at(s.end), "events": events, "attributes": s.attributes,
				"resource": map[string]any{"attributes": map[string]string{"service.name": s.service}},
			})
		}
	}
	data, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "traces.json")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func withTraces(t testing.TB, budget suite.Budget, path string) *Requests {
	t.Helper()
	set := trace.NewSet(usedAttributes(budget))
	if err := set.ReadFiles([]string{path}, func(warning string) { t.Error(warning) }); err != nil {
		t.Fatal(err)
	}
	return NewRequests(budget, set)
}

func tracedRow(trace int, ttft float64) ledger.Row {
	return ledger.Row{OK: true, Time: noon, TTFT: ledger.Some(ttft), TraceID: fmt.Sprint(trace)}
}
