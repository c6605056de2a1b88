package probe

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// instant serves the tests on the real clock. It gives its length, so that keeping
// the connection does not depend on the body's end coming within drainTime.
var instant = withHeaders(script(write{0, text("a") + done}), "Content-Length", strconv.Itoa(len(text("a")+done)))

func TestRequestHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got *http.Request
		endpoint := suite.Endpoint{Headers: map[string]string{"x-team": "${TEAM}/$UNIT at $5", "Host": "virtual.test"}}
		client := serve(t, func(w http.ResponseWriter, r *http.Request) { got = r; answer(w, r) }).
			client(t, endpoint, " "+testKey+"\n", map[string]string{"TEAM": "search", "UNIT": "web\n"})
		first, row := mustSend(t, client, question), mustSend(t, client, question)
		for name, want := range map[string]string{
			"Authorization": "Bearer " + testKey, "X-Team": "search/web at $5", "Accept-Encoding": "", "Content-Type": "application/json",
		} {
			if got.Header.Get(name) != want {
				t.Errorf("%s is %q, want %q", name, got.Header.Get(name), want)
			}
		}
		parent := regexp.MustCompile(`^00-([0-9a-f]{32})-[0-9a-f]{16}-01$`).FindStringSubmatch(got.Header.Get("Traceparent"))
		if parent == nil || parent[1] != row.TraceID || row.TraceID == first.TraceID || got.Host != "virtual.test" {
			t.Errorf("traceparent is %v for the trace %s, at %s", parent, row.TraceID, got.Host)
		}
	})
}

func TestCredentialsInTheURLAreSentAndNotShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			refuse(404, "no route for "+r.URL.Query().Get("code")+" with "+password)(w, r)
		}).client(t, suite.Endpoint{URL: "http://user:hunter22@endpoint.test/v1?code=opensesame"}, "", nil)
		_, failure := client.Send(t.Context(), question)
		checkText(t, failure.String(), "http://endpoint.test/v1/chat/completions is not", "no route for [removed] with [removed]")
	})
}

func TestNewClientRefusesBadSettings(t *testing.T) {
	for want, c := range map[string]struct {
		endpoint suite.Endpoint
		key      string
	}{
		`"grpc" is not one of openai, `: {endpoint: suite.Endpoint{Protocol: "grpc"}},
		"needs a body template":         {endpoint: suite.Endpoint{Protocol: "custom"}},
		"variable TOKEN, which is not":  {endpoint: suite.Endpoint{Headers: map[string]string{"X-Token": "${TOKEN}"}}},
		"X-Token in [endpoint] holds a": {endpoint: suite.Endpoint{Headers: map[string]string{"X-Token": "a\nb"}}},
		"ca.pem holds no PEM":           {endpoint: suite.Endpoint{CAFile: "ca.pem", CA: []byte("text")}},
		"the key in MY_KEY holds a":     {endpoint: suite.Endpoint{APIKeyEnv: "MY_KEY"}, key: "a\nb"},
	} {
		c.endpoint.URL, c.endpoint.Model = testURL, "m"
		_, err := NewClient(c.endpoint, c.key, noEnvironment)
		checkText(t, fmt.Sprint(err), want)
	}
}

func TestMendsUseTheCallersNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := serve(t, refuse(401, ""))
		endpoint := suite.Endpoint{URL: testURL, Model: "m"}
		client, err := clientFrom(originOf(endpoint, suite.Probe{}, setting.Workflow), endpoint, "", noEnvironment, []Option{WithDialer(pipes.dial)})
		if err != nil {
			t.Fatal(err)
		}
		_, failure := client.Send(t.Context(), question)
		checkText(t, failure.String(), "none was sent", "the `api-key` input")
		if !failure.Misconfigured() {
			t.Error("a missing key is not called a misconfiguration")
		}
	})
}

func TestConnectionsAreKeptOrFresh(t *testing.T) {
	const streams = 200
	lateEnd := script(write{200 * ms, text("a") + done}, write{220 * ms, ""})
	for setting, want := range map[string]int{suite.ConnectionsKept: streams, suite.ConnectionsFresh: 3 * streams} {
		inBubble(t, setting, func(t *testing.T) {
			pipes := serve(t, lateEnd)
			client := pipes.client(t, suite.Endpoint{Connections: setting}, "", nil)
			for wave := range 3 {
				var group sync.WaitGroup
				for range streams {
					group.Go(func() {
						row, _ := client.Send(t.Context(), question)
						checkRow(t, row, fmt.Sprintf(`{"total_ms":200,"conn_reused":%v}`, wave > 0 && setting == suite.ConnectionsKept))
					})
				}
				group.Wait()
			}
			if len(pipes.dialed) != want {
				t.Errorf("opened %d connections, want %d", len(pipes.dialed), want)
			}
		})
	}
}

// llama.cpp promises to keep a connection, and closes it a moment after each stream.
func TestAServerThatHangsUpAfterEachStreamCausesNoFailures(t *testing.T) {
	for delay, want := range map[time.Duration]string{ms: "0 1 2 3 4", hangUpWait + 50*ms: "0 1:resent 1 2 3 4"} {
		inBubble(t, delay.String(), func(t *testing.T) {
			var handlers sync.WaitGroup
			defer handlers.Wait()
			client := clientFor(t, suite.Endpoint{}, func(w http.ResponseWriter, r *http.Request) {
				readJSON(r)
				connection, _, _ := w.(http.Hijacker).Hijack()
				handlers.Go(func() {
					body := text("a") + done
					fmt.Fprintf(connection, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
					time.Sleep(delay)
					connection.Close()
				})
			})
			if rows, err := collect(t.Context(), Plan{Runs: 4, Head: client}); err != nil || outline(rows) != want {
				t.Errorf("got %s, %v; want %s", outline(rows), err, want)
			}
		})
	}
}

func TestTheTransportRepeatsNoRequestUnrecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int32
		handler := inTurn(answer, thenCut(script()))
		// This header would make net/http repeat the request.
		endpoint := suite.Endpoint{Headers: map[string]string{"Idempotency-Key": "1"}}
		client := clientFor(t, endpoint, func(w http.ResponseWriter, r *http.Request) { requests.Add(1); handler(w, r) })
		mustSend(t, client, question)
		row, _ := client.Send(t.Context(), question)
		if row.Error != "connect" || requests.Load() != 2 {
			t.Errorf("got %q after %d requests", row.Error, requests.Load())
		}
	})
}

func TestTimeLimits(t *testing.T) {
	var pings []write
	for second := range 200 {
		pings = append(pings, write{time.Duration(second) * time.Second, ": ping\n\n"})
	}
	stalls := script(write{200 * ms, text("a")}, write{time.Hour, done})
	for name, c := range map[string]struct {
		endpoint suite.Endpoint
		handler  http.HandlerFunc
		want     string
	}{
		"no response":        {suite.Endpoint{Timeout: time.Second}, hang, `{"error":"timeout","status":0,"total_ms":1000}`},
		"a stall":            {suite.Endpoint{Timeout: time.Second}, stalls, `{"error":"timeout","status":200,"total_ms":1000}`},
		"silence":            {suite.Endpoint{}, stalls, `{"error":"idle","total_ms":60200}`},
		"a chosen silence":   {suite.Endpoint{IdleTimeout: time.Second}, stalls, `{"error":"idle","total_ms":1200}`},
		"pings for ever":     {suite.Endpoint{}, script(pings...), `{"error":"timeout","total_ms":120000}`},
		"an endless error":   {suite.Endpoint{}, func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(http.StatusBadGateway); stalls(w, r) }, `{"error":"http"}`},
		"an endless event":   {suite.Endpoint{}, script(write{0, "data: " + strings.Repeat("x", 17<<20)}, write{time.Hour, ""}), `{"error":"too_large"}`},
		"a strange encoding": {suite.Endpoint{}, withHeaders(stalls, "Content-Encoding", "br"), `{"error":"stream"}`},
		"false gzip":         {suite.Endpoint{}, withHeaders(stalls, "Content-Encoding", "gzip"), `{"error":"stream"}`},
	} {
		inBubble(t, name, func(t *testing.T) {
			start := time.Now()
			row, _ := clientFor(t, c.endpoint, c.handler).Send(t.Context(), question)
			checkRow(t, row, c.want)
			if late := time.Since(start) - time.Duration(row.Total.Value)*ms; late > errorBodyTime {
				t.Errorf("Send returned %s after the failure", late)
			}
		})
	}
}

func TestProxyVariables(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var target string
		pipes := serve(t, func(w http.ResponseWriter, r *http.Request) { target = r.RequestURI; answer(w, r) })
		mustSend(t, pipes.client(t, suite.Endpoint{URL: "http://" + proxiedHost}, "", nil), question)
		if want := "http://" + proxiedHost + "/v1/chat/completions"; target != want || pipes.dialed[0] != proxyHost {
			t.Errorf("asked %v for %s", pipes.dialed, target)
		}
	})
}

func TestPrivateCAAndConnectionPhases(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(instant)
		server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()

		endpoint := suite.Endpoint{URL: server.URL, Model: "m"}
		_, failure := loopbackClient(t, endpoint).Send(t.Context(), question)
		checkText(t, fmt.Sprint(failure), "certificate is not trusted", "ca_file")

		endpoint.CAFile, endpoint.CA = "ca.pem", testkit.CertificatePEM(server)
		client := loopbackClient(t, endpoint)
		first := mustSend(t, client, question)
		if !first.Connect.Known || !first.TLS.Known || first.Connect.Value+first.TLS.Value > first.FirstByte.Value ||
			first.FirstByte.Value > first.TTFT.Value {
			t.Errorf("TCP %v, TLS %v, first byte %v, TTFT %v", first.Connect, first.TLS, first.FirstByte, first.TTFT)
		}
		checkRow(t, mustSend(t, client, question), `{"conn_reused":true,"tcp_ms":null,"tls_ms":null}`)
	}
}

func TestDNSIsTimedAndTheWrongSchemeIsNamed(t *testing.T) {
	server := httptest.NewServer(instant)
	defer server.Close()
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	if row := mustSend(t, loopbackClient(t, suite.Endpoint{URL: byName, Model: "m"}), question); !row.DNS.Known {
		t.Error("the lookup was not timed")
	}
	secure := strings.Replace(server.URL, "http:", "https:", 1)
	_, failure := loopbackClient(t, suite.Endpoint{URL: secure, Model: "m"}).Send(t.Context(), question)
	checkText(t, fmt.Sprint(failure), "try http://")
}

func loopbackClient(t *testing.T, endpoint suite.Endpoint) *Client {
	t.Helper()
	client, err := NewClient(endpoint, "", noEnvironment)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func TestCustomEndpointGetsNoPrefixUnasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var body map[string]any
		reply := withHeaders(script(write{200 * ms, "One"}, write{230 * ms, " two"}, write{250 * ms, ""}), "Content-Type", "text/plain")
		client := clientFor(t, suite.Endpoint{Body: `{"query": "{{prompt}}"}`}, func(w http.ResponseWriter, r *http.Request) {
			body = readJSON(r)
			reply(w, r)
		})
		checkRow(t, mustSend(t, client, question), `{"chunks_ms":[200,230],"total_ms":250,"cache":"reuse","tokens_estimated":true}`)
		if len(body) != 1 || body["query"] != question.Prompt {
			t.Errorf("sent %v", body)
		}
	})
}
