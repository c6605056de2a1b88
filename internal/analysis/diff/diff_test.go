package diff

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// round returns a cold run and 20 warm ones, scattered 5% around the given times.
func round(ttft, gen float64, changes ...func(*ledger.Row)) []ledger.Row {
	rows := make([]ledger.Row, 21)
	for run := range rows {
		scatter := 1 + float64(run%11-5)/100
		rows[run] = ledger.Row{
			Round: "1", Probe: "p", Run: run, Cold: run == 0, OK: true, Model: "m", PromptSHA: "aaa", MaxTokens: 64,
			TTFT: ledger.Some(ttft * scatter), Gen: ledger.Some(gen * scatter),
		}
		for _, change := range changes {
			change(&rows[run])
		}
		rows[run].Derive()
	}
	return rows
}

func compare(a, b []ledger.Row) (Result, error) {
	return Compare(Side{"far", a}, Side{"near", b}, gate.DefaultOptions())
}

func TestOnlyACollapsedWaitWithSteadyGenerationIsPutDownToTheVantagePoint(t *testing.T) {
	tokens := func(count int) func(*ledger.Row) {
		return func(r *ledger.Row) { r.InputTokens = ledger.Some(count) }
	}
	prefill := func(ms float64) func(*ledger.Row) {
		return func(r *ledger.Row) { r.Stages = map[string]float64{ledger.StagePrefill: ms} }
	}
	for name, test := range map[string]struct {
		a, b []ledger.Row
		want Change
	}{
		"nearer":             {round(1200, 600), round(200, 620), Change{Faster, Held, Vantage, false}},
		"farther":            {round(200, 600), round(1200, 600), Change{Slower, Held, Vantage, false}},
		"nearer, few runs":   {round(1200, 600)[:5], round(200, 600)[:5], Change{Faster, Held, Vantage, false}},
		"same":               {round(200, 600), round(205, 590), Change{Held, Held, "", false}},
		"faster all through": {round(1200, 600), round(200, 300), Change{Faster, Faster, "", false}},
		"slower stream":      {round(200, 600), round(200, 1200), Change{Held, Slower, "", false}},
		"wait hardly counts": {round(100, 9000), round(50, 9000), Change{Faster, Held, "", false}},
		"another model":      {round(1200, 600), round(200, 600, func(r *ledger.Row) { r.ServedModel = "n" }), Change{Faster, Held, Model, false}},
		"shorter prefill":    {round(1200, 600, prefill(1100)), round(200, 600, prefill(100)), Change{Faster, Held, Server, false}},
		"same prefill":       {round(1200, 600, prefill(100)), round(200, 600, prefill(100)), Change{Faster, Held, Vantage, false}},
		"longer prompt":      {round(200, 600, tokens(50)), round(1200, 600, tokens(4000)), Change{Slower, Held, Prompt, true}},
		"no generation":      {round(1200, 600), round(200, 600, func(r *ledger.Row) { r.Gen.Known = false }), Change{Faster, Unmeasured, "", false}},
		"all failed":         {round(1200, 600), round(200, 600, func(r *ledger.Row) { r.OK = false }), Change{Unmeasured, Unmeasured, "", false}},
	} {
		result, err := compare(test.a, test.b)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := result.Probes[0].Change; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestDifferentQuestionsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*ledger.Row){
		"prompt_sha `aaa` in `far`, `bbb` in `near`": func(r *ledger.Row) { r.PromptSHA = "bbb" },
		"max_tokens 64 in `far`, 128 in `near`":      func(r *ledger.Row) { r.MaxTokens = 128 },
		"no probe in common":                         func(r *ledger.Row) { r.Probe = "q" },
		"max_tokens 8 in `near`, 64 in `near`": func(r *ledger.Row) {
			if r.Run == 7 {
				r.MaxTokens = 8
			}
		},
	} {
		if _, err := compare(round(200, 600), round(200, 600, change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestRoundsArePooledApartFromThoseOfAnOlderPrompt(t *testing.T) {
	a := append(round(5000, 600, func(r *ledger.Row) { r.Round, r.PromptSHA = "0", "old" }), round(200, 600)...)
	a = append(a, round(200, 600, func(r *ledger.Row) { r.Probe = "only-a" })...)
	b := append(round(400, 600), round(400, 600, func(r *ledger.Row) { r.Round = "2" })...)
	result, err := compare(a, b)
	if err != nil {
		t.Fatal(err)
	}
	probe := result.Probes[0]
	if probe.A.N != 20 || probe.Runs != 40 || result.Verdict != gate.Regression {
		t.Errorf("%d runs against %d give %s, want 20 against 40 and a regression", probe.A.N, probe.Runs, result.Verdict)
	}
	said := strings.Join(append(probe.Caveats, result.Notes...), " ")
	if !strings.Contains(said, "1 of the 2 rounds of `far`") || !strings.Contains(said, "`only-a`") {
		t.Errorf("what was left out is not named: %s", said)
	}
}

func TestRowsWithoutAProbeNamePairWithTheOtherSidesOnlyProbe(t *testing.T) {
	result, err := compare(round(200, 600, func(r *ledger.Row) { r.Probe = ledger.DefaultProbe }), round(200, 600))
	if err != nil || result.Probes[0].Name != "p" || result.Verdict != gate.Pass {
		t.Errorf("got %+v, %v", result, err)
	}
}
