package loadtest

import (
	"context"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// runOverHTTP sends a cold run and five more through the real client, on fresh connections.
func runOverHTTP(t *testing.T, url string, dialer probe.Option) (step Step, explained []string) {
	t.Helper()
	client, err := probe.NewClient(suite.Endpoint{URL: url + "/v1", Model: "m", Connections: suite.ConnectionsFresh}, "", testkit.Env(nil), dialer)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	runner := Runner{
		Send:  NewSender(client, func(why string) { explained = append(explained, why) }),
		Write: func(ledger.Row) error { return nil },
	}
	result, err := runner.Run(t.Context(), newPlan(100, 50*ms))
	if err != nil {
		t.Fatal(err)
	}
	return result.Steps[0], explained
}

func TestRunningOutOfSocketsIsTheGeneratorsFault(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, pipes *testkit.Network) {
		var dials atomic.Int32
		step, explained := runOverHTTP(t, pipes.Serve(t, upstream.New(upstream.Config{})), probe.WithDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			if dials.Add(1) > 1 {
				return nil, &net.OpError{Op: "dial", Net: network, Err: os.NewSyscallError("socket", syscall.EMFILE)}
			}
			return pipes.Dial(ctx, network, address)
		}))
		if !step.GeneratorLimited || step.Failures["generator"] != 5 || len(explained) != 1 || !strings.Contains(explained[0], "ulimit") {
			t.Errorf("got %+v, explained as %q", step, explained)
		}
	})
}

func TestTheColdRunIsSentAgainOnceTheClientHasAdapted(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, pipes *testkit.Network) {
		endpoint := upstream.New(upstream.Config{})
		mux := http.NewServeMux()
		mux.Handle("/v1/", http.RedirectHandler("/v2/chat/completions", http.StatusPermanentRedirect))
		mux.Handle("/v2/", endpoint)
		if step, _ := runOverHTTP(t, pipes.Serve(t, mux), probe.WithDialer(pipes.Dial)); step.Good != 5 || endpoint.Requests() != 6 {
			t.Errorf("the endpoint had %d requests, and the step is %+v", endpoint.Requests(), step)
		}
	})
}

func TestARequestThatWasNeverTakenUpIsSentAgainUnderLoad(t *testing.T) {
	for turnedAway, wantGood := range map[int]int{1: 5, 100: 0} {
		synctest.Test(t, func(t *testing.T) {
			var rows []ledger.Row
			var mutex sync.Mutex
			sent := 0
			result, err := Runner{
				Send: func(context.Context, *probe.Prepared) (*ledger.Row, error) {
					mutex.Lock()
					defer mutex.Unlock()
					if sent++; sent > 1 && sent <= 1+turnedAway {
						return &ledger.Row{Time: time.Now(), Error: ledger.ErrorConnect}, errNotTakenUp
					}
					return &ledger.Row{Time: time.Now(), OK: true, TTFT: ledger.Some(1.0), Total: ledger.Some(1.0)}, nil
				},
				Write: func(row ledger.Row) error { rows = append(rows, row); return nil },
			}.Run(t.Context(), newPlan(100, 50*ms))
			if err != nil {
				t.Fatal(err)
			}
			step := result.Steps[0]
			if step.Requests != 5 || step.Failed != 5-wantGood || len(rows) != sent || ledger.LoadShortfall(rows) != "" {
				t.Errorf("after %d requests and %d rows, the step is %+v", sent, len(rows), step)
			}
		})
	}
}
