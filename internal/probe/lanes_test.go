package probe

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// onALine sends a load test's cold run, and fills the first lane so that each later request takes an http1.Line.
func onALine(t *testing.T, client *Client) *Client {
	t.Helper()
	ForManyStreams()(client)
	mustSend(t, client, question)
	if client.lanes.enter(client.transport) == nil {
		t.Fatal("the cold run opened no lanes")
	}
	return client
}

// raw answers with exactly these bytes, and leaves it to the client to hang up.
func raw(response string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		connection, _, _ := w.(http.Hijacker).Hijack()
		defer connection.Close()
		_, _ = io.WriteString(connection, response)
		_, _ = io.Copy(io.Discard, connection)
	}
}

func TestALineKeepsOnlyAConnectionThatIsFitForTheNextRequest(t *testing.T) {
	stream := text("a") + done
	whole := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(stream), stream)
	for _, c := range []struct {
		name    string
		handler http.HandlerFunc
		want    string
		kept    bool
	}{
		{"an answer", answer, `{"ok":true,"conn_reused":false}`, true},
		{"a refusal", refuse(429, "slow down"), `{"status":429}`, true},
		{"a trailer", func(w http.ResponseWriter, r *http.Request) {
			answer(w, r)
			w.Header().Set(http.TrailerPrefix+"Server-Timing", "rank;dur=3")
		}, `{"stages_ms":{"rank":3}}`, true},
		{"early hints", func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusEarlyHints)
			answer(w, r)
		}, `{"status":200,"first_byte_ms":0,"ttft_ms":200}`, true},
		{"Connection: close", raw(strings.Replace(whole, "\r\n", "\r\nConnection: close\r\n", 1)), `{"ok":true}`, false},
		{"bytes after the answer", raw(whole + "HTTP/1.1 408 Request Timeout\r\n\r\n"), `{"ok":true}`, false},
		{"held open", script(write{0, stream}, write{time.Hour, ""}), `{"ok":true}`, false},
		{"an error with more to come", script(write{0, data(`{"error":"boom"}`)}, write{time.Hour, ""}),
			`{"error":"stream","total_ms":0}`, false},
		{"no head in time", hang, `{"error":"timeout","total_ms":10000}`, false},
		{"a silent stream", script(write{0, text("a")}, write{time.Hour, ""}), `{"error":"idle"}`, false},
		{"no HTTP", raw("SSH-2.0\r\n"), `{"error":"connect","total_ms":0}`, false},
		{"endless headers", raw("HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", maxHeaderBytes)), `{"error":"connect","total_ms":0}`, false},
	} {
		inBubble(t, c.name, func(t *testing.T) {
			endpoint := suite.Endpoint{Timeout: 10 * time.Second, IdleTimeout: 5 * time.Second}
			client := onALine(t, clientFor(t, endpoint, inTurn(answer, c.handler, answer)))
			row, _ := client.Send(t.Context(), question)
			checkRow(t, row, c.want)
			checkRow(t, mustSend(t, client, question), fmt.Sprintf(`{"conn_reused":%t,"ttft_ms":200}`, c.kept))
		})
	}
}

func TestALineNoticesAHangUpWhileItWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thenHangUp := func(w http.ResponseWriter, r *http.Request) {
			stream := text("a") + done
			w.Header().Set("Content-Length", fmt.Sprint(len(stream)))
			script(write{0, stream})(w, r)
			connection, _, _ := w.(http.Hijacker).Hijack()
			time.AfterFunc(time.Second, func() { connection.Close() })
		}
		client := onALine(t, clientFor(t, suite.Endpoint{}, inTurn(answer, thenHangUp, answer)))
		mustSend(t, client, question)
		time.Sleep(time.Minute)
		checkRow(t, mustSend(t, client, question), `{"conn_reused":false}`)
	})
}

func TestARequestPrefersALineThatIsStillConnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := onALine(t, clientFor(t, suite.Endpoint{}, inTurn(answer, withHeaders(answer, "Connection", "close"), answer, answer)))
		var first sync.WaitGroup
		first.Go(func() { client.Send(t.Context(), question) })
		time.Sleep(ms)
		mustSend(t, client, question)
		first.Wait()
		checkRow(t, mustSend(t, client, question), `{"conn_reused":true}`)
	})
}

func TestAHangUpThatCrossesARequestOnALineIsNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := onALine(t, clientFor(t, suite.Endpoint{}, inTurn(answer, answer, answer, thenCut(script()), answer)))
		mustSend(t, client, question)
		mustSend(t, client, question)
		if _, failure := client.Send(t.Context(), question); failure == nil || !failure.NotTakenUp() {
			t.Errorf("got %v, want a request that may be sent again", failure)
		}
		checkRow(t, mustSend(t, client, question), `{"conn_reused":false}`)
	})
}

func TestALineReadsARefusalOfARequestThatIsHalfSent(t *testing.T) {
	server := httptest.NewServer(inTurn(instant, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	}))
	defer server.Close()
	client := onALine(t, loopbackClient(t, suite.Endpoint{URL: server.URL, Model: "m"}))
	row, _ := client.Send(t.Context(), suite.Probe{Name: "long", Prompt: strings.Repeat("word ", 1<<20)})
	checkRow(t, row, `{"status":413}`)
}

func TestALineHearsAServerThatAnswersAndStopsReading(t *testing.T) {
	for status, want := range map[int]string{429: `{"error":"rate_limited","total_ms":500}`, 413: `{"error":"http","total_ms":500}`} {
		inBubble(t, fmt.Sprint(status), func(t *testing.T) {
			deaf := func(w http.ResponseWriter, _ *http.Request) {
				connection, _, _ := w.(http.Hijacker).Hijack()
				t.Cleanup(func() { connection.Close() })
				time.Sleep(500 * ms)
				fmt.Fprintf(connection, "HTTP/1.1 %d No\r\nContent-Length: 2\r\n\r\n{}", status)
			}
			client := onALine(t, clientFor(t, suite.Endpoint{}, inTurn(answer, deaf, answer, answer)))
			long := suite.Probe{Name: "long", Prompt: strings.Repeat("word ", 1<<14)}
			row, _ := client.Send(t.Context(), long)
			checkRow(t, row, want)
			checkRow(t, mustSend(t, client, long), `{"conn_reused":false}`)
			checkRow(t, mustSend(t, client, long), `{"conn_reused":true}`)
		})
	}
}

func TestARequestOnALineCanBeCanceled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := onALine(t, clientFor(t, suite.Endpoint{}, inTurn(answer, hang)))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		row, _ := client.Send(ctx, question)
		checkRow(t, row, `{"error":"canceled","total_ms":1000}`)
	})
}

func TestEachOpenStreamHasAConnectionThatLaterOnesUse(t *testing.T) {
	const streams = 20
	for url, want := range map[string]string{testURL: "endpoint.test:80", "http://" + proxiedHost: proxyHost} {
		inBubble(t, want, func(t *testing.T) {
			pipes := serve(t, answer)
			client := pipes.client(t, suite.Endpoint{URL: url}, "", nil)
			ForManyStreams()(client)
			for _, count := range []int{1, streams, streams} {
				var open sync.WaitGroup
				for range count {
					open.Go(func() {
						row, _ := client.Send(t.Context(), question)
						checkRow(t, row, `{"ttft_ms":200}`)
					})
				}
				open.Wait()
			}
			if !slices.Equal(pipes.dialed, slices.Repeat([]string{want}, streams)) {
				t.Errorf("dialed %v, want %s %d times", pipes.dialed, want, streams)
			}
		})
	}
}

func TestALineSpeaksTLSAsTheColdRunDid(t *testing.T) {
	server := httptest.NewUnstartedServer(instant)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	client := onALine(t, loopbackClient(t, suite.Endpoint{
		URL: server.URL, Model: "m", CAFile: "ca.pem", CA: testkit.CertificatePEM(server),
	}))
	if first := mustSend(t, client, question); !first.Connect.Known || !first.TLS.Known || first.TLS.Value > first.FirstByte.Value {
		t.Errorf("TCP %v, TLS %v, first byte %v", first.Connect, first.TLS, first.FirstByte)
	}
	checkRow(t, mustSend(t, client, question), `{"conn_reused":true,"tcp_ms":null,"tls_ms":null}`)

	client.Close()
	client.transport.TLSClientConfig = new(tls.Config)
	_, failure := client.Send(t.Context(), question)
	checkText(t, fmt.Sprint(failure), "certificate is not trusted")
}

func TestALineThatCannotConnectSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := onALine(t, clientFor(t, suite.Endpoint{}, answer))
		client.transport.DialContext = new(testkit.Network).Dial
		row, failure := client.Send(t.Context(), question)
		if row.Error != ledger.ErrorConnect || failure.cause != causeUnreachable {
			t.Errorf("got %s: %v", row.Error, failure)
		}
	})
}
