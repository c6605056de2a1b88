package suite

import (
	"strings"
	"testing"
	"time"
)

func TestExampleBudgetSharesOutTheWholeTarget(t *testing.T) {
	suite, err := Read("../../examples/budget.toml")
	if err != nil {
		t.Fatal(err)
	}
	budget := suite.Budget
	sum := budget.Contingency
	var kinds []string
	for _, stage := range budget.Stages {
		sum += stage.Allowance
		kinds = append(kinds, stage.ResolvedKind())
	}
	if sum != 1200*time.Millisecond || budget.Target != sum || budget.Evidence.Allowance() != 2400 {
		t.Errorf("shares add up to %v of %v, with %d tokens of evidence", sum, budget.Target, budget.Evidence.Allowance())
	}
	if got := strings.Join(kinds, " "); got != "network retrieval rerank prompt queue prefill" {
		t.Errorf("kinds = %s", got)
	}
}

func TestBudgetNeedsOnlyATarget(t *testing.T) {
	suite, err := Parse("s.toml", []byte("[budget]\ntarget = '1.2s'\n[budget.alert]\nwindows = 2\n"), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := Alert{Window: 5 * time.Minute, Windows: 2, MinRequests: 200}
	if budget := suite.Budget; budget.Percentile != 95 || budget.Alert != want {
		t.Errorf("percentile %v, alert %+v", budget.Percentile, budget.Alert)
	}
}

func TestBadBudgetsAreRefused(t *testing.T) {
	const head = "[budget]\ntarget = '1s'\n"
	const stage = "[[budget.stage]]\nname = 'a'\nallowance = '600ms'\n"
	for text, want := range map[string]string{
		"[budget]\n":                                 "target: is needed",
		head + "percentile = 0.95":                   "s.toml:3: budget.percentile: is 0.95",
		head + "percentile = 100":                    "below 100",
		head + "ttft_unit = 'min'":                   "one of ms, ns, s, us",
		head + "prompt_bands = [2000, 1000]":         "must be rising",
		head + "contingency = '401ms'\n" + stage:     "add up to 1001ms, which is 1ms more than the target of 1000ms",
		head + stage + stage:                         `s.toml:6: budget.stage: two stages are named "a"`,
		head + stage + "from_event = 'x'":            "needs a to_event",
		head + stage + "kind = 'gpu'":                "must be one of network",
		head + stage + "spans = ['']":                "empty name",
		head + stage + "parallel_with = 'a'":         "no stage above it",
		head + stage + "[[budget.stage.substage]]":   "name: is needed",
		head + "[[budget.stage]]\nname = 'a'":        "allowance: is needed",
		head + "[[budget.stage]]\nname = 'Residual'": "contingency",
		head + "[budget.alert]\nwindows = 0":         "at least 1",
		head + "[budget.evidence]\nquery_tokens = 9": "no room for evidence",
		head + stage + "[[budget.stage]]\nname = 'b'\nallowance = '1ms'\nspans = ['A']": "both count the span",
	} {
		if _, err := Parse("s.toml", []byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
