package probe

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"time"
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

// notTakenUp reports whether a request that got no response is safe to send again.
func (x *exchange) notTakenUp(err error) bool {
	secure, isTLS := x.connection.(*tls.Conn)
	if isTLS && errors.Is(err, errNotTakenUp) && secure.ConnectionState().NegotiatedProtocol == "h2" {
		return true // HTTP/2 says so itself.
	}
	if !x.row.ConnReused.Value || x.row.FirstByte.Known || x.row.Total.Value > millis(crossingTime).Value {
		return false
	}
	_, broken := errors.AsType[*net.OpError](err)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe)
	return broken || errors.Is(err, errNotTakenUp) || ended ||
		strings.Contains(err.Error(), "server closed idle connection") // net/http does not export this one.
}
