package view

import (
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/render"
)

// Tests has a case for each probe, each limit and the budget. It holds a failure
// or an error exactly when the exit code is not 0.
func (c Check) Tests() (suite string, tests []render.Test) {
	for _, probe := range c.byGravity() {
		test := c.test(probe.Name, probe.Verdict, probe.Cause.String())
		table := render.Table{Header: metricHeader([]judged{probe}), Rows: []render.Row{probe.mainRow()}}
		test.Details = &render.Document{Headline: test.Message, Blocks: []render.Block{table, render.List(finding.Words(probe.Notes))}}
		tests = append(tests, test)
	}
	for _, held := range c.Limits {
		name := "limit: " + limitName(held)
		if held.AgainstBaseline {
			name = string(held.Metric)
		}
		tests = append(tests, c.test(name, held.Verdict(), c.limitSentence(held)))
	}
	if c.Budget != nil || c.BudgetFails() {
		tests = append(tests, c.test("budget", c.BudgetTarget.Verdict(), c.budgetHeadline()))
	}
	if len(tests) == 0 || c.Obstacle != "" || c.Verdict == gate.Inconclusive && len(c.ProbesWith(gate.Inconclusive)) == 0 {
		tests = append(tests, c.test("check", c.Verdict, c.Headline()))
	}
	return strings.TrimSuffix("tokenlag."+c.Round.Tag, "."), tests
}

func (c Check) test(name string, verdict gate.Verdict, message string) render.Test {
	test := render.Test{Name: name, Kind: string(verdict), Message: message}
	switch {
	case c.Policy.Advisory && c.Verdict == gate.Regression && verdict != gate.Pass && (verdict != gate.Reroute || c.Policy.FailOnReroute):
		test.Status = render.Skipped
	case verdict == gate.Regression, verdict == gate.Reroute && c.Policy.FailOnReroute:
		test.Status = render.Failed
	case verdict == gate.Inconclusive:
		test.Status = render.Errored
	case verdict == gate.Skipped:
		test.Status = render.Skipped
	}
	return test
}

// Tests has one case, which fails when the budget does.
func (b Budget) Tests() (string, []render.Test) { return singleTest("budget", b.Document()) }

// Tests has one case, which fails when the alert fires.
func (a Alert) Tests() (string, []render.Test) { return singleTest("alert", a.Document()) }

func singleTest(name string, document render.Document) (string, []render.Test) {
	test := render.Test{Name: name, Kind: string(gate.Regression), Message: document.Headline, Details: &document}
	if document.Tone == render.Bad {
		test.Status = render.Failed
	}
	return "tokenlag", []render.Test{test}
}
