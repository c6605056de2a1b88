package baseline

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// roundOf returns ten good runs on a day of December.
func roundOf(day int, changes ...func(*gate.Round)) gate.Round {
	round := gate.Round{
		ID: fmt.Sprint(day), Time: time.Date(2026, 12, day, 5, 0, 0, 0, time.UTC), Model: "m",
		Request: gate.Request{PromptSHA: "p", RequestSHA: "r", MaxTokens: 128},
	}
	for run := 1; run <= gate.MinRuns; run++ {
		round.Samples = append(round.Samples, gate.Sample{Run: run, Model: "m-1", Digest: "d", TTFT: float64(200 + run)})
	}
	for _, change := range changes {
		change(&round)
	}
	return round
}

func mustAdd(t testing.TB, file *File, tag, probe string, rounds ...gate.Round) {
	t.Helper()
	for _, round := range rounds {
		if err := file.Add(tag, probe, round); err != nil {
			t.Fatal(err)
		}
	}
}

func ids(rounds []gate.Round) string {
	var ids []string
	for _, round := range rounds {
		ids = append(ids, round.ID)
	}
	return strings.Join(ids, " ")
}

func TestKeepsTheFirstFiveAndTheLatestFifteen(t *testing.T) {
	var file File
	for day := 1; day <= 30; day++ {
		if day != 20 {
			mustAdd(t, &file, "t", "a", roundOf(day))
		}
	}
	mustAdd(t, &file, "t", "a", roundOf(20))
	for day := 1; day <= 30; day++ {
		if err := file.Add("t", "a", roundOf(day)); !errors.Is(err, ErrDuplicate) {
			t.Errorf("day %d again: %v", day, err)
		}
	}
	if got := ids(file.Rounds("t", "a")); got != "1 2 3 4 5 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30" {
		t.Errorf("rounds %s", got)
	}
}

func TestAdd(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*gate.Round)
		want   error
		says   string
	}{
		"incomplete":        {func(r *gate.Round) { r.Ending = gate.CutShort }, ErrIncomplete, ""},
		"one failure":       {func(r *gate.Round) { r.Samples[0].Failure = metric.TimedOut }, ErrTooFewRuns, "9, where 10"},
		"prompt":            {func(r *gate.Round) { r.Request.PromptSHA = "q" }, ErrRequestChanged, "the prompt differs"},
		"request":           {func(r *gate.Round) { r.Request.RequestSHA = "q" }, ErrRequestChanged, "a setting"},
		"max_tokens":        {func(r *gate.Round) { r.Request.MaxTokens = 64 }, ErrRequestChanged, "was 128 and is 64"},
		"one other answer":  {func(r *gate.Round) { r.Samples[9].Model = "m-2" }, ErrModelChanged, "`m-2` answered, and the baseline has `m-1`"},
		"a replayed answer": {func(r *gate.Round) { r.Samples[9].Signals = map[string]string{"response_cache": "X-Cache"} }, ErrReplayed, "response cache"},
		"other weights":     {func(r *gate.Round) { r.Samples[9].Digest = "e" }, ErrModelChanged, "`m-1@e` answered, and the baseline has `m-1@d`"},
		"in a confirmation": {func(r *gate.Round) { r.Second = &gate.Round{Samples: []gate.Sample{{Model: "m-2"}}} }, ErrModelChanged, ""},
		"another model, unnamed": {func(r *gate.Round) {
			r.Model = "n"
			for i := range r.Samples {
				r.Samples[i].Model = ""
			}
		}, ErrModelChanged, "`n` answered"},
		"again": {func(r *gate.Round) { *r = roundOf(1) }, ErrDuplicate, ""},

		"two attempts":    {func(r *gate.Round) { r.Samples, r.Second = r.Samples[:5], &gate.Round{Samples: r.Samples[5:]} }, nil, ""},
		"unknown request": {func(r *gate.Round) { r.Request = gate.Request{} }, nil, ""},
		"unnamed answers": {func(r *gate.Round) { r.Samples[0].Model, r.Samples[1].Digest = "", "" }, nil, ""},
		"another alias":   {func(r *gate.Round) { r.Model = "m-latest" }, nil, ""},
		"a reused ID":     {func(r *gate.Round) { r.ID = "1" }, nil, ""},
		"a failure's model": {func(r *gate.Round) {
			r.Samples = append(r.Samples, gate.Sample{Failure: metric.Failed, Model: "m"})
		}, nil, ""},
	} {
		var file File
		mustAdd(t, &file, "t", "a", roundOf(1))
		err := file.Add("t", "a", roundOf(2, test.change))
		if !errors.Is(err, test.want) || err != nil && !strings.Contains(err.Error(), test.says) {
			t.Errorf("%s: got %v, want %v with %q", name, err, test.want, test.says)
		}
		if added := len(file.Rounds("t", "a")) == 2; added != (test.want == nil) {
			t.Errorf("%s: added is %v", name, added)
		}
	}
}

func TestAFirstRoundMayHoldSeveralModels(t *testing.T) {
	var file File
	mustAdd(t, &file, "t", "a", roundOf(1, func(r *gate.Round) { r.Samples[0].Model = "m-2" }), roundOf(2))
	mustAdd(t, &file, "t", "a", roundOf(3, func(r *gate.Round) { r.Samples[5].Model = "m-2" }))
}

func TestRoundsWithoutATimeAreToldApartByTheirFigures(t *testing.T) {
	timeless := func(r *gate.Round) { r.ID, r.Time = "1", time.Time{} }
	var file File
	mustAdd(t, &file, "t", "a", roundOf(1, timeless), roundOf(1, timeless, func(r *gate.Round) { r.Samples[3].TTFT++ }))
	if err := file.Add("t", "a", roundOf(1, timeless, func(r *gate.Round) { slices.Reverse(r.Samples) })); !errors.Is(err, ErrDuplicate) {
		t.Errorf("the same figures in another order: %v", err)
	}
}

func TestAddRefusesWhatCouldNotBeLoaded(t *testing.T) {
	var file File
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		if file.Add("t", "a", roundOf(1, func(r *gate.Round) { r.Samples[0].Gap = &bad })) == nil {
			t.Errorf("took a gap of %v", bad)
		}
	}
	if file.Add("", "a", roundOf(1)) == nil || len(file.Tags()) > 0 {
		t.Errorf("tags %q", file.Tags())
	}
}

func TestReset(t *testing.T) {
	var file File
	for _, name := range []string{"u/b", "u/a", "t/a", "v/a", "v/b"} {
		mustAdd(t, &file, name[:1], name[2:], roundOf(1))
	}
	file.Reset("u", "a", "absent")
	file.Reset("t", "a")
	file.Reset("v")
	file.Reset("absent", "a")
	if diff := cmp.Diff([][]string{{"u"}, {"b"}}, [][]string{file.Tags(), file.Probes("u")}); diff != "" {
		t.Error(diff)
	}
}
