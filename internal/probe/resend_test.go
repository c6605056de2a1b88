package probe

import (
	"crypto/tls"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAKeptConnectionThatClosesIsNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows, err := collect(t.Context(), Plan{Runs: 3, Head: clientFor(t, suite.Endpoint{}, inTurn(answer, answer, drop, answer, answer))})
		if got := outline(rows); err != nil || got != "0 1 2:resent 2 3" {
			t.Fatalf("got %s, %v", got, err)
		}
		checkRow(t, rows[3], `{"conn_reused":false,"ttft_ms":200}`)
	})
}

var drop = thenCut(script())

func TestAServerThatDropsRequestsFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows, err := collect(t.Context(), Plan{Runs: 9, Head: clientFor(t, suite.Endpoint{}, inTurn(answer, answer, drop))})
		// The second drop starts a trial, whose third request is dropped too.
		if got := outline(rows); err != nil || got != "0 1 2:resent 2 3 0 0 0:connect 4:connect 5 6 7:connect 8 9" {
			t.Fatalf("got %s, %v", got, err)
		}
		checkRow(t, rows[7], `{"conn_reused":false,"cold":true}`)
	})
}

func TestConnectionsThatKeepGoingStaleAreForgiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, served, dialed := (*pipeServer)(nil), 0, 0
		server = serve(t, func(w http.ResponseWriter, r *http.Request) {
			if len(server.dialed) > dialed {
				served, dialed = 0, len(server.dialed)
			}
			if served++; served > 3 {
				drop(w, r)
			}
			answer(w, r)
		})
		rows, err := collect(t.Context(), Plan{Runs: 30, Head: server.client(t, suite.Endpoint{}, testKey, nil)})
		got := outline(rows)
		if err != nil || strings.Contains(got, "connect") || strings.Count(got, "resent") < 8 || strings.Count(got, " 0") > mostTried+6 {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

// The kinds and flags of HTTP/2 frames.
const (
	frameData, frameHeaders, frameReset, frameSettings, frameGoAway = 0, 1, 3, 4, 7
	endStream, endHeaders                                           = 1, 4
)

// serveHTTP2 answers so many requests on each connection, and turns the next ones away with a frame of that kind.
func serveHTTP2(connection *tls.Conn, answers int, kind, code byte) {
	send := func(kind, flags byte, stream uint32, payload string) {
		frame := binary.BigEndian.AppendUint32([]byte{0, 0, byte(len(payload)), kind, flags}, stream)
		_, _ = connection.Write(append(frame, payload...))
	}
	const prefaceBytes, status200 = 24, "\x88"
	_, _ = io.CopyN(io.Discard, connection, prefaceBytes)
	send(frameSettings, 0, 0, "")
	var last uint32
	for head := make([]byte, 9); ; {
		if _, err := io.ReadFull(connection, head); err != nil {
			return
		}
		_, _ = io.CopyN(io.Discard, connection, int64(binary.BigEndian.Uint32(head)>>8))
		switch stream := binary.BigEndian.Uint32(head[5:]); {
		case head[3] != frameData || head[4]&endStream == 0:
		case answers > 0:
			answers, last = answers-1, stream
			send(frameHeaders, endHeaders, stream, status200)
			send(frameData, endStream, stream, text("a")+done)
		case kind == frameGoAway:
			send(kind, 0, 0, string(append(binary.BigEndian.AppendUint32(nil, last), 0, 0, 0, code)))
		default:
			send(kind, 0, stream, string([]byte{0, 0, 0, code}))
		}
	}
}

func TestHTTP2SaysWhatWasNeverTakenUp(t *testing.T) {
	const noError, internalError, refusedStream = 0, 2, 7
	for _, c := range []struct {
		answers    int
		kind, code byte
		want       string
	}{
		{2, frameGoAway, noError, "0 1 2:resent 2"},
		{0, frameGoAway, noError, "0:resent 0:resent 0:connect 1:resent 1:resent 1:connect"},
		{0, frameReset, refusedStream, "0:resent 0:resent 0:connect"},
		{2, frameReset, internalError, "0 1 2:connect"},
	} {
		server := httptest.NewUnstartedServer(nil)
		server.EnableHTTP2 = true
		server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
			"h2": func(_ *http.Server, connection *tls.Conn, _ http.Handler) {
				serveHTTP2(connection, c.answers, c.kind, c.code)
			},
		}
		server.StartTLS()
		certificate := testkit.CertificatePEM(server)
		client := loopbackClient(t, suite.Endpoint{URL: server.URL, Model: "m", CAFile: "ca.pem", CA: certificate})
		rows, err := collect(t.Context(), Plan{Runs: 2, Head: client})
		if got := outline(rows); !strings.HasPrefix(got, c.want) || (err == nil) != (c.answers > 0) {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
		server.CloseClientConnections()
		server.Close()
	}
}
