package view

import (
	"fmt"
	"time"

	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// loadPlan says in a clause what a test is about to offer.
func loadPlan(plan *loadtest.Plan) string {
	clause := fmt.Sprintf("%s for %s", words.PerSecond(plan.Rate), plan.Duration)
	switch {
	case plan.Sweep:
		clause = fmt.Sprintf("a sweep in steps of %s", plan.Duration)
	case plan.Concurrency > 0:
		clause = fmt.Sprintf("concurrency %s for %s", words.Count(plan.Concurrency), plan.Duration)
	}
	if plan.Shard.Of > 1 {
		clause += " over " + words.Plural(plan.Shard.Of, "shard")
	}
	if !plan.StartAt.IsZero() {
		clause += ", from " + plan.StartAt.UTC().Format(time.RFC3339)
	}
	if len(plan.LeftOut) > 0 {
		clause += fmt.Sprintf(" (without %s, since a load sends no conversation)", safe.CodeList(plan.LeftOut))
	}
	return clause
}

// LoadSpend is the result of a load test's dry run.
func LoadSpend(file suite.Suite, plan *loadtest.Plan, mayConfirm, sideBySide bool) render.Result {
	spend := plan.Spend()
	if sideBySide {
		spend.Requests, spend.Tokens = 2*spend.Requests, 2*spend.Tokens
	}
	requests := words.Plural(spend.Requests, "request")
	note := "That includes one cold run of each probe. Tokens are the estimated prompts plus `max_tokens` for each answer."
	if spend.AtMost {
		requests = "at most " + requests
		note += " The server's speed decides how many are sent, so these are what `--max-requests` and `--max-total-tokens` allow."
	}
	if sideBySide {
		note += " Each side gets the load, in blocks, and each later block adds a start and its cold runs."
	} else if mayConfirm {
		note += " Before it fails, a check offers the whole load once more."
	}
	tokens := "up to " + words.Plural(spend.Tokens, "token")
	if goesToApp(file, file.ProbesToSend()...) {
		tokens, note = words.Plural(spend.Tokens, "token")+" and whatever the app adds", note+" "+appAddsTokens
	}
	return render.Plain(spend, render.Document{
		Headline: fmt.Sprintf("Dry run: %s would send %s and spend %s.", loadPlan(plan), requests, tokens),
		Blocks:   []render.Block{render.Paragraph(note)},
	})
}
