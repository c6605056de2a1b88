package probe

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/upstream"
	"github.com/tokenlag/tokenlag/internal/witness"
)

// WithUpstreams gives a client the model that stands behind its server, if any does. A server is named by its host and port.
func WithUpstreams(behind func(server string) *upstream.Model) Option {
	return func(c *Client) {
		if model := behind(c.server); model != nil {
			c.upstream = model
		}
	}
}

// Scripted reports whether the scripted model stands behind the client's server.
func (c *Client) Scripted() bool { return c.upstream != nil && c.upstream.Scripted() }

// witness adds to the rows of a turn what the model behind the app saw.
func (t *turn) witness(ctx context.Context, probe *Prepared, tries []try) {
	client := t.arm.client
	var requests []witness.Request
	for _, one := range tries {
		if one.row.TraceID != "" { // Without one, it was never sent.
			requests = append(requests, witness.Request{Row: one.row, Prefix: one.user.CachePrefix})
		}
	}
	if client.upstream == nil || len(requests) == 0 {
		return
	}
	witness.Await(ctx, client.upstream, requests...)
	for _, request := range requests {
		client.maskCalls(request.Row)
	}
	row := requests[0].Row
	if note := client.upstreamNote(row); note != "" && t.Note != nil {
		t.Note(note)
	}
	if client.upstream.TriesHangUps() && hangUpDue(t.run) && t.probe.Turn <= 1 && witness.Streaming(row) {
		row.HangUp = client.hangUp(ctx, probe, row.FirstText.Known)
	}
}

// maskCalls takes secrets out of the names that the app gave its calls.
func (c *Client) maskCalls(row *ledger.Row) {
	for i := range row.Calls {
		call := &row.Calls[i]
		call.Route, call.Model = c.maskName(call.Route), c.maskName(call.Model)
	}
}

func (c *Client) maskName(name string) string { return c.withoutCredentials(c.masked(name)) }

// hangUpDue picks the runs that are followed by a hang-up: enough for the first verdict, and then one in each block.
func hangUpDue(run int) bool { return run > 0 && (run <= gate.MinRuns || run%gate.BlockRuns == 0) }

// upstreamNote says what the model's side knows of a request that went wrong.
func (c *Client) upstreamNote(row *ledger.Row) string {
	calls := c.upstream.Calls(row.Time, time.Time{})
	if at := slices.IndexFunc(calls, func(call upstream.Call) bool { return call.Lacking }); at >= 0 {
		return fmt.Sprintf("The app asked for %s, which the scripted model does not serve. "+
			"Turn that feature off for the check, or relay to a real model with `url` in `[upstream]`.", safe.Code(c.maskName(calls[at].Route)))
	}
	if len(calls) == 0 && (row.Error == ledger.ErrorStream || row.Status >= http.StatusInternalServerError) {
		return "A request failed before the app made any call to `[upstream]`. If the app ignores the base URL in its environment, " +
			"give it `{{upstream}}` through `env` in `[serve]`."
	}
	return ""
}

// hangUp sends one more request, leaves it at its first text, and times how long the model goes on.
// It has a connection of its own, so that the timed requests keep theirs. Whatever fails in it is for those to show.
func (c *Client) hangUp(ctx context.Context, probe *Prepared, awaitsText bool) (ranOn ledger.Optional[float64]) {
	u := new(user)
	if c.pacer.wait(ctx) != nil || c.begin(ctx, u, probe.work) != nil {
		return ranOn
	}
	sent := time.Now()
	left, shown := c.newExchange(ctx, probe, u, c.currentRoute()).leaveEarly(sent, awaitsText)
	ranOn = witness.RanOn(ctx, c.upstream, sent, left)
	ranOn.Known = ranOn.Known && shown
	return ranOn
}

// leaveEarly stays past a text of the app's own, such as a status, until the model streams.
func (x *exchange) leaveEarly(sent time.Time, awaitsText bool) (left time.Time, shown bool) {
	defer x.cancel(nil)
	defer time.AfterFunc(x.timeout, func() { x.cancel(errTimeout) }).Stop()
	request, err := x.buildRequest(x.ctx)
	if err != nil {
		return time.Now(), false
	}
	transport := x.transport.Clone()
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return time.Now(), false
	}
	defer response.Body.Close()
	decoder := x.api.NewDecoder(response.Header.Get("Content-Type"))
	body, err := decompressed(response.Body, response.Header.Get("Content-Encoding"))
	buffer := make([]byte, maxReadBuffer)
	for err == nil && !shown && !decoder.Done() {
		var n int
		n, err = body.Read(buffer)
		decoder.Feed(buffer[:n], 0)
		begun := decoder.TextBytes > 0 || !awaitsText && len(decoder.Arrivals) > 0
		shown = begun && witness.UnderWay(x.upstream, sent)
	}
	return time.Now(), shown
}
