// Package witness tells a request's row what the model behind the app saw of it.
package witness

import (
	"context"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const (
	// quiet is how long an app must leave its model alone after an answer, for the request to count as over.
	quiet = 50 * time.Millisecond
	// patience bounds the wait for calls that outlast their request.
	patience = 10 * time.Second
)

// A Request is one that has ended. The Time of its row still has its monotonic reading.
type Request struct {
	Row *ledger.Row
	// Prefix is the start of its prompt that no other request has, if there is one.
	Prefix string
}

// Await gives their calls to requests that were sent at once, and beside no others. It first waits for the calls
// that outlast them, so that these are counted and do not run beside the next request.
func Await(ctx context.Context, model *upstream.Model, requests ...Request) {
	first := slices.MinFunc(requests, func(a, b Request) int { return a.Row.Time.Compare(b.Row.Time) })
	calls := settled(ctx, model, first.Row.Time)
	if len(requests) == 1 {
		tell(first.Row, model, calls, true)
		return
	}
	for _, request := range requests {
		Match(model, request)
	}
}

// Match gives a request that may have overlapped others the calls so far that carry its prefix or its trace ID.
// If a call of its time cannot be told to be anyone's, the row says so, and gets none.
func Match(model *upstream.Model, request Request) {
	calls, sure := model.CallsFor(request.Row.Time, request.Prefix, request.Row.TraceID)
	tell(request.Row, model, calls, sure)
}

// settled returns the calls since a moment, once they have ended and no more come.
func settled(ctx context.Context, model *upstream.Model, since time.Time) []upstream.Call {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		ended := pause.For(ctx, quiet) != nil
		calls := model.Calls(since, time.Time{})
		busy := func(call upstream.Call) bool { return call.Open() || time.Since(call.End) < quiet }
		if ended || !slices.ContainsFunc(calls, busy) {
			return calls
		}
	}
}

func tell(row *ledger.Row, model *upstream.Model, calls []upstream.Call, sure bool) {
	row.Upstream = ledger.UpstreamRelayed
	if model.Scripted() {
		row.Upstream = ledger.UpstreamScripted
	}
	if !sure || model.Overflowed() {
		row.CallsUnmatched = true
		return
	}
	since := func(at time.Time) float64 {
		if at.IsZero() {
			return 0
		}
		return millis(at.Sub(row.Time))
	}
	for _, call := range calls {
		row.Calls = append(row.Calls, ledger.Call{
			Start: since(call.Start), First: since(call.First), End: since(call.End),
			Route: call.Route, Model: call.Model, Streamed: call.Streamed,
			InputTokens: call.InputTokens, CachedTokens: call.CachedTokens, OutputTokens: call.OutputTokens, TokensEstimated: call.Estimated,
			Shared: stats.Round(call.Shared, 3), Break: string(call.Break),
		})
	}
	if !row.OK {
		return
	}
	tellSteps(row, calls)
	own := row.FirstShown()
	shown := row.Time.Add(time.Duration(own * float64(time.Millisecond)))
	for i, wait := range waits(calls, shown, row.FirstText.Known) {
		row.Calls[i].Waited = millis(wait)
		own -= row.Calls[i].Waited
	}
	row.Own = ledger.Some(stats.Round(max(own, 0), 3))
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// Streaming reports whether the model was still streaming the row's answer when its first text was shown, or began
// to after a text of the app's own. Only then is there anything that a hang-up could stop.
func Streaming(row *ledger.Row) bool {
	return slices.ContainsFunc(row.Calls, func(call ledger.Call) bool {
		later := call.First > row.FirstShown() && call.First < row.LastToken.Value
		return call.Streamed && (call.Waited > 0 || later) && (call.End == 0 || call.End > row.FirstShown())
	})
}

// UnderWay reports whether the model is in the middle of a stream that it was asked for since a moment.
func UnderWay(model *upstream.Model, since time.Time) bool {
	return slices.ContainsFunc(model.Calls(since, time.Time{}), func(call upstream.Call) bool {
		return call.Streamed && call.Open() && !call.First.IsZero()
	})
}

// RanOn says how long the model went on with an answer after the client had left, and at most patience. Where several streams were
// under way, the first to end is taken for the answer, since an app may well mean to finish a title. It is unknown where none was.
func RanOn(ctx context.Context, model *upstream.Model, sent, left time.Time) (ranOn ledger.Optional[float64]) {
	for _, call := range settled(ctx, model, sent) {
		end := call.End
		if call.Open() {
			end = time.Now()
		}
		if !call.Streamed || call.First.IsZero() || call.First.After(left) || end.Before(left) {
			continue
		}
		if ms := millis(end.Sub(left)); !ranOn.Known || ms < ranOn.Value {
			ranOn = ledger.Some(ms)
		}
	}
	ranOn.Known = ranOn.Known && ctx.Err() == nil
	return ranOn
}
