package view

import (
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
)

// loadRows makes ten seconds of one step, with a target of 200 ms, and lets change alter each row.
func loadRows(step int, sweep string, rate int, ttft float64, change func(*ledger.Row)) []ledger.Row {
	var rows []ledger.Row
	for i := range 10 * rate {
		row := ledger.Row{
			Round: "r", Tag: "local", Probe: "chat", Run: 1000*step + i, OK: true, Model: "asked", ServedModel: "served",
			TTFT: ledger.Some(ttft), GapMean: ledger.Some(20.0), InputTokens: ledger.Some(100 + i%2*3000), Labels: map[string]string{"top_k": "8"},
			Load: &ledger.Load{
				Step: step, Sweep: sweep, Rate: float64(rate), Arrivals: "constant", Duration: 10_000, Planned: 10 * rate, Due: float64(1000 * i / rate),
				LoadTargets: gate.LoadTargets{TTFT: 200, Gap: 50, Percentile: 95, Headroom: 0.2},
			},
		}
		if change != nil {
			change(&row)
		}
		rows = append(rows, row)
	}
	return rows
}

func loadDocument(steps ...[]ledger.Row) render.Document {
	var collector loadtest.Collector
	for _, row := range slices.Concat(steps...) {
		collector.Add(&row)
	}
	return Load(collector.Results()[0]).Document()
}

func TestLoadSaysWhatHappened(t *testing.T) {
	const search = ledger.SweepSearch
	plain := func(change func(*ledger.Row)) render.Document { return loadDocument(loadRows(1, "", 10, 100, change)) }
	met, missed := loadRows(1, search, 5, 100, nil), loadRows(2, search, 10, 900, nil)
	for name, test := range map[string]struct {
		document render.Document
		tone     render.Tone
		holds    []string
	}{
		"met": {plain(nil), render.Good, []string{"At 10/s, goodput is 10/s and p95 TTFT is 100 ms, within the 200 ms target.",
			"`asked`, answered by `served`", "`top_k=8`", "TTFT within 200 ms and a mean chunk gap within 50.0 ms", "2001-4000"}},
		"no target": {plain(func(r *ledger.Row) { r.Load.LoadTargets = gate.LoadTargets{} }), render.Neutral, []string{"however slow"}},
		"slow gaps": {plain(func(r *ledger.Row) { r.GapMean.Value = 80 }), render.Warning, []string{"goodput is 0/s", "only 0% of requests also met the gap target"}},
		"429s": {plain(func(r *ledger.Row) { r.OK, r.Error = r.Run%2 == 0, ledger.ErrorRateLimited }), render.Bad,
			[]string{"goodput is 5/s", "with 50 requests failed", "your quota"}},
		"the recommended rate missed": {loadDocument(met, missed, loadRows(3, ledger.SweepConfirm, 4, 900, nil)), render.Warning,
			[]string{"Capacity is not steady", "but 4/s missed it"}},
		"all failed":    {plain(func(r *ledger.Row) { r.OK = false }), render.Bad, []string{"No request was answered"}},
		"late":          {plain(func(r *ledger.Row) { r.Load.Lag = 90 }), render.Warning, []string{"The sending machine, not the server", "90.0 ms late"}},
		"queue":         {plain(func(r *ledger.Row) { r.TTFT.Value += r.Load.Due }), render.Bad, []string{"over the 200 ms target", "growing queue"}},
		"shard missing": {plain(func(r *ledger.Row) { r.Load.Shard, r.Load.Shards = 1, 2 }), render.Warning, []string{"Partial result (shard 2/2 is missing)"}},
		"crossed":       {loadDocument(met, missed), render.Good, []string{"Capacity is 5/s with p95 TTFT within 200 ms. Plan for 4/s", "rests on 50 requests"}},
		"never crossed": {loadDocument(met), render.Warning, []string{"Capacity is at least 5/s"}},
		"never met":     {loadDocument(missed), render.Bad, []string{"not even the lowest tried, 10/s"}},
	} {
		var text strings.Builder
		if err := render.WriteText(&text, test.document, render.TextStyle{}); err != nil {
			t.Fatal(err)
		}
		flowing := strings.Join(strings.Fields(text.String()), " ")
		for _, want := range test.holds {
			if !strings.Contains(strings.ReplaceAll(flowing, "`", ""), strings.ReplaceAll(want, "`", "")) {
				t.Errorf("%s: no %q in\n%s", name, want, &text)
			}
		}
		if test.document.Tone != test.tone {
			t.Errorf("%s: the tone is %v, want %v", name, test.document.Tone, test.tone)
		}
	}
}

func TestASweepIsPlottedByRateAndByPromptSize(t *testing.T) {
	var page strings.Builder
	if err := render.WriteHTML(&page, loadDocument(loadRows(1, ledger.SweepSearch, 5, 100, nil), loadRows(2, ledger.SweepSearch, 10, 900, nil))); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"TTFT against the offered rate", "Goodput against the offered rate", "TTFT against the size of the prompt", "capacity 5/s"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
