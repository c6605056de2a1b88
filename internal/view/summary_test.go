package view

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestCSVKeepsTextFromRunningAsAFormula(t *testing.T) {
	for tag, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-2": "'-2", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "a;=1": "a;'=1",
		"eu-west": "eu-west", "a,\"b\"\nc": `a,"b" c`,
	} {
		var out strings.Builder
		rows := []ledger.Row{{Tag: tag, Probe: "p", OK: true, TTFT: ledger.Some(1234.5)}}
		report := Report{Summary{Summary: summary.Summary{Groups: summary.Of(rows)}}}
		formats := render.FormatsOf(report)
		at := slices.IndexFunc(formats, func(f render.Format) bool { return f.Name == "csv" })
		testkit.Must(t, formats[at].Write(&out, render.Output{Result: report}))
		lines, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		cell := func(name string) string { return lines[1][slices.Index(lines[0], name)] }
		if cell("tag") != want || cell("ttft_ms_p95") != "1234.5" || cell("gap_ms_p50") != "" {
			t.Errorf("tag %q gives %q, want it as %q", tag, lines[1], want)
		}
	}
}

func TestAPageOfSeveralHundredProbesHasEveryTableAndStaysSmall(t *testing.T) {
	const probes = 300
	var rows []ledger.Row
	for i := range probes {
		rows = append(rows, drawnRound(fmt.Sprint("probe-", i), markupName, 1, 200)...)
	}
	result, err := SumUp(ledger.Round{Rows: rows})
	testkit.Must(t, err)
	page := renderHTML(t, result.Page())
	if tables, pictured := strings.Count(page, "first token (TTFT)"), strings.Count(page, "<section"); tables != probes || pictured != MaxPanels {
		t.Errorf("%d tables and %d panels, want %d and %d", tables, pictured, probes, MaxPanels)
	}
	if len(page) > 3<<19 || strings.Contains(page, "<img") {
		t.Errorf("the page has %d bytes, or a model's name became markup", len(page))
	}
}

func TestTheFirstTextIsShownWhereItComesLater(t *testing.T) {
	for firstText, shown := range map[float64]bool{200: false, 9000: true} {
		result, err := SumUp(ledger.Round{Rows: []ledger.Row{{Tag: "t", Probe: "p", Run: 1, OK: true, TTFT: ledger.Some(200.0), FirstText: ledger.Some(firstText)}}})
		testkit.Must(t, err)
		if text := render.Markdown(result.Document(), 0); strings.Contains(text, "first visible text") != shown {
			t.Errorf("with the first text at %v ms:\n%s", firstText, text)
		}
	}
}
