package probe

import (
	"crypto/tls"
	"net"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// phases stamps the steps of getting a connection. The transport calls it from
// its own goroutines, even after the request has ended.
type phases struct {
	mutex         sync.Mutex
	dns, tcp, tls span
	firstByte     time.Time
	connection    net.Conn
	dialed        string
	reused        bool
}

type span struct {
	start, end time.Time
}

func (p *phases) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		DNSStart:             func(httptrace.DNSStartInfo) { p.stamp(&p.dns.start, nil) },
		DNSDone:              func(info httptrace.DNSDoneInfo) { p.stamp(&p.dns.end, info.Err) },
		ConnectStart:         func(_, _ string) { p.stamp(&p.tcp.start, nil) },
		ConnectDone:          func(_, _ string, err error) { p.stamp(&p.tcp.end, err) },
		TLSHandshakeStart:    func() { p.stamp(&p.tls.start, nil) },
		TLSHandshakeDone:     func(_ tls.ConnectionState, err error) { p.stamp(&p.tls.end, err) },
		GotFirstResponseByte: func() { p.stamp(&p.firstByte, nil) },
		GetConn: func(hostPort string) {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.dialed = hostPort
		},
		GotConn: func(info httptrace.GotConnInfo) {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.connection, p.reused = info.Conn, info.Reused
		},
	}
}

// stamp keeps the first success, so that TCP spans every address that was tried.
func (p *phases) stamp(moment *time.Time, err error) {
	now := time.Now()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err == nil && moment.IsZero() {
		*moment = now
	}
}

// record writes the phases to the row, and returns the connection that the request got, if any, and where it was sought.
func (p *phases) record(row *ledger.Row, start time.Time) (connection net.Conn, dialed string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.connection != nil {
		row.ConnReused = ledger.Some(p.reused)
	}
	// A request may start a dial and then be handed a kept connection instead.
	if !p.reused {
		row.DNS, row.Connect, row.TLS = p.dns.millis(), p.tcp.millis(), p.tls.millis()
	}
	row.FirstByte = span{start, p.firstByte}.millis()
	return p.connection, p.dialed
}

func (s span) millis() ledger.Optional[float64] {
	if s.start.IsZero() || s.end.IsZero() {
		return ledger.Optional[float64]{}
	}
	return millis(s.end.Sub(s.start))
}
