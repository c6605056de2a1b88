package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const (
	// A control that takes this much longer than its run's first token does work of its own.
	controlSlack = 250 * time.Millisecond
	// It is waited for twice as long as that token, within these bounds.
	leastControlWait = time.Second
	mostControlWait  = 10 * time.Second
	// Its body is read only to keep the connection.
	maxControlBytes = 4 << 20
	// controlsPerFault forgives a rare fault: nginx, for one, closes a connection after so many requests of any kind.
	controlsPerFault = 10
	// spareShare of the runs get a second control. With one each, the controls would take every turn of some replicas
	// behind round-robin. The share is √5 − 2, so the pattern never repeats, and it spreads the runs more evenly than
	// chance would: of 30, each of two replicas gets 12 or more, and each of four gets 6 or more.
	spareShare = 0.2360679775
)

// A control is a request that reaches no model, and so times the path alone. Only rounds send
// one, after each answered run. It is dropped for good when it could disturb the timed requests.
type control struct {
	// url is nil when there is no control, or no longer.
	url                      *url.URL
	sent, faults, slowInARow int
	// lostConnection is set when the next timed request must connect anew through the control's doing.
	lostConnection bool
	// spareDue adds up spareShare, and a spare control is sent each time that it passes 1.
	spareDue float64
}

// A controlReply is what became of one control request.
type controlReply struct {
	// took is the time to the headers. It is unknown without any, and for a rate limit.
	took                ledger.Optional[float64]
	rateLimited, reused bool
	// fault says why the connection is of no further use, if it is not.
	fault string
}

// sendControl gives a row its control. It returns a note if the control has to be dropped.
func (c *Client) sendControl(ctx context.Context, row *ledger.Row) (note string) {
	control := &c.control
	switch {
	case control.url == nil:
		return ""
	case row.Status == http.StatusTooManyRequests && control.sent > 0:
		return c.dropControl("may count against the rate limit that a request met")
	case !row.OK:
		return ""
	}
	note = c.sendOneControl(ctx, row)
	control.spareDue += spareShare
	if control.spareDue < 1 || note != "" || control.lostConnection {
		return note
	}
	control.spareDue--
	spare := *row
	return c.sendOneControl(ctx, &spare)
}

func (c *Client) sendOneControl(ctx context.Context, row *ledger.Row) (note string) {
	control := &c.control
	firstToken := time.Duration(row.TTFT.Value * float64(time.Millisecond))
	reply := c.timeControl(ctx, min(max(2*firstToken, leastControlWait), mostControlWait))
	if ctx.Err() != nil {
		return ""
	}
	row.Control = reply.took
	control.sent++
	control.slowInARow++
	if reply.took.Value <= millis(firstToken+controlSlack).Value {
		control.slowInARow = 0
	}
	if reply.fault != "" {
		control.faults++
		control.lostConnection = reply.reused && c.sharesServerWithControl()
	}
	switch {
	case reply.rateLimited:
		return c.dropControl("was rate limited")
	case reply.fault != "" && control.faults*controlsPerFault > control.sent:
		return c.dropControl(reply.fault)
	case control.slowInARow > 1:
		return c.dropControl("is slower to answer than the model")
	}
	return ""
}

func (c *Client) dropControl(why string) (note string) {
	shown := c.hideSecrets(safe.URL(c.control.url, c.secrets...))
	c.control.url = nil
	return fmt.Sprintf("The control request, which times the network, was dropped: %s %s. "+
		"Set `control` in the suite's endpoint to another path, or to `false`.", safe.Code("GET "+shown), why)
}

func (c *Client) sharesServerWithControl() bool { return suite.SameServer(c.control.url, c.api.URL) }

func (c *Client) timeControl(ctx context.Context, patience time.Duration) (reply controlReply) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var connection net.Conn
	// The transport repeats a GET that a kept connection fails, so there may be two.
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		connection = got.Conn
		reply.reused = reply.reused || got.Reused
	}}
	request, err := c.controlRequest(httptrace.WithClientTrace(limited, trace))
	if err != nil {
		return controlReply{fault: "could not be sent"}
	}
	start := time.Now()
	response, err := c.transport.RoundTrip(request)
	if err == nil {
		reply.took = millis(time.Since(start))
		err = discardBody(response)
		if reply.rateLimited = (&ledger.Row{Status: response.StatusCode}).TurnedAway(); reply.rateLimited {
			reply.took = ledger.Optional[float64]{}
		}
	}
	switch {
	case errors.Is(err, errLongControl):
		reply.fault = fmt.Sprintf("answers with more than %d MiB", maxControlBytes>>20)
	case err != nil && limited.Err() != nil:
		reply.fault = fmt.Sprintf("is slow to answer, and took over %s", patience.Round(time.Second))
	case err != nil:
		reply.fault = "got no answer"
	case reply.reused && c.sharesServerWithControl() && c.closedByControl(ctx, response, connection):
		reply.fault = "closes the connection"
	}
	if !reply.reused && c.sharesServerWithControl() {
		// The run left no connection to the next one, which must not gain one here.
		c.transport.CloseIdleConnections()
	}
	return reply
}

// closedByControl also watches the first control's connection, since a server may hang up without saying so.
func (c *Client) closedByControl(ctx context.Context, response *http.Response, connection net.Conn) bool {
	return response.Close || c.control.sent == 0 && hangsUp(ctx, connection)
}

var errLongControl = errors.New("the control's answer is too long")

func discardBody(response *http.Response) error {
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(response.Body, maxControlBytes+1))
	if size > maxControlBytes {
		return errLongControl
	}
	return err
}

// controlRequest carries the key to the endpoint's own server, so that it passes the same checks as a run.
// No other server gets any header of the suite.
func (c *Client) controlRequest(ctx context.Context) (*http.Request, error) {
	if !c.sharesServerWithControl() {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.control.url.String(), nil)
		if err == nil {
			request.Header.Set("User-Agent", userAgent)
		}
		return request, err
	}
	request, err := c.newRequest(ctx, http.MethodGet, c.control.url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Del("Content-Type")
	if c.signer != nil {
		err = c.signer.sign(request, nil)
	}
	c.askForCompression(request)
	return request, err
}
