package testkit_test

import (
	"errors"
	"syscall"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestEachEndpointIsTimedExactly(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		for _, millis := range []float64{7, 20_000} {
			url := network.Serve(t, upstream.New(upstream.Config{TTFT: time.Duration(millis) * time.Millisecond}))
			client, err := probe.NewClient(suite.Endpoint{URL: url + "/v1", Model: "m"}, "", testkit.Env(nil), probe.WithDialer(network.Dial))
			testkit.Must(t, err)
			if row, failure := client.Send(t.Context(), suite.Probe{Prompt: "hi"}); failure != nil || row.TTFT.Value != millis {
				t.Errorf("TTFT is %v ms, want %v: %v", row.TTFT.Value, millis, failure)
			}
		}
	})
}

func TestAClosedListenerRefuses(t *testing.T) {
	var network testkit.Network
	listener, err := network.Listen("tcp", "")
	testkit.Must(t, errors.Join(err, listener.Close()))
	for _, address := range []string{listener.Addr().String(), "nowhere.test:80"} {
		if _, err := network.Dial(t.Context(), "tcp", address); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("dialling %s: %v", address, err)
		}
	}
}
