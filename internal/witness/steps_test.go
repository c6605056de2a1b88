package witness

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestTheUpstreamShowsStepsThatTheStreamDoesNot(t *testing.T) {
	row := ledger.Row{OK: true, Time: time.Unix(1e9, 0), Chunks: []float64{101, 111, 701, 711, 721}}
	row.Derive()
	call := func(start, first, end time.Duration, results int, tool string) upstream.Call {
		at := func(ms time.Duration) time.Time { return row.Time.Add(ms * time.Millisecond) }
		return upstream.Call{Start: at(start), First: at(first), End: at(end), ToolResults: results, CalledTool: tool}
	}
	title, ofTheTool := call(1, 50, 50, 0, ""), call(130, 400, 400, 0, "")
	tellSteps(&row, []upstream.Call{title, call(2, 100, 120, 0, "getOrder"), ofTheTool, call(600, 700, 720, 1, "")})

	got, err := json.Marshal([]any{row.Steps, row.GapMean, row.GapMax})
	testkit.Must(t, err)
	const want = `[[{"start_ms":2,"chunks":2,"tools":[{"name":"getOrder","ms":480}]},{"start_ms":600,"chunks":3}],10,590]`
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
