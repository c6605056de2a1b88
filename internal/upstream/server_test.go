package upstream

import (
	"context"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	ms       = time.Millisecond
	chatPath = "/v1/chat/completions"
	question = `{"model":"asked","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"0123456789"}]}`
)

// A recording notes when each write came.
type recording struct {
	*httptest.ResponseRecorder
	start time.Time
	times []time.Duration
}

func (r *recording) Write(data []byte) (int, error) {
	r.times = append(r.times, time.Since(r.start))
	return r.ResponseRecorder.Write(data)
}

func post(ctx context.Context, server *Server, path, body string) *recording {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer right")
	response := &recording{ResponseRecorder: httptest.NewRecorder(), start: time.Now()}
	server.ServeHTTP(response, request)
	return response
}

func TestWritesFollowTheScript(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged Answer
		server := New(Config{
			TTFT: 170 * ms, PerPromptToken: 10 * ms, Gap: 10 * ms, Chunks: 4, Stall: 50 * ms, UsageDelay: 100 * ms,
			OnAnswer: func(answer Answer) { logged = answer },
		})
		got := post(t.Context(), server, chatPath, question)
		// The role, four chunks, the finish reason, and the usage with the end marker.
		want := []time.Duration{0, 200 * ms, 210 * ms, 270 * ms, 280 * ms, 280 * ms, 380 * ms}
		if diff := cmp.Diff(want, got.times); diff != "" {
			t.Errorf("write times (-want +got):\n%s", diff)
		}
		if diff := cmp.Diff(want[1:5], logged.Writes); diff != "" {
			t.Errorf("logged times (-want +got):\n%s", diff)
		}
	})
}

func TestResponses(t *testing.T) {
	limited := strings.Replace(question, "{", `{"max_tokens":2,`, 1)
	for _, test := range []struct {
		name       string
		config     Config
		path, body string
		status     int
		holds      string
	}{
		{"echoes the model", Config{}, chatPath, question, 200, `"model":"asked"`},
		{"serves another model", Config{Model: `a"b`}, chatPath, question, 200, `"model":"a\"b"`},
		{"counts usage", Config{}, chatPath, question, 200, `"prompt_tokens":3,"completion_tokens":20,`},
		{"honours max_tokens", Config{}, chatPath, limited, 200, `"completion_tokens":2,`},
		{"says that it was cut short", Config{}, chatPath, limited, 200, `"finish_reason":"length"`},
		{"right key", Config{Key: "right"}, chatPath, question, 200, endMarker},
		{"wrong key", Config{Key: "other"}, chatPath, question, 401, "API key"},
		{"wrong path", Config{}, "/v1/audio/speech?key=secret", question, 404, "no route POST /v1/audio/speech. "},
		{"not JSON", Config{}, chatPath, "{", 400, "not JSON"},
		{"not streamed", Config{}, chatPath, "{}", 200, `"object":"chat.completion"`},
		{"scripted failure", Config{FailShare: 1, FailStatus: 429}, chatPath, question, 429, "scripted"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := post(t.Context(), New(test.config), test.path, test.body)
			if got.Code != test.status || !strings.Contains(got.Body.String(), test.holds) {
				t.Errorf("want %d with %s, got %d:\n%s", test.status, test.holds, got.Code, got.Body)
			}
		})
	}
}

func TestRequestsQueueForSlotsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := New(Config{TTFT: 60 * ms, Gap: 40 * ms, Chunks: 2, Slots: 2, ServerTiming: true})
		impatient, cancel := context.WithTimeout(t.Context(), 10*ms)
		defer cancel()
		got := make([]string, 6)
		var group sync.WaitGroup
		for i := range got {
			ctx := t.Context()
			if i == 2 {
				ctx = impatient
			}
			group.Go(func() { got[i] = post(ctx, server, chatPath, question).Header().Get("Server-Timing") })
			synctest.Wait()
		}
		group.Wait()
		timing := func(queue string) string { return "queue;dur=" + queue + ".000, prefill;dur=60.000" }
		want := []string{timing("0"), timing("0"), "", timing("100"), timing("100"), timing("200")}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("Server-Timing (-want +got):\n%s", diff)
		}
	})
}

func TestSetChangesLaterAnswers(t *testing.T) {
	server := New(Config{Model: "first"})
	post(t.Context(), server, chatPath, question)
	server.Set(Config{Model: "second"})
	if body := post(t.Context(), server, chatPath, question).Body.String(); !strings.Contains(body, `"second"`) {
		t.Errorf("the answer is not from the second model:\n%s", body)
	}
	if got := server.Requests(); got != 2 {
		t.Errorf("counted %d requests, want 2", got)
	}
}

func TestJitterAndFailuresAreSeededAndOfTheAskedSize(t *testing.T) {
	const n = 4000
	config := Config{TTFT: time.Second, Jitter: 0.1, FailShare: 0.25, Seed: 7}
	var logs []float64
	failures := 0
	for serial := range uint64(n) {
		script := config.draw(reply{serial: serial})
		if script != config.draw(reply{serial: serial}) {
			t.Fatal("one seed drew two scripts")
		}
		logs = append(logs, math.Log(script.ttft.Seconds()))
		if script.fails {
			failures++
		}
	}
	slices.Sort(logs)
	if median, oneSigma := logs[n/2], logs[n*841/1000]; math.Abs(median) > 0.01 || math.Abs(oneSigma-0.1) > 0.01 {
		t.Errorf("log TTFT has median %.3f and spread %.3f, want 0 and 0.1", median, oneSigma)
	}
	if failures < 900 || failures > 1100 {
		t.Errorf("%d of %d failed, want about a quarter", failures, n)
	}
}
