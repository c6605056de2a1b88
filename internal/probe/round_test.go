package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
)

func collect(ctx context.Context, plan Plan) ([]ledger.Row, error) {
	if plan.Probes == nil {
		plan.Probes = []suite.Probe{question}
	}
	var rows []ledger.Row
	err := RunRound(ctx, plan, func(row ledger.Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// outline writes each row as its run and its error, if any.
func outline(rows []ledger.Row) string {
	words := make([]string, len(rows))
	for i, row := range rows {
		words[i] = strings.TrimSuffix(fmt.Sprintf("%d:%s", row.Run, row.Error), ":")
	}
	return strings.Join(words, " ")
}

func TestRoundPlacesItsRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		second := suite.Probe{Name: "second", Prompt: "And?", Labels: map[string]string{"size": "small"}}
		rows, err := collect(t.Context(), Plan{
			RoundID: "r1", Tag: "ci", Runs: 2, Attempt: 2, Probes: []suite.Probe{question, second}, Head: clientFor(t, suite.Endpoint{}, answer),
			Labels: map[string]string{"size": "any", "team": "search"}, Versions: map[string]string{"index": "7"},
		})
		if got := outline(rows); err != nil || got != "0 0 1 1 2 2" {
			t.Fatalf("got %s, %v", got, err)
		}
		checkRow(t, rows[0], `{"v":1,"round":"r1","tag":"ci","probe":"question","cold":true,"arm":null,"attempt":2,"cache":"bust",
			"planned_runs":2,"planned_probes":2,"labels":{"size":"any","team":"search"},"versions":{"index":"7"},
			"time":"2000-01-01T00:00:00Z","conn_reused":false,"max_tokens":128}`)
		warm := slices.IndexFunc(rows, func(row ledger.Row) bool { return row.Probe == "second" && row.Run == 1 })
		checkRow(t, rows[warm], `{"probe":"second","cold":false,"labels":{"size":"small","team":"search"},"conn_reused":true}`)
	})
}

func TestPairsAreBalancedAndInRandomOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := clientFor(t, suite.Endpoint{}, answer)
		leaders := func(seed uint64) (order []ledger.Arm) {
			rows, err := collect(t.Context(), Plan{Runs: 30, Head: client, Base: client, Seed: seed})
			if err != nil || len(rows) != 62 {
				t.Fatalf("got %d rows, %v", len(rows), err)
			}
			for pair := range slices.Chunk(rows, 2) {
				if pair[0].Run != len(order) || pair[1].Run != len(order) || pair[0].Arm == pair[1].Arm {
					t.Fatalf("pair %d is %s", len(order), outline(pair))
				}
				order = append(order, pair[0].Arm)
			}
			return order[1:]
		}
		order := leaders(1)
		for block := range slices.Chunk(order, 2) {
			if block[0] == block[1] {
				t.Fatalf("the order is not balanced: %v", order)
			}
		}
		if !slices.Equal(order, leaders(1)) || slices.Equal(order, leaders(2)) {
			t.Error("the order does not follow the seed")
		}
	})
}

func TestRoundStopsEarly(t *testing.T) {
	limited := refuse(http.StatusTooManyRequests, `{"error":{"message":"slow down"}}`)
	cases := []struct {
		name     string
		handler  http.HandlerFunc
		requests int
		want     []string
	}{
		{"wrong key", refuse(401, `{"error":{"message":"Incorrect key"}}`), 2, []string{"refused the key", "401", "API_KEY"}},
		{"wrong key as a 400", refuse(400, `{"error":{"message":"API key not valid."}}`), 2, []string{"refused the key"}},
		{"wrong model", refuse(404, `{"error":"model 'asked' not found"}`), 2, []string{`model "asked"`, "--model"}},
		{"wrong URL", http.NotFound, 2, []string{"endpoint.test/v1/chat/completions", "404", "--url"}},
		{"a web page", refuse(200, "<!doctype html>\n<html></html>"), 2, []string{"a web page", "--url"}},
		{"no streaming", refuse(200, `{"choices":[{"message":{"content":"hi"}}]}`), 2, []string{"plain JSON, not a stream"}},
		{"hidden reasoning", script(write{0, data(`{"choices":[{"finish_reason":"length"}]}`) + done}), 5,
			[]string{"hidden reasoning used up max_tokens (128)"}},
		{"always failing", refuse(500, "broken"), 6, []string{`HTTP 500 ("broken")`}},
		{"always timing out", hang, 6, []string{"timed out after 2m0s", "timeout in [endpoint]"}},
		{"always rate limited", limited, 8, []string{"turned away 8 times in 1m4s", "slow down", "requests_per_minute"}},
		{"rate limited for minutes", withHeaders(limited, "Retry-After", "60"), 3, []string{"turned away 3 times"}},
		{"rate limited for a day", withHeaders(limited, "Retry-After", "86400"), 1, []string{"a wait of 24h0m0s"}},
		{"no quota", refuse(429, `{"error":{"code":"insufficient_quota"}}`), 2, []string{"no quota left"}},
		{"timing out after a good start", inTurn(append([]http.HandlerFunc{answer}, slices.Repeat([]http.HandlerFunc{hang}, 30)...)...),
			11, []string{"10 failed requests"}},
	}
	for _, c := range cases {
		inBubble(t, c.name, func(t *testing.T) {
			rows, err := collect(t.Context(), Plan{Runs: 30, Head: clientFor(t, suite.Endpoint{}, c.handler)})
			stop, stopped := errors.AsType[*StopError](err)
			if !stopped || stop.Loopback() || len(rows) != c.requests {
				t.Fatalf("got %v after %s, want a stop after %d requests", err, outline(rows), c.requests)
			}
			checkText(t, err.Error(), c.want...)
		})
	}
}

func checkText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func TestUnreachableEndpointStopsTheRound(t *testing.T) {
	refused := WithDialer(func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	})
	for address, loopback := range map[string]bool{"http://localhost:9": true, "http://[::1]:9": true, testURL: false} {
		client, err := NewClient(suite.Endpoint{URL: address, Model: "m"}, "", noEnvironment, refused)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := collect(t.Context(), Plan{Runs: 30, Head: client})
		stop, stopped := errors.AsType[*StopError](err)
		if !stopped || stop.Loopback() != loopback || outline(rows) != "0:connect 1:connect 2:connect" {
			t.Fatalf("%s: got %v after %s", address, err, outline(rows))
		}
		checkText(t, err.Error(), "cannot reach "+client.URL(), "refused", "--url")
	}
}

func TestShortRoundWithNoAnswerIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		good, bad := clientFor(t, suite.Endpoint{}, answer), clientFor(t, suite.Endpoint{}, refuse(500, ""))
		_, err := collect(t.Context(), Plan{Runs: 1, Head: good, Base: bad})
		checkText(t, fmt.Sprint(err), "on the base got no answer", "HTTP 500")
	})
}

func TestOneFailureInThreeRunsOn(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"500": refuse(500, ""), "404": refuse(404, ""), "401": refuse(401, ""), "timeout": hang,
		"dropped": thenCut(func(http.ResponseWriter, *http.Request) { time.Sleep(2 * crossingTime) }), "truncated": script(write{0, text("a")}), "empty": script(write{0, done}),
	} {
		inBubble(t, name, func(t *testing.T) {
			explained := 0
			rows, err := collect(t.Context(), Plan{
				Runs: 29, Head: clientFor(t, suite.Endpoint{}, inTurn(answer, fault, answer)),
				Explain: func(ledger.Row, string) { explained++ },
			})
			if err != nil || len(rows) != 30 || explained != 10 {
				t.Errorf("got %v and %d explanations after %s", err, explained, outline(rows))
			}
		})
	}
}

func TestRateLimitIsRecordedAndRetried(t *testing.T) {
	limited := refuse(http.StatusTooManyRequests, "")
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		wait    time.Duration
	}{
		"seconds":       {withHeaders(limited, "Retry-After", "1.5"), 1500 * ms},
		"milliseconds":  {withHeaders(limited, "Retry-After", "9", "Retry-After-Ms", "40"), 40 * ms},
		"a date":        {withHeaders(limited, "Retry-After", "Sat, 01 Jan 2000 00:00:07 GMT"), 7 * time.Second},
		"nonsense":      {withHeaders(limited, "Retry-After", "-1"), firstBackoff},
		"in the stream": {script(write{0, data(`{"error":{"type":"rate_limit_error"}}`)}), hangUpWait + firstBackoff},
	} {
		inBubble(t, name, func(t *testing.T) {
			rows, err := collect(t.Context(), Plan{Runs: 1, Head: clientFor(t, suite.Endpoint{}, inTurn(c.handler, answer))})
			if got := outline(rows); err != nil || got != "0:rate_limited 0 1:rate_limited 1" {
				t.Fatalf("got %s, %v", got, err)
			}
			if waited := rows[1].Time.Sub(rows[0].Time); waited != c.wait {
				t.Errorf("waited %s, want %s", waited, c.wait)
			}
			checkRow(t, rows[1], `{"ttft_ms":200}`)
		})
	}
}

func TestAnOverloadIsAFailureOnceTheServerHasAnswered(t *testing.T) {
	for name, overloaded := range map[string]http.HandlerFunc{
		"529":           refuse(529, ""),
		"429":           refuse(429, `{"error":{"message":"The engine is currently overloaded."}}`),
		"in the stream": script(write{0, data(`{"error":{"type":"overloaded_error"}}`)}),
	} {
		inBubble(t, name, func(t *testing.T) {
			rows, err := collect(t.Context(), Plan{Runs: 3, Head: clientFor(t, suite.Endpoint{}, inTurn(overloaded, answer, overloaded))})
			if got := outline(rows); err != nil || got != "0:overloaded 0 1:overloaded 2:overloaded 3" {
				t.Fatalf("got %s, %v", got, err)
			}
			if got := rows[2].Failure(); got != metric.Failed {
				t.Errorf("the row counts as %q", got)
			}
		})
	}
}

func TestCanceledRequestIsARow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 400*ms)
		defer cancel()
		rows, err := collect(ctx, Plan{Runs: 30, Head: clientFor(t, suite.Endpoint{}, answer)})
		if got := outline(rows); !errors.Is(err, context.DeadlineExceeded) || got != "0 1:canceled" {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func TestRoundEndsWhenARowCannotBeKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full, calls := errors.New("disk full"), 0
		plan := Plan{Runs: 30, Probes: []suite.Probe{question}, Head: clientFor(t, suite.Endpoint{}, answer)}
		err := RunRound(t.Context(), plan, func(ledger.Row) error { calls++; return full })
		if !errors.Is(err, full) || calls != 1 {
			t.Errorf("got %v after %d rows", err, calls)
		}
	})
}

func TestColdIsRefusedBeforeAnythingIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cold := suite.Probe{Name: "start", Prompt: "Hi", Cache: suite.CacheCold}
		rows, err := collect(t.Context(), Plan{Runs: 1, Probes: []suite.Probe{question, cold}, Head: clientFor(t, suite.Endpoint{}, answer)})
		if len(rows) > 0 {
			t.Errorf("sent %s", outline(rows))
		}
		checkText(t, fmt.Sprint(err), `probe "start"`, `cache = "cold"`, `protocol = "ollama"`)
	})
}

func TestEstimate(t *testing.T) {
	probes := []suite.Probe{{Prompt: strings.Repeat("x", 400), MaxTokens: 10, Cache: suite.CacheReuse}, {Prompt: "abcd"}}
	want := Cost{Requests: 6, InputTokens: 3*100 + 3*(1+9), OutputTokens: 3*10 + 3*128}
	if diff := cmp.Diff(want, Estimate(probes, 2)); diff != "" {
		t.Error(diff)
	}
}
