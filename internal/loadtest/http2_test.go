package loadtest

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// The server answers no request of the burst until it has them all, so one that waited for a stream would time out.
func TestNoRequestWaitsBehindTheStreamLimit(t *testing.T) {
	const burst = 24
	for _, streams := range []int{1, 5} {
		t.Run(fmt.Sprint(streams), func(t *testing.T) {
			var arrived, connections atomic.Int32
			all, endpoint := make(chan struct{}), upstream.New(upstream.Config{})
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch place := arrived.Add(1); {
				case r.ProtoMajor != 2:
					t.Errorf("a request came over %s", r.Proto)
				case place == 1+burst:
					close(all)
				case place > 1:
					select {
					case <-all:
					case <-r.Context().Done():
					}
				}
				endpoint.ServeHTTP(w, r)
			}))
			server.EnableHTTP2, server.Config.HTTP2 = true, &http.HTTP2Config{MaxConcurrentStreams: streams}
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
				if state == http.StateNew {
					connections.Add(1)
				}
			}
			server.StartTLS()
			defer server.Close()
			client, err := probe.NewClient(suite.Endpoint{
				URL: server.URL + "/v1", Model: "m", Timeout: 15 * time.Second,
				CAFile: "ca.pem", CA: testkit.CertificatePEM(server),
			}, "", testkit.Env(nil), probe.ForManyStreams())
			testkit.Must(t, err)
			defer client.Close()

			plan := newPlan(burst, time.Second)
			plan.Arrivals, plan.Burst = suite.ArrivalsBurst, burst
			rows := 0
			result, err := Runner{Send: NewSender(client, func(why string) { t.Log(why) }), Write: func(ledger.Row) error { rows++; return nil }}.Run(t.Context(), plan)
			testkit.Must(t, err)
			if step := result.Steps[0]; step.Good != burst {
				t.Errorf("%d of %d requests were answered, in %d rows: %v", step.Good, burst, rows, step.Failures)
			}
			// One more asks for the limit.
			if want := (burst+streams-1)/streams + 1; int(connections.Load()) != want || rows != 1+burst {
				t.Errorf("%d connections and %d rows, want %d and %d", connections.Load(), rows, want, 1+burst)
			}
		})
	}
}
