package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

var defaults = gate.DefaultOptions()

func logOf(rows []ledger.Row) *Log {
	log := new(Log)
	for i := range rows {
		log.AddRow(&rows[i])
	}
	return log
}

func seriesOf(rows []ledger.Row) Series { return logOf(rows).Analyse(defaults).Series[0] }

// story is a series' changes and incidents in a few words each.
func story(s Series) string {
	var told []string
	for _, c := range s.Changes {
		words := []string{string(c.Metric), c.Round, strings.Join(c.To, "+"), string(c.Where)}
		if c.Metric != Model && c.After < c.Before {
			words = append(words, "down")
		}
		if c.Gradual {
			words = append(words, "gradual")
		}
		for _, with := range c.With {
			words = append(words, "with "+with.What)
		}
		if c.Metric != Model && c.After > c.Before && !c.Standing {
			words = append(words, "undone")
		}
		told = append(told, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	for _, i := range s.Incidents {
		told = append(told, fmt.Sprintf("(%s %s for %d%s)", i.Metric, i.Round, i.Rounds, map[bool]string{true: ", ongoing"}[i.Ongoing]))
	}
	return strings.Join(told, "; ")
}

// between scripts the nights from one to another, both included.
func between(first, last int, alter func(*fakeround.Round)) func(int, *fakeround.Round) {
	return func(night int, r *fakeround.Round) {
		if night >= first && night <= last {
			alter(r)
		}
	}
}

func slower(by float64) func(*fakeround.Round) { return func(r *fakeround.Round) { r.TTFT *= by } }

func servedBy(model string) func(*fakeround.Round) {
	return func(r *fakeround.Round) { r.Like.ServedModel = model }
}

func nightOf(row *ledger.Row) int { return 1 + int(row.Time.Sub(fakeround.FirstNight)/day) }

func delay(row *ledger.Row, ms float64) {
	row.TTFT.Value, row.LastToken.Value, row.Total.Value = row.TTFT.Value+ms, row.LastToken.Value+ms, row.Total.Value+ms
}

func TestWhatARoundSays(t *testing.T) {
	for name, c := range map[string]struct {
		script func(int, *fakeround.Round)
		want   string
	}{
		"steady":              {nil, ""},
		"a step":              {between(17, 30, slower(1.2)), "ttft night-17"},
		"below the tolerance": {between(17, 30, slower(1.06)), ""},
		"faster":              {between(17, 30, slower(0.7)), "ttft night-17 down"},
		"mended":              {between(10, 19, slower(1.5)), "ttft night-10 undone; ttft night-20 down"},
		"one bad night":       {between(9, 9, slower(3)), "(ttft night-9 for 1)"},
		"two bad nights":      {between(9, 10, slower(3)), "(ttft night-9 for 2)"},
		"the last two nights": {between(29, 30, slower(1.5)), "(ttft night-29 for 2, ongoing)"},
		"the last three":      {between(28, 30, slower(1.5)), "ttft night-28"},
		"slower generation":   {between(12, 30, func(r *fakeround.Round) { r.Gap *= 1.5 }), "gap night-12"},
		"another model":       {between(21, 30, servedBy("model-b")), "model night-21 model-b"},
		"and back":            {between(11, 15, servedBy("model-b")), "model night-11 model-b; model night-16 model-a"},
		"for one night":       {between(11, 11, servedBy("model-b")), "(model night-11 for 1)"},
		"last night":          {between(30, 30, servedBy("model-b")), "(model night-30 for 1, ongoing)"},
		"in capitals":         {between(11, 30, servedBy("MODEL-A")), ""},
		"a slower model": {between(21, 30, func(r *fakeround.Round) { r.Like.ServedModel, r.TTFT = "model-b", 300 }),
			"model night-21 model-b; ttft night-21 with model"},
		"other weights": {func(night int, r *fakeround.Round) {
			r.Like.ModelDigest = fmt.Sprint("sha256:", night/20)
		}, "model night-20 model-a@1"},
		"a server that names no model": {func(night int, r *fakeround.Round) {
			r.Like.Model, r.Like.ServedModel = fmt.Sprint("asked-", night/20), ""
		}, "model night-20 asked-1"},
		"a new name each night": {func(night int, r *fakeround.Round) {
			r.Like.ServedModel = fmt.Sprint("pod-", night)
		}, "(model night-2 for 29, ongoing)"},
		"an edit and an upgrade": {func(night int, r *fakeround.Round) {
			r.Like.PromptSHA, r.Like.Versions = fmt.Sprint(night/20), map[string]string{"vllm": fmt.Sprint(night / 20)}
			r.TTFT += float64(night / 20 * 100)
		}, "ttft night-20 with request with version"},
	} {
		if got := story(seriesOf(fakeround.Nights{Drift: 0.015, Script: c.script}.Rows())); got != c.want {
			t.Errorf("%s: found %q, want %q", name, got, c.want)
		}
	}
}

func fail(row *ledger.Row, status int) {
	row.OK, row.Status, row.Error = false, status, ledger.ErrorHTTP
}

func failingFifth(status int) func(*ledger.Row, bool) {
	return func(row *ledger.Row, late bool) {
		if late && row.Run%5 == 1 {
			fail(row, status)
		}
	}
}

func TestWhatTheRowsSay(t *testing.T) {
	for name, c := range map[string]struct {
		alter func(row *ledger.Row, late bool)
		want  string
	}{
		"failures":    {failingFifth(500), "errors night-17"},
		"rate limits": {failingFifth(429), ""},
		"a night without an answer": {func(row *ledger.Row, _ bool) {
			if nightOf(row) == 8 {
				fail(row, 503)
			}
		}, "(errors night-8 for 1)"},
		"a slow quarter": {func(row *ledger.Row, late bool) {
			if late && row.Run%4 == 1 {
				delay(row, 1000)
			}
		}, "ttft_tail night-17"},
		"a second model joins": {func(row *ledger.Row, late bool) {
			if late && row.Run%3 == 1 {
				row.ServedModel = "model-b"
			}
		}, "model night-17 model-a+model-b"},
		"one of two leaves": {func(row *ledger.Row, late bool) {
			if !late && row.Run%3 == 1 {
				row.ServedModel = "model-b"
			}
		}, "model night-17 model-a"},
		"larger chunks": {func(row *ledger.Row, late bool) {
			row.OutputTokens = ledger.Some(10)
			if late {
				row.Chunks, row.GapMean.Value, row.GapMax.Value = row.Chunks[:5], 2*row.GapMean.Value, 2*row.GapMax.Value
			}
		}, ""},
		"longer answers": {func(row *ledger.Row, late bool) {
			row.OutputTokens = ledger.Some(10)
			if late {
				row.Chunks, row.OutputTokens.Value, row.Gen.Value = slices.Repeat(row.Chunks, 2), 20, 2*row.Gen.Value
			}
		}, "total night-17 with length"},
		"later text": {func(row *ledger.Row, late bool) {
			row.FirstText = row.TTFT
			if late {
				row.FirstText.Value += 100
			}
		}, "first_text night-17"},
	} {
		rows := fakeround.Nights{Drift: 0.015}.Rows()
		for i := range rows {
			c.alter(&rows[i], nightOf(&rows[i]) >= 17)
		}
		if got := story(seriesOf(rows)); got != c.want {
			t.Errorf("%s: found %q, want %q", name, got, c.want)
		}
	}
}

func TestRateLimitsCountWhereACheckCountsThem(t *testing.T) {
	rows := fakeround.Nights{}.Rows()
	for i := range rows {
		failingFifth(429)(&rows[i], nightOf(&rows[i]) >= 17)
	}
	told := story(logOf(rows).Analyse(gate.Policy{Tolerance: 0.1, RateLimitsFail: true}).Series[0])
	for i := range rows {
		rows[i].Load = &ledger.Load{Rate: 5}
	}
	if loaded := story(seriesOf(rows)); told != "errors night-17" || loaded != told {
		t.Errorf("found %q where the suite says so, and %q under load", told, loaded)
	}
}

func TestANightThatEndedWithItsColdRunIsAnIncident(t *testing.T) {
	rows := slices.DeleteFunc(fakeround.Nights{}.Rows(), func(row ledger.Row) bool { return nightOf(&row) == 8 && !row.Cold })
	for i := range rows {
		if rows[i].Cold && nightOf(&rows[i]) <= 8 {
			rows[i].OK, rows[i].Error = false, ledger.ErrorConnect
		}
	}
	if got := story(seriesOf(rows)); got != "(errors night-8 for 1)" {
		t.Errorf("found %q", got)
	}
}

func TestTheControl(t *testing.T) {
	for name, c := range map[string]struct {
		// noise is the path's from night to night. The others are added from night 17 on.
		noise, path, server, controlAlone float64
		// handshake is the round trips that a request pays and the control does not.
		handshake float64
		want      string
	}{
		"a slower path is still a step":    {path: 100, want: "ttft night-17 path"},
		"a slower server":                  {server: 100, want: "ttft night-17 server"},
		"a step under the path's noise":    {noise: 200, server: 50, want: "net_ttft night-17 server"},
		"under the noise of three trips":   {noise: 100, handshake: 2, server: 70, want: "net_ttft night-17 server"},
		"a noisy path alone":               {noise: 200},
		"a control that takes a short cut": {noise: 50, controlAlone: -90},
	} {
		random, rows := rand.New(rand.NewPCG(3, 4)), fakeround.Nights{Drift: 0.01}.Rows()
		var paths [31]float64
		for night := range paths {
			paths[night] = 100 + c.noise*random.Float64()
		}
		for i := range rows {
			late := float64(nightOf(&rows[i]) / 17)
			path := paths[nightOf(&rows[i])] + late*c.path
			rows[i].Control = ledger.Some(path + late*c.controlAlone)
			delay(&rows[i], (1+c.handshake)*path+late*c.server)
		}
		if got := story(seriesOf(rows)); got != c.want {
			t.Errorf("%s: found %q, want %q", name, got, c.want)
		}
	}
}

func TestAChangeHasItsFiguresAndItsCommit(t *testing.T) {
	changes := seriesOf(fakeround.Nights{Script: func(night int, r *fakeround.Round) {
		r.Like.Labels = map[string]string{"Git-SHA": fmt.Sprint("c0ffee", night)}
		between(17, 30, slower(1.2))(night, r)
	}}.Rows()).Changes
	if len(changes) != 1 {
		t.Fatalf("found %+v", changes)
	}
	c := changes[0]
	if c.Commit != "c0ffee17" || c.Time.Format(time.DateOnly) != "2026-11-17" ||
		math.Abs(*c.Ratio-1.2) > 0.02 || math.Abs(c.Before-200) > 3 {
		t.Errorf("found %+v with the ratio %v", c, *c.Ratio)
	}
}

func TestASlowCreepShowsAndIsToldFromAStep(t *testing.T) {
	for _, c := range []struct {
		nights int
		rise   float64
	}{{30, 1.6}, {90, 1.4}, {90, 1.9}, {365, 1.5}} {
		gradual := 0
		for seed := range uint64(10) {
			s := seriesOf(fakeround.Nights{Count: c.nights, Drift: 0.02, Seed: seed, Script: func(night int, r *fakeround.Round) {
				r.TTFT, r.Runs = r.TTFT*math.Pow(c.rise, float64(night)/float64(c.nights)), 10
			}}.Rows())
			if !slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Standing && c.Metric == metric.TTFT }) {
				t.Errorf("%+v, seed %d: found %q", c, seed, story(s))
			}
			if slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Gradual }) {
				gradual++
			}
		}
		if gradual < 8 {
			t.Errorf("%+v is called gradual %d times in 10", c, gradual)
		}
	}
}

func TestOptions(t *testing.T) {
	log := logOf(fakeround.Nights{Probes: []string{"chat", "rag"}, Script: between(17, 30, func(r *fakeround.Round) {
		r.TTFT, r.Like.ServedModel = 240, "model-b"
	})}.Rows())
	result := log.Analyse(gate.Policy{Tolerance: 0.1, Tolerances: map[string]float64{"rag": 0.3}, SameModel: []string{"model-*"}})
	if chat, rag := story(result.Series[0]), story(result.Series[1]); chat != "ttft night-17" || rag != "" {
		t.Errorf("found %q in chat and %q in rag", chat, rag)
	}
}

func TestADailyCycleIsNoStep(t *testing.T) {
	hourly := func(step float64) string {
		changes := seriesOf(fakeround.Nights{Count: 96, Drift: 0.015, Script: func(hour int, r *fakeround.Round) {
			r.Like.Time = fakeround.FirstNight.Add(time.Duration(hour) * time.Hour)
			r.TTFT *= 1 + 0.12*math.Sin(2*math.Pi*float64(hour)/24)
			between(50, 96, slower(step))(hour, r)
		}}.Rows()).Changes
		return story(Series{Changes: changes})
	}
	if steady, stepped := hourly(1), hourly(1.6); steady != "" || stepped != "ttft night-50" {
		t.Errorf("found %q without a step, and %q with one", steady, stepped)
	}
}

func TestOneEventInSeveralProbesHasOneNumber(t *testing.T) {
	from := map[string]int{"a": 17, "b": 17, "c": 18, "d": 8}
	result := logOf(fakeround.Nights{Probes: []string{"a", "b", "c", "d"}, Script: func(night int, r *fakeround.Round) {
		between(from[r.Probes[0]], 30, slower(1.5))(night, r)
	}}.Rows()).Analyse(defaults)
	var events []int
	for _, s := range result.Series {
		for _, change := range s.Changes {
			events = append(events, change.Event)
		}
	}
	if !slices.Equal(events, []int{1, 1, 1, 0}) {
		t.Errorf("the events are %v", events)
	}
}
