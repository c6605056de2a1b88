package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// MaxResends is how often one run is sent again because the server never took it up.
// After that it is a failure: a server may turn every request away.
const MaxResends = 2

// crossingTime is the longest that a request and a server's hang-up can take to cross on the wire.
// A server that closes later had the request, and its user would have waited for nothing.
const crossingTime = time.Second

var errNotTakenUp = errors.New("it turned the request away unread")

// refuseToRewind stands in for a request's GetBody. The transport calls that only to repeat a
// request which the server never took up, as after a GOAWAY, and would do so unrecorded and on the clock.
func refuseToRewind() (io.ReadCloser, error) { return nil, errNotTakenUp }

// whyUnanswered is the cause of a connection that ended without a response.
func (x *exchange) whyUnanswered(err error) cause {
	secure, isTLS := x.connection.(*tls.Conn)
	if isTLS && errors.Is(err, errNotTakenUp) && secure.ConnectionState().NegotiatedProtocol == "h2" {
		return causeNotTakenUp // HTTP/2 says so itself.
	}
	if x.row.FirstByte.Known || !hungUp(err) {
		return causeServer
	}
	couldBeStale := x.row.ConnReused.Value && x.row.Total.Value <= millis(crossingTime).Value
	x.drops.noteDrop(couldBeStale)
	if couldBeStale && x.drops.mayBeStale() {
		return causeStale
	}
	return causeServer
}

func hungUp(err error) bool {
	_, broken := errors.AsType[*net.OpError](err)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe)
	return broken || errors.Is(err, errNotTakenUp) || ended ||
		strings.Contains(err.Error(), "server closed idle connection") // net/http does not export this one.
}

// tryNewConnections sends the trial that a drop has called for, and makes that drop a failure if the server drops
// one of the trial too. Its rows are cold runs, since each pays for a connection.
func (r *round) tryNewConnections(ctx context.Context, arm *arm, probe suite.Probe, dropped *Failure) error {
	client := arm.client
	for client.drops.onTrial() && client.pacer.wait(ctx) == nil {
		row, failure := client.Send(ctx, probe)
		if err := r.keep(row, failure, arm, 0); err != nil {
			return err
		}
		if failure != nil && failure.cause != causeServer {
			client.drops.endTrial() // It has met a limit or a timeout, and so would the rest.
		}
	}
	if !client.drops.mayBeStale() {
		dropped.cause = causeServer
	}
	return nil
}
