package view

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const markupName = `<img src=x onerror="alert(1)"></script>`

// drawnRound returns a cold and 20 warm calls of 30 chunks, on the given day.
func drawnRound(probe, model string, day int, ttft float64) []ledger.Row {
	random := rand.New(rand.NewPCG(uint64(day), 1))
	rows := make([]ledger.Row, 21)
	for run := range rows {
		chunks := []float64{ttft * (0.9 + 0.2*random.Float64())}
		for range 29 {
			chunks = append(chunks, chunks[len(chunks)-1]+20+10*random.Float64())
		}
		rows[run] = ledger.Row{
			Round: fmt.Sprint(day), Time: time.Date(2026, 3, day, 0, 0, run, 0, time.UTC), Tag: "local", Probe: probe,
			Run: run, Cold: run == 0, OK: true, ServedModel: model, Chunks: chunks, Total: ledger.Some(chunks[29] + 1),
			Stages: map[string]float64{ledger.StageQueue: ttft / 4, ledger.StagePrefill: ttft / 2},
		}
		rows[run].Derive()
	}
	return rows
}

// drawnCheck checks probes against six rounds, halfway through which the model
// changed to one with markup for a name. The last probe is twice as slow.
func drawnCheck(names ...string) render.Document {
	var probes []gate.Probe
	var rows []ledger.Row
	for i, name := range names {
		probe := gate.Probe{Name: name, Key: name}
		for day, model := range []string{"m-1", "m-1", "m-1", markupName, markupName, markupName} {
			probe.Baseline = append(probe.Baseline, ledger.Rounds(drawnRound(name, model, day+1, 200))[0].Gate(name, ledger.ArmHead))
		}
		current := drawnRound(name, markupName, 7, float64(200+200*((i+1)/len(names))))
		probe.Current = ledger.Rounds(current)[0].Gate(name, ledger.ArmHead)
		probes, rows = append(probes, probe), append(rows, current...)
	}
	wide := render.Table{Header: strings.Fields(strings.Repeat("column ", 12))}
	wide.AddRow(strings.Fields(strings.Repeat("1,234.5ms ", 12))...)
	document := render.Document{Tone: render.Bad, Headline: safe.Code(markupName) + " got slower.", Blocks: []render.Block{wide}}
	document.Add(CheckFigures(check.Outcome{Report: gate.Compare(probes, gate.DefaultOptions()), Round: ledger.Round{Rows: rows}}, setting.Terminal)...)
	return document
}

func TestAPageOfManyProbesDrawsTheGravestAndStaysSmall(t *testing.T) {
	names := make([]string, 2*MaxPanels)
	for i := range names {
		names[i] = fmt.Sprint("probe-", i)
	}
	page := renderHTML(t, drawnCheck(names...))
	if got := strings.Count(page, "<section"); got != MaxPanels {
		t.Errorf("%d panels, want %d", got, MaxPanels)
	}
	if _, first, _ := strings.Cut(page, "<section "); !strings.HasPrefix(first, `data-tone="bad"><h3><code>probe-47<`) {
		t.Errorf("the regression does not come first: %.60s", first)
	}
	if len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestPhasesAddUpToTheWait(t *testing.T) {
	connected := ledger.Row{TTFT: ledger.Some(100.0), DNS: ledger.Some(5.0), Connect: ledger.Some(10.0), TLS: ledger.Some(15.0), FirstByte: ledger.Some(70.0)}
	for _, test := range []struct {
		stages map[string]float64
		want   string
	}{
		{nil, "until the first byte 40, first byte to first token 30"},
		{map[string]float64{"prefill": 30, "queue": 10, "retrieval": 20, "generation": 900}, "retrieval 20, queue 10, prefill 30, waiting 10"},
		{map[string]float64{"prefill": 30, "app-total": 1000}, "prefill 30, waiting 40"},
		{map[string]float64{"prefill": 50, "load": 10, "queue": 15}, "load 10, prefill 50, waiting 10"},
		{map[string]float64{"prefill": 90}, "until the first byte 40, first byte to first token 30"},
	} {
		connected.Stages = test.stages
		var phases []string
		for _, segment := range waitPhases(&connected) {
			phases = append(phases, fmt.Sprint(segment.Name, " ", segment.Value))
		}
		if got, want := strings.Join(phases, ", "), "DNS 5, TCP 10, TLS 15, "+test.want; got != want {
			t.Errorf("stages %v give %s, want %s", test.stages, got, want)
		}
	}
}

func TestTheReplayShowsNoTextWhileTheModelReasons(t *testing.T) {
	row := ledger.Row{OK: true, Chunks: []float64{600, 800, 1000, 1500}, FirstText: ledger.Some(1000.0), Total: ledger.Some(1520.0)}
	row.Derive()
	want := render.Replay{Steps: "1000 1500", EndMillis: "1520", FirstText: "1,000 ms", End: "1,520 ms"}
	if diff := cmp.Diff(want, newReplay(medianCall{row: &row})); diff != "" {
		t.Error(diff)
	}
}

func TestACaptionDoesNotDenyAChangeThatThePictureShows(t *testing.T) {
	for want, interval := range map[string][2]float64{
		": +90%, within what the gate allows": {1.1, 3.4},
		": no clear change":                   {0.9, 4},
	} {
		if got := captionOfChange(gate.MetricResult{Status: gate.Same, Ratio: 1.9, CI: interval}); got != want {
			t.Errorf("interval %v: got %q, want %q", interval, got, want)
		}
	}
}

func TestARegressionShowsWhatFailedAndFoldsTheRest(t *testing.T) {
	_, panel, _ := strings.Cut(renderHTML(t, drawnCheck("steady", "slowed")), "<section ")
	open, _, _ := strings.Cut(panel, "<details>")
	label := "<figcaption>" + metric.Of(metric.TTFT).Label
	if strings.Count(open, "<figure>") != 2 || strings.Count(open, label) != 2 || !strings.Contains(open, "<code>slowed</code>") {
		t.Errorf("%d figures are open, %d of them of the wait", strings.Count(open, "<figure>"), strings.Count(open, label))
	}
}

func TestCurvesThatLieApartSayWhyTheyPass(t *testing.T) {
	side := func(values ...float64) shapes { return shapes{values: map[metric.Key][]float64{metric.Gap: values}} }
	for want, result := range map[string]gate.MetricResult{
		"by chance": {CI: [2]float64{0.9, 4}},
		"`floor`":   {CI: [2]float64{1.8, 2.2}},
		"follows":   {CI: [2]float64{1.8, 2.2}, Repeats: metric.TTFT},
		"chunks":    {CI: [2]float64{1.8, 2.2}, Adjusted: &gate.Adjusted{Ratio: 1, CI: [2]float64{0.9, 1.1}}},
	} {
		result.Status, result.Ratio = gate.Same, 2
		results := map[metric.Key]gate.MetricResult{metric.Gap: result}
		apart := distributions(results, side(1, 1.1, 1.2), side(2, 2.2, 2.4)).figures[0]
		alike := distributions(results, side(1, 2, 3), side(1, 2.2, 3)).figures[0]
		if !strings.Contains(apart.Note, want) || strings.Contains(apart.Caption, "no clear change") || alike.Note != "" {
			t.Errorf("want %q under %q, and got %q; curves that overlap have %q", want, apart.Caption, apart.Note, alike.Note)
		}
	}
}

func TestAWaitWithoutPhasesSaysSoOnlyBesideOneWithThem(t *testing.T) {
	plain := waitPhases(&ledger.Row{TTFT: ledger.Some(30.0)})
	split := waitPhases(&ledger.Row{TTFT: ledger.Some(60.0), Stages: map[string]float64{ledger.StagePrefill: 50}})
	for want, now := range map[string][]chart.Segment{"baseline (phases unknown)": split, "baseline": plain} {
		calls := []chart.Call{{Label: "baseline", Wait: plain}, {Label: "now", Wait: now}}
		if markUnsplit(calls); calls[0].Label != want || calls[1].Label != "now" {
			t.Errorf("got labels %q and %q, want %q and \"now\"", calls[0].Label, calls[1].Label, want)
		}
	}
}

func renderHTML(t *testing.T, document render.Document) string {
	t.Helper()
	var page strings.Builder
	if err := render.WriteHTML(&page, document); err != nil {
		t.Fatal(err)
	}
	return page.String()
}
