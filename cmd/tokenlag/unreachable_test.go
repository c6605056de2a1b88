package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// recordedEndpoint returns a way to run commands on an endpoint once it has a baseline.
func recordedEndpoint(t *testing.T, url string, options ...probe.Option) func(command string) (exit.Code, string) {
	baselinePath := t.TempDir() + "/baseline.json"
	tokenlag := func(command string) (exit.Code, string) {
		var output strings.Builder
		a := newApp(testkit.Env(nil), &output, &output)
		a.clientOptions = options
		return a.run(t.Context(), []string{command, "--url", url, "--model", "m", "--runs", "10", "--baseline", baselinePath}), output.String()
	}
	if code, output := tokenlag("record"); code != exit.OK {
		t.Fatal(output)
	}
	return tokenlag
}

func TestCheckOfAnUnreachableEndpointIsInconclusive(t *testing.T) {
	server := httptest.NewServer(upstream.New(upstream.Config{Chunks: 1}))
	defer server.Close()
	tokenlag := recordedEndpoint(t, server.URL)
	server.Close()
	code, output := tokenlag("check")
	if code != exit.Inconclusive || !strings.Contains(output, "refused") || !strings.Contains(output, "--url") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}

func TestProbeWithOnlyAGoodColdRunMeasuredNothing(t *testing.T) {
	endpoint := upstream.New(upstream.Config{Chunks: 1})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if endpoint.Requests() > 0 {
			http.Error(w, "down", http.StatusInternalServerError)
			return
		}
		endpoint.ServeHTTP(w, r)
	}))
	defer server.Close()
	var output strings.Builder
	args := []string{"probe", "--url", server.URL, "--model", "m", "--runs", "3", "--out", t.TempDir() + "/rows.jsonl"}
	code := run(t.Context(), args, testkit.Env(nil), &output, &output)
	if code != exit.Inconclusive || !strings.Contains(output.String(), "every warm request failed") {
		t.Errorf("exit code %d:\n%s", code, output.String())
	}
}

func TestRegressionStandsWhenTheEndpointFailsBeforeItIsConfirmed(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		const roundOf, fingerprint = 11, 11
		endpoint := upstream.New(upstream.Config{Chunks: 1, TTFT: 100 * time.Millisecond})
		var requests atomic.Int32
		url := network.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && requests.Add(1) > 2*(roundOf+fingerprint) {
				http.Error(w, "expired", http.StatusUnauthorized)
				return
			}
			endpoint.ServeHTTP(w, r)
		}))
		tokenlag := recordedEndpoint(t, url, probe.WithDialer(network.Dial))
		endpoint.Set(upstream.Config{Chunks: 1, TTFT: 200 * time.Millisecond})
		if code, output := tokenlag("check"); code != exit.Failed || !strings.Contains(output, "the first one stands") {
			t.Errorf("exit code %d:\n%s", code, output)
		}
	})
}
