package probe

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// routes answers the control with one handler and the runs with another.
func routes(control, model http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			control(w, r)
		} else {
			model(w, r)
		}
	}
}

func after(wait time.Duration, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if pause.For(r.Context(), wait) == nil {
			handler(w, r)
		}
	}
}

var notFound = after(30*ms, http.NotFound)

type controlled struct {
	warm        []ledger.Row
	notes       []string
	timed       int
	connections int
}

func runControlled(t *testing.T, endpoint suite.Endpoint, handler http.HandlerFunc) (got controlled) {
	t.Helper()
	endpoint.Control = cmp.Or(endpoint.Control, suite.ControlOn)
	server := serve(t, handler)
	rows, err := collect(t.Context(), Plan{
		Runs: 30, Head: server.client(t, endpoint, testKey, nil), Note: func(note string) { got.notes = append(got.notes, note) },
	})
	testkit.Must(t, err)
	got.warm, got.connections = slices.DeleteFunc(rows, func(row ledger.Row) bool { return row.Cold || !row.OK }), len(server.dialed)
	for _, row := range got.warm {
		if row.Control.Known {
			got.timed++
		}
	}
	if len(got.warm) != 30 {
		t.Fatalf("got %d good warm runs", len(got.warm))
	}
	return got
}

func TestEachProtocolHasAControl(t *testing.T) {
	const host = "https://endpoint.test"
	for _, c := range []struct{ protocol, url, control, want string }{
		{"openai", "/api/v1?api-version=7", "", "/api/v1/models?api-version=7"},
		{"responses", "", "", "/v1/models"},
		{"anthropic", "", "", "/v1/models"},
		{"gemini", "?key=k", "", "/v1beta/models?key=k"},
		{"ollama", "/behind", "", "/behind/api/version"},
		{"bedrock", "", "", "/"},
		{"custom", "/ask", "", ""},
		{"custom", "/ask", "true", "/v1/models"},
		{"custom", "/ask", "/health?deep=0", "/health?deep=0"},
		{"openai", "", "false", ""},
	} {
		endpoint := suite.Endpoint{URL: host + c.url, Model: "m", Protocol: c.protocol, Control: c.control}
		if c.protocol == "custom" {
			endpoint.Body = `{"q":"{{prompt}}"}`
		}
		client, err := NewClient(endpoint, "", noEnvironment)
		testkit.Must(t, err)
		if got := client.control.url; (got == nil) != (c.want == "") || got != nil && got.String() != host+c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnyAnswerTimesThePathOverTheRunsConnection(t *testing.T) {
	for _, status := range []int{200, 302, 401, 404, 500} {
		inBubble(t, fmt.Sprint(status), func(t *testing.T) {
			got := runControlled(t, suite.Endpoint{}, routes(after(30*ms, refuse(status, "words")), answer))
			if got.timed != 30 || got.connections != 1 || got.notes != nil {
				t.Errorf("got %d controls on %d connections, and %q", got.timed, got.connections, got.notes)
			}
			checkRow(t, got.warm[9], `{"control_ms":30,"ttft_ms":200,"total_ms":220,"text_bytes":7}`)
		})
	}
}

func TestAControlThatCouldDisturbIsDropped(t *testing.T) {
	hangUp := func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(connection, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
		time.Sleep(20 * ms)
		connection.Close()
	}
	for _, c := range []struct {
		name    string
		control http.HandlerFunc
		want    string
	}{
		{"closes", withHeaders(notFound, "Connection", "close"), "closes the connection"},
		{"hangs up unannounced", hangUp, "closes the connection"},
		{"closes every other time", inTurn(notFound, withHeaders(notFound, "Connection", "close")), "closes the connection"},
		{"never answers", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "got no answer"},
		{"rate limited", refuse(429, ""), "was rate limited"},
		{"hangs", hang, "slow to answer"},
		{"never ends", script(write{0, "a"}, write{time.Hour, "b"}), "slow to answer"},
		{"slow", after(600*ms, notFound), "slower to answer than the model"},
		{"huge", refuse(200, strings.Repeat("x", 2*maxControlBytes)), "more than 4 MiB"},
	} {
		inBubble(t, c.name, func(t *testing.T) {
			got := runControlled(t, suite.Endpoint{}, routes(c.control, answer))
			if got.timed > 1 || len(got.notes) != 1 {
				t.Fatalf("got %d controls, and %q", got.timed, got.notes)
			}
			checkText(t, got.notes[0], "GET "+testURL+"/models", c.want)
			for _, row := range got.warm {
				checkRow(t, row, `{"ttft_ms":200,"conn_reused":true}`)
			}
		})
	}
}

func TestARareFaultOfTheControlIsForgiven(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{"closes": withHeaders(notFound, "Connection", "close"), "slow": after(600*ms, notFound)} {
		inBubble(t, name, func(t *testing.T) {
			got := runControlled(t, suite.Endpoint{}, routes(inTurn(append(slices.Repeat([]http.HandlerFunc{notFound}, 19), fault)...), answer))
			if got.timed != 30 || got.notes != nil || slices.ContainsFunc(got.warm, func(row ledger.Row) bool { return !row.ConnReused.Value }) {
				t.Errorf("got %d controls and %q, or a warm run had to connect", got.timed, got.notes)
			}
		})
	}
}

func TestARunThatIsRateLimitedEndsTheControl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := runControlled(t, suite.Endpoint{}, routes(notFound, inTurn(answer, answer, answer, refuse(429, ""))))
		if got.timed != 2 || len(got.notes) != 1 {
			t.Fatalf("got %d controls, and %q", got.timed, got.notes)
		}
		checkText(t, got.notes[0], "rate limit")
	})
}

func TestTheControlLendsNoConnection(t *testing.T) {
	for name, c := range map[string]struct {
		connections string
		model       http.HandlerFunc
	}{"fresh": {suite.ConnectionsFresh, answer}, "closed after each stream": {"", withHeaders(answer, "Connection", "close")}} {
		inBubble(t, name, func(t *testing.T) {
			got := runControlled(t, suite.Endpoint{Connections: c.connections}, routes(notFound, c.model))
			if got.timed != 30 || got.connections < 62+7 || got.notes != nil {
				t.Errorf("got %d controls on %d connections, and %q", got.timed, got.connections, got.notes)
			}
		})
	}
}

func TestOnlyTheEndpointsOwnServerGetsTheKey(t *testing.T) {
	for control, wantKey := range map[string]bool{
		"/health": true, "http://ENDPOINT.test:80/health": true,
		"http://other.test/health": false, "http://endpoint.test:81/health": false,
	} {
		inBubble(t, control, func(t *testing.T) {
			var seen string
			record := func(_ http.ResponseWriter, r *http.Request) { seen = fmt.Sprint(r.URL, r.Header) }
			endpoint := suite.Endpoint{URL: testURL + "?code=in-query", Control: control, Headers: map[string]string{"X-Tenant": "in-header"}}
			if got := runControlled(t, endpoint, routes(record, answer)); got.timed != 30 || wantKey != (got.connections == 1) {
				t.Errorf("got %d controls on %d connections", got.timed, got.connections)
			}
			if strings.Contains(seen, testKey) != wantKey || strings.Contains(seen, "in-header") != wantKey || strings.Contains(seen, "in-query") {
				t.Errorf("the control carried %s", seen)
			}
		})
	}
}

func TestEachArmTimesItsOwnPath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endpoint := suite.Endpoint{Control: suite.ControlOn}
		near, far := clientFor(t, endpoint, routes(notFound, answer)), clientFor(t, endpoint, after(100*ms, routes(notFound, answer)))
		rows, err := collect(t.Context(), Plan{Runs: 4, Base: near, Head: far})
		testkit.Must(t, err)
		for _, row := range rows {
			checkRow(t, row, map[ledger.Arm]string{ledger.ArmBase: `{"control_ms":30}`, ledger.ArmHead: `{"control_ms":130}`}[row.Arm])
		}
	})
}

func TestARequestOutsideARoundHasNoControl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unwanted := func(http.ResponseWriter, *http.Request) { t.Error("a load test would send controls") }
		mustSend(t, clientFor(t, suite.Endpoint{Control: suite.ControlOn}, routes(unwanted, answer)), question)
	})
}
