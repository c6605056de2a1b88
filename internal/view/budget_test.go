package view

import (
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

// checkedBudget judges 30 runs, of which some have a slow search.
func checkedBudget(t *testing.T, slow int, owner string) budget.Result {
	t.Helper()
	set := suite.Budget{Target: 500 * time.Millisecond, Percentile: 95, Contingency: 50 * time.Millisecond, Stages: []suite.Stage{
		{Name: "retrieval", Allowance: 150 * time.Millisecond, Owner: owner, Action: "Add a shard.", Substages: []suite.Substage{{Name: "search"}}},
		{Name: "rerank", Allowance: 100 * time.Millisecond},
	}}
	rows := make([]ledger.Row, 30)
	for i := range rows {
		search := 100.0
		if i < slow {
			search = 900
		}
		rows[i] = ledger.Row{OK: true, TTFT: ledger.Some(search + 20), Stages: map[string]float64{"search": search}}
	}
	result, err := budget.ForCheck(set, rows, fakeround.HeldToBudget(set, rows))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestBudgetInACheckSaysWhetherChanceExplainsTheMiss(t *testing.T) {
	for slow, wanted := range map[int][]string{
		0: {"Budget met: TTFT p95 is 120 ms", "unmeasured"},
		4: {"Budget in doubt", "4 of 30 requests were over the target. The check fails when 5 or more are"},
		5: {"Budget missed", "`retrieval`, owned by `data`: over its allowance on 5 requests. Add a shard.", "↳ search"},
	} {
		var text strings.Builder
		if err := render.WriteText(&text, render.Document{Blocks: BudgetBlocks(checkedBudget(t, slow, "data"))}, render.TextStyle{}); err != nil {
			t.Fatal(err)
		}
		for _, want := range wanted {
			if !strings.Contains(text.String(), want) {
				t.Errorf("with %d slow runs, no %q in:\n%s", slow, want, &text)
			}
		}
		if shown := strings.Contains(text.String(), "↳"); shown != (slow > 0) {
			t.Errorf("with %d slow runs, sub-stages shown: %v", slow, shown)
		}
	}
}

func TestBudgetPageDrawsTheOverrunAndKeepsNamesAsText(t *testing.T) {
	var page strings.Builder
	if err := render.WriteHTML(&page, Budget(checkedBudget(t, 9, "<img src=x>`")).Document()); err != nil {
		t.Fatal(err)
	}
	if html := page.String(); strings.Contains(html, "<img") || !strings.Contains(html, "over: 750 ms") || !strings.Contains(html, "no data") {
		t.Error(html)
	}
}
