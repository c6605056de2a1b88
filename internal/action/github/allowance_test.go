package github

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// connectTo returns a client of a server on the fake clock.
func connectTo(t *testing.T, network *testkit.Network, server http.HandlerFunc) *Client {
	network.AsDefault(t)
	client, err := New(network.Serve(t, server), "acme/app", "token")
	testkit.Must(t, err)
	return client
}

func TestAllCallsOfAStepEndWithinTwoMinutes(t *testing.T) {
	after := func(r *http.Request, wait time.Duration) bool {
		select {
		case <-time.After(wait):
			return true
		case <-r.Context().Done():
			return false
		}
	}
	for name, server := range map[string]http.HandlerFunc{
		"silent": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"a body that never ends": func(w http.ResponseWriter, r *http.Request) {
			for after(r, time.Second) {
				fmt.Fprint(w, " ")
				_ = http.NewResponseController(w).Flush()
			}
		},
		"slow faults": func(w http.ResponseWriter, r *http.Request) {
			after(r, 9*time.Second)
			w.WriteHeader(http.StatusBadGateway)
		},
		"slow pages without end": func(w http.ResponseWriter, r *http.Request) {
			after(r, 5*time.Second)
			w.Header().Set("Link", `<http://`+r.Host+`/?page=2>; rel="next"`)
			fmt.Fprint(w, "[]")
		},
		"rate limits": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "40")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
				client, started := connectTo(t, network, server), time.Now()
				for range 50 {
					if _, err := client.HasLabel(t.Context(), 1, "label"); err == nil {
						t.Fatal("no error")
					}
				}
				if held := time.Since(started); held > 2*time.Minute {
					t.Errorf("the step was held for %s", held)
				}
			})
		})
	}
}

func TestAnOutageBeforeTheRoundLeavesTimeForTheComment(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		var back atomic.Bool
		client := connectTo(t, network, func(w http.ResponseWriter, r *http.Request) {
			if !back.Load() {
				<-r.Context().Done()
			}
			time.Sleep(time.Second)
			fmt.Fprint(w, "null")
		})
		for range 4 {
			if _, err := client.ReadFile(t.Context(), "main", "file"); !errors.Is(err, errSilent) {
				t.Fatalf("during the outage: %v", err)
			}
		}
		time.Sleep(time.Hour)
		back.Store(true)
		testkit.Must(t, client.SetComment(t.Context(), 1, Topic{Name: "topic"}, func(string) string { return "text" }))
	})
}

func TestManySlowCallsThatAreSparingLeaveTimeForTheComment(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		client := connectTo(t, network, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(2 * time.Second)
			fmt.Fprint(w, "null")
		})
		var err error
		for range 100 {
			_, err = client.HasLabel(Sparing(t.Context()), 1, "label")
		}
		if !errors.Is(err, errOutOfTime) {
			t.Errorf("after 200 seconds' worth of calls: %v", err)
		}
		testkit.Must(t, client.SetComment(t.Context(), 1, Topic{Name: "topic"}, func(string) string { return "text" }))
	})
}
