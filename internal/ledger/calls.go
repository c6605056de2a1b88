package ledger

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// The values of Row.Upstream.
const (
	UpstreamScripted = "scripted"
	UpstreamRelayed  = "relayed"
)

// RouteEmbeddings is the route of a call that asks for no answer.
const RouteEmbeddings = "embeddings"

// A Call is one that an app made of its model while it answered a request. Times are in milliseconds from the request's dispatch.
type Call struct {
	Start float64 `json:"start_ms"`
	// First is when the first content left the model, and End the last. Each is 0 if that had not happened when the row was written.
	First float64 `json:"first_ms,omitzero"`
	End   float64 `json:"end_ms,omitzero"`
	// Waited is how long the first text waited for the call, from its Start. It is 0 for one that ran beside the answer, or after it.
	Waited float64 `json:"waited_ms,omitzero"`

	Route    string `json:"route"`
	Model    string `json:"model,omitempty"`
	Streamed bool   `json:"streamed,omitempty"`

	// InputTokens includes CachedTokens.
	InputTokens  int `json:"input_tokens,omitempty"`
	CachedTokens int `json:"cached_tokens,omitempty"`
	OutputTokens int `json:"output_tokens,omitempty"`
	// TokensEstimated marks counts that were worked out from sizes, because a relayed answer gave none.
	TokensEstimated bool `json:"tokens_estimated,omitempty"`
	// Shared is the share of the prompt, from its start, that an earlier call also had, and Break the part in which that ends.
	Shared float64 `json:"shared,omitempty"`
	Break  string  `json:"prefix_break,omitempty"`
}

// FirstShown is the wait for the first text, or for the first content of an answer that has no text.
func (r *Row) FirstShown() float64 { return cmp.Or(r.FirstText.Value, r.TTFT.Value) }

// app sums up the calls of a good row.
func (r *Row) app() metric.App {
	app := metric.App{Scripted: r.Upstream == UpstreamScripted, HangUp: pointer(r.HangUp)}
	if r.Upstream == "" || r.CallsUnmatched {
		return app
	}
	var waited, awaited, input, cached, output float64
	for _, call := range r.Calls {
		waited += call.Waited
		input += float64(call.InputTokens)
		cached += float64(call.CachedTokens)
		output += float64(call.OutputTokens)
		if call.Waited > 0 {
			awaited++
			app.Unstreamed = !call.Streamed
		}
	}
	app.Own, app.Waited = pointer(r.Own), new(stats.Round(waited, 3))
	app.Calls, app.Awaited = new(float64(len(r.Calls))), &awaited
	app.Bypassed = !slices.ContainsFunc(r.Calls, r.mayComeFrom)
	if input == 0 {
		return app
	}
	uncached := func(call Call) int { return call.InputTokens - call.CachedTokens }
	app.Break = slices.MaxFunc(r.Calls, func(a, b Call) int { return uncached(a) - uncached(b) }).Break
	if !slices.ContainsFunc(r.Calls, func(call Call) bool { return call.TokensEstimated }) {
		app.InputTokens, app.CachedTokens, app.OutputTokens = &input, &cached, &output
	}
	return app
}

// mayComeFrom reports whether a call can have given the row's answer. One for embeddings cannot,
// nor one on a route that the scripted model lacks, nor one that gave nothing until the answer was over.
func (r *Row) mayComeFrom(call Call) bool {
	if call.Route == RouteEmbeddings || r.Upstream == UpstreamScripted && call.InputTokens == 0 {
		return false
	}
	return call.Waited > 0 || call.First <= r.TTFT.Value+r.Gen.Value
}

// checkCalls refuses a time that cannot be one.
func (r *Row) checkCalls() error {
	for _, call := range r.Calls {
		for _, ms := range [...]float64{call.Start, call.First, call.End, call.Waited} {
			if !IsDuration(ms) {
				return errNotDuration("a time in calls", ms)
			}
		}
	}
	return nil
}
