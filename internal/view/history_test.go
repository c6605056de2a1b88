package view

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

func historyOf(nights fakeround.Nights) History {
	var log history.Log
	for _, row := range nights.Rows() {
		log.AddRow(&row)
	}
	return History{Result: log.Analyse(gate.DefaultOptions())}
}

func written(t *testing.T, result render.Result, format string) string {
	t.Helper()
	formats := render.FormatsOf(result)
	var out strings.Builder
	testkit.Must(t, formats[slices.IndexFunc(formats, func(f render.Format) bool { return f.Name == format })].
		Write(&out, render.Output{Result: result, Style: render.TextStyle{Unfold: true}}))
	return out.String()
}

func TestHistorySentences(t *testing.T) {
	for name, c := range map[string]struct {
		nights fakeround.Nights
		tone   render.Tone
		want   []string
	}{
		"steady": {fakeround.Nights{}, render.Good, []string{"No lasting change shows in 30 rounds of `chat`."}},
		"too few": {fakeround.Nights{Count: 4}, render.Neutral,
			[]string{"It takes 6 rounds to date a step, and the history has 4 so far."}},
		"a step": {fakeround.Nights{Script: func(night int, r *fakeround.Round) {
			r.TTFT, r.Like.Labels = 200+float64(night/17*100), map[string]string{"commit": fmt.Sprint("c", night)}
		}}, render.Bad, []string{"The time to first token of `chat` has been 51% higher since 17 November.",
			"commit `c17`, and the one before it at `c16`"}},
		"mended": {fakeround.Nights{Script: func(night int, r *fakeround.Round) { r.Gap += float64(night / 11 % 2 * 20) }},
			render.Good, []string{"No slowdown remains", "rose by", "on 11 November", "lower since 22 November"}},
		"last year": {fakeround.Nights{Count: 70, Script: func(night int, r *fakeround.Round) { r.TTFT += float64(night / 40 * 100) }},
			render.Bad, []string{"since 10 December 2026."}},
		"after a pause": {fakeround.Nights{Script: func(night int, r *fakeround.Round) {
			r.TTFT, r.Like.Time = 200+float64(night/17*100), r.Like.Time.AddDate(0, 0, night/17*10)
		}}, render.Bad, []string{"since 27 November.", "It may have begun sooner, as there is no round after 16 November"}},
		"last night": {fakeround.Nights{Script: func(night int, r *fakeround.Round) { r.TTFT += float64(night / 30 * 300) }},
			render.Warning, []string{"in the latest round, on 30 November, where 201 ms is usual."}},
		"a probe that was given up": {fakeround.Nights{Probes: []string{"chat", "old"}, Script: func(night int, r *fakeround.Round) {
			if r.Probes[0] == "old" {
				r.TTFT, r.Like.Time = 200+float64(night/17*100), r.Like.Time.AddDate(0, -2, 0)
			}
		}}, render.Good, []string{"No slowdown remains", "of `old` rose by", "no round since 30 Sep 2026"}},
		"a creep": {fakeround.Nights{Script: func(night int, r *fakeround.Round) { r.TTFT += float64(4 * night) }},
			render.Bad, []string{"It came gradually"}},
		"another model": {fakeround.Nights{Script: func(night int, r *fakeround.Round) { r.Like.ServedModel = fmt.Sprint("m-", night/20) }},
			render.Warning, []string{"`chat` has been answered by `m-1` since 20 November.", "Before, it was `m-0`."}},
	} {
		t.Run(name, func(t *testing.T) {
			h := historyOf(c.nights)
			testkit.WantIn(t, written(t, h, "text"), c.want...)
			if h.Document().Tone != c.tone {
				t.Errorf("the tone is %v, want %v", h.Document().Tone, c.tone)
			}
		})
	}
}

// eventful has a step in chat, and a probe and a model with markup for a name.
var eventful = fakeround.Nights{Drift: 0.02, Probes: eventfulProbes, Script: func(night int, r *fakeround.Round) {
	if r.Probes[0] == "chat" && night >= 17 {
		r.TTFT *= 1.3
	}
	if r.Probes[0] == markupName && night >= 22 {
		r.Like.ServedModel, r.Like.Labels = markupName, map[string]string{"commit": "<b>"}
	}
}}

func TestHistoryForPrograms(t *testing.T) {
	h := historyOf(eventful)
	var decoded struct {
		V      int
		Series []struct {
			Tag, Probe string
			Rounds     []any
			Changes    []struct {
				Round, Time, Metric string
				Ratio               float64
			}
		}
	}
	testkit.Must(t, json.Unmarshal([]byte(written(t, h, "json")), &decoded))
	chat := decoded.Series[3]
	got := fmt.Sprintf("%d %s %s %d %d", decoded.V, chat.Tag, chat.Probe, len(chat.Rounds), len(chat.Changes))
	if got != "1 local chat 30 1" {
		t.Fatal(got)
	}
	if c := chat.Changes[0]; fmt.Sprintf("%s %s %s %.1f", c.Round, c.Time, c.Metric, c.Ratio) != "night-17 2026-11-17T03:23:00Z ttft 1.3" {
		t.Errorf("the change is %+v", c)
	}

	lines, err := csv.NewReader(strings.NewReader(written(t, h, "csv"))).ReadAll()
	testkit.Must(t, err)
	var changed []string
	for _, line := range lines[1:] {
		if changes := line[slices.Index(lines[0], "changes")]; changes != "" {
			changed = append(changed, line[3]+" "+changes)
		}
	}
	diff := cmp.Diff([]string{"night-22 model", "night-17 ttft"}, changed)
	if diff != "" || len(lines) != 1+4*30 || lines[31][2] != "'=cmd" {
		t.Errorf("%d lines, the 32nd %q\n%s", len(lines), lines[31], diff)
	}
	testkit.WantNotIn(t, written(t, h, "html"), "<img", "commit <code><b>")
}

func TestAPictureMarksStepsModelsAndPauses(t *testing.T) {
	line := historyOf(fakeround.Nights{Script: func(night int, r *fakeround.Round) {
		r.TTFT, r.Like.ModelDigest = 200+float64(night/17*100), fmt.Sprint("sha256:0", night/20)
		r.Like.Time = r.Like.Time.AddDate(0, 0, night/25*6)
	}}).courses()[0].timeline()
	trend := line.trend(metric.Of(metric.TTFT))
	for i := range trend.Levels {
		trend.Levels[i].Value = 0
	}
	want := chart.Trend{
		Levels: []chart.Stretch{{To: 15}, {From: 16, To: 35, Label: "+51%", Ink: chart.Alert}},
		Marks:  []chart.Mark{{Value: 18.5, Label: "model changed to model-a@01"}},
		Blanks: []chart.Stretch{{From: 24, To: 29, Label: "no round for 6 days"}},
	}
	if diff := cmp.Diff(want, chart.Trend{Levels: trend.Levels, Marks: trend.Marks, Blanks: trend.Blanks}); diff != "" {
		t.Error(diff)
	}
}

func TestOneEventIsToldOnce(t *testing.T) {
	text := written(t, historyOf(fakeround.Nights{Probes: []string{"a", "b", "c"}, Script: func(night int, r *fakeround.Round) {
		r.TTFT += float64(night / 17 * 100)
	}}), "text")
	testkit.WantIn(t, text, "The same happened in `b` (+")
	if told := strings.Count(text, "17 November"); told != 1 {
		t.Errorf("it is told %d times:\n%s", told, text)
	}
}

func TestThePageDrawsTheTailMarksVersionsAndLinksCommits(t *testing.T) {
	h := historyOf(fakeround.Nights{Script: func(night int, r *fakeround.Round) {
		r.TTFT += float64(night / 17 * 100)
		r.Like.Versions = map[string]string{"vllm": fmt.Sprint("0.", night/20), "commit": fmt.Sprintf("abcdef%02d12345678", night)}
		if night == 30 {
			r.Like.Versions["commit"] = "../../elsewhere"
		}
	}})
	testkit.WantNotIn(t, written(t, h, "html"), "<a ")
	h.Repository = "https://example.com/team/app"
	page := written(t, h, "html")
	testkit.WantIn(t, page, `<path class="tail"`, "20 Nov: vllm 0.0 → 0.1",
		`commit <a href="https://example.com/team/app/commit/abcdef1712345678" rel="noreferrer"><code>abcdef171234</code></a>`)
	testkit.WantNotIn(t, page, "/commit/..")
}

var eventfulProbes = []string{"calm", markupName, "chat", "=cmd"}
