package probe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/witness"
)

var (
	errTimeout = errors.New("timeout")
	errIdle    = errors.New("idle")
)

// An exchange is one request and its response.
type exchange struct {
	*Client
	user *user
	work suite.Work
	sent route
	// api is the client's, unless the server has sent such work to another route.
	api *wire.API
	row ledger.Row
	// answer is nil until a response has been decoded.
	answer *wire.Answer

	ctx    context.Context
	cancel context.CancelCauseFunc
	// start is t0, the dispatch.
	start      time.Time
	connection net.Conn
	// dialed is the host and port that the transport sought a connection to, which may be a proxy's.
	dialed string
	// pooled is set once the transport has taken the connection back for another request.
	pooled    bool
	overHTTP2 bool
}

// Send makes exactly one timed request, a new user's first, after any set-up. The Failure is nil when the row is good.
// The row's Time keeps its monotonic reading, and its place in a round is the caller's to set.
func (c *Client) Send(ctx context.Context, probe suite.Probe) (ledger.Row, *Failure) {
	row, failure := c.SendPrepared(ctx, Prepare(probe))
	return *row, failure
}

// SendPrepared is Send for many streams at once. A row is large, and each copy of it would stay on a stream's stack.
func (c *Client) SendPrepared(ctx context.Context, probe *Prepared) (*ledger.Row, *Failure) {
	u := new(user)
	if row, failure := c.setUp(ctx, probe, u); failure != nil {
		return row, failure
	}
	row, failure := c.sendAs(ctx, probe, u)
	if c.upstream != nil {
		witness.Match(c.upstream, witness.Request{Row: row, Prefix: u.CachePrefix})
		c.maskCalls(row)
	}
	return row, failure
}

// setUp prepares a user's request. If that fails, it returns the row of the request that could not be sent.
func (c *Client) setUp(ctx context.Context, probe *Prepared, u *user) (*ledger.Row, *Failure) {
	began := time.Now()
	failure := c.prepare(ctx, u, probe.work)
	if failure == nil {
		return nil, nil
	}
	row := c.newRow(probe, u)
	row.Time, row.Total, row.Status, row.Error = began, millis(time.Since(began)), failure.status, failure.kind
	return &row, &failure.Failure
}

// sendAs makes one timed request for a user who has been set up.
func (c *Client) sendAs(ctx context.Context, probe *Prepared, u *user) (*ledger.Row, *Failure) {
	x := c.newExchange(ctx, probe, u, c.currentRoute())
	defer x.cancel(nil)
	return &x.row, x.conclude(ctx, x.run())
}

// conclude completes the row. It stands apart from sendAs, whose frame stays on the stack of every open stream:
// a few hundred bytes more there double that stack, from 8 to 16 kB.
func (x *exchange) conclude(ctx context.Context, failure *Failure) *Failure {
	if x.pooled {
		x.keepAlive.checkOnce(ctx, x.connection)
	}
	if x.pooled || x.overHTTP2 {
		x.openLanes(ctx)
	}
	if failure != nil {
		x.row.Error = failure.kind
		x.suspectSystemPrompt(failure)
		if failure.cause == causeKey && x.session.logOut(x.user) {
			failure.cause = causeNotTakenUp
		}
		return failure
	}
	x.goOnIn(x.sent.dialect.Answered(x.work))
	if x.work.Turn < x.work.Turns {
		x.user.hear(x.answer)
	}
	x.row.OK = true
	x.row.Derive()
	if x.Client.api.IsOllama(x.answer) {
		x.row.ModelDigest = x.modelDigest(ctx)
	}
	return nil
}

func (c *Client) newExchange(ctx context.Context, probe *Prepared, u *user, by route) *exchange {
	x := &exchange{Client: c, user: u, work: probe.work, sent: by, api: by.dialect.API(probe.work), row: c.newRow(probe, u)}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	return x
}

func (c *Client) newRow(probe *Prepared, u *user) ledger.Row {
	work := &probe.work
	row := ledger.Row{
		V: ledger.Version, Time: time.Now(), Probe: probe.Name, Model: c.api.Model, Labels: probe.Labels,
		PromptSHA: probe.promptSHA, RequestSHA: probe.requestSHA, MaxTokens: work.MaxTokens, Cache: work.Cache,
		PromptLine: work.FileLine, PromptNumber: work.Line,
		Edit: probe.Edit.String(), Endpoint: c.endpointName, Turn: work.Turn, User: u.number,
	}
	if work.Cache == suite.CacheBust && !c.api.SendsCachePrefix() {
		row.Cache = suite.CacheReuse
	}
	return row
}

func (x *exchange) run() *Failure {
	var phases phases
	request, err := x.buildRequest(httptrace.WithClientTrace(x.ctx, phases.trace()))
	if errors.As(err, new(noKeyError)) {
		return cmp.Or(x.interruption(), &Failure{kind: ledger.ErrorConnect, cause: causeKey, what: err.Error()})
	} else if err != nil {
		return &Failure{kind: ledger.ErrorConnect, cause: causeRequest, what: x.hideSecrets(err.Error()), Err: err}
	}
	if x.work.Cache == suite.CacheCold {
		if failure := x.unload(); failure != nil {
			return failure
		}
	}
	deadline := time.AfterFunc(x.timeout, func() { x.cancel(errTimeout) })
	defer deadline.Stop()
	if x.drops.takeTrial() {
		x.Close() // The request must then open a connection.
	}
	x.drops.noteSent()
	transport, leave := x.transportFor(request)
	defer leave()

	x.start = time.Now()
	response, err := transport.RoundTrip(request)
	x.row.Time, x.row.Total = x.start, millis(time.Since(x.start))
	x.connection, x.dialed = phases.record(&x.row, x.start)
	if x.row.ConnReused.Value && x.ctx.Err() == nil {
		x.keepAlive.noteReuse(err == nil)
	}
	if err != nil {
		return x.transportFailure(err, x.connection != nil)
	}
	defer response.Body.Close()
	x.user.takeCookies(request.URL, response)
	x.overHTTP2 = response.ProtoMajor == 2
	if response.StatusCode/100 != 2 {
		return x.statusFailure(response)
	}
	x.row.Status = response.StatusCode
	return x.readStream(response)
}

// buildRequest does all the work that must not be timed.
func (x *exchange) buildRequest(ctx context.Context) (*http.Request, error) {
	if err := x.api.Check(x.work); err != nil {
		return nil, err
	}
	x.user.beginRequest()
	body, err := x.api.Body(x.work, x.user.User, x.sent.dialect)
	if err != nil {
		return nil, err
	}
	address, err := x.user.own(x.sent.urlFor(x.work))
	if err != nil {
		return nil, wire.ErrBadURL
	}
	request, err := x.newRequest(ctx, http.MethodPost, address, body)
	if err != nil {
		return nil, err
	}
	x.user.sign(request, x.session.userHeaders())
	if x.signer != nil {
		if err := x.signer.sign(request, body); err != nil {
			return nil, err
		}
	}
	// After the signature, because proxies rewrite both headers.
	x.askForCompression(request)
	var ids [24]byte
	_, _ = rand.Read(ids[:]) // It never fails.
	x.row.TraceID = hex.EncodeToString(ids[:16])
	request.Header.Set("Traceparent", "00-"+x.row.TraceID+"-"+hex.EncodeToString(ids[16:])+"-01")
	return request, nil
}

func (c *Client) newRequest(ctx context.Context, method string, address *url.URL, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.GetBody = refuseToRewind
	request.Close = c.keepAlive.broken.Load()
	request.Header = c.header.Clone()
	if host := c.header.Get("Host"); host != "" {
		request.Host = host
	}
	return request, c.renewable.authorize(request)
}

// millis rounds to the microsecond.
func millis(d time.Duration) ledger.Optional[float64] {
	return ledger.Some(float64(d.Round(time.Microsecond).Microseconds()) / 1000)
}
