package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// A chatModel speaks Chat Completions, with a prompt cache, and with the faults that a lone greedy request does not meet.
type chatModel struct {
	mutex  sync.Mutex
	faults modelFaults
	seen   []string
	bodies []gjson.Result
	// slot is held for a whole answer, where the model takes one request at a time.
	slot chan struct{}
}

type modelFaults struct {
	noCache, oneAtATime bool
	// extra is added to the wait for the first token. It may be nil.
	extra func(body gjson.Result) time.Duration
	// fails picks the requests that get a 500. It may be nil.
	fails func(body gjson.Result) bool
}

func newChatModel() *chatModel { return &chatModel{slot: make(chan struct{}, 1)} }

func (m *chatModel) set(faults modelFaults) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.faults, m.bodies = faults, nil
}

// take notes a request, and returns how many tokens at its start an earlier one had too.
func (m *chatModel) take(body gjson.Result) (faults modelFaults, cached int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	prompt := body.Get("messages").Raw
	for _, old := range m.seen[max(0, len(m.seen)-10):] {
		shared := 0
		for shared < min(len(old), len(prompt)) && old[shared] == prompt[shared] {
			shared++
		}
		cached = max(cached, shared/256*64)
	}
	m.seen, m.bodies = append(m.seen, prompt), append(m.bodies, body)
	if m.faults.noCache {
		cached = 0
	}
	return m.faults, cached
}

func (m *chatModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		return
	}
	raw, _ := io.ReadAll(r.Body)
	body := gjson.ParseBytes(raw)
	faults, cached := m.take(body)
	if faults.fails != nil && faults.fails(body) {
		http.Error(w, "broken", http.StatusInternalServerError)
		return
	}
	if faults.oneAtATime {
		m.slot <- struct{}{}
		defer func() { <-m.slot }()
	}
	size := len(body.Get("messages").Raw) / 4
	time.Sleep(100*time.Millisecond + time.Duration(size-cached)*200*time.Microsecond)
	if faults.extra != nil {
		time.Sleep(faults.extra(body))
	}
	chunks := min(body.Get("max_tokens").Int(), 8)
	for range chunks {
		fmt.Fprint(w, `data: {"model":"m","choices":[{"delta":{"content":" word"}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(20 * time.Millisecond)
	}
	fmt.Fprintf(w, `data: {"choices":[{"delta":{},"finish_reason":"length"}],"usage":{"prompt_tokens":%d,"completion_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d}}}`+"\n\ndata: [DONE]\n\n", size, chunks, cached)
}

// slowWhere adds half a second to the requests that a test picks.
func slowWhere(picks func(body gjson.Result) bool) modelFaults {
	return modelFaults{extra: func(body gjson.Result) time.Duration {
		if picks(body) {
			return 500 * time.Millisecond
		}
		return 0
	}}
}

// A desk is an empty folder in which commands run on a fake clock.
type desk struct {
	*testing.T
	network *testkit.Network
	env     map[string]string
}

func atDesk(t *testing.T, test func(d desk)) {
	t.Helper()
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		t.Chdir(t.TempDir())
		test(desk{t, network, map[string]string{}})
	})
}

// run returns what a command prints, and what it logs.
func (d desk) run(want exit.Code, args ...string) (result, log string) {
	d.Helper()
	var stdout, stderr strings.Builder
	a := newApp(testkit.Env(d.env), &stdout, &stderr)
	a.clientOptions = []probe.Option{probe.WithDialer(d.network.Dial)}
	if code := a.run(d.Context(), args); code != want {
		d.Fatalf("%q exits %d, want %d:\n%s%s", args, code, want, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

// blamed runs a check that must fail, and returns each series that did not pass, with its reason.
func (d desk) blamed(flags ...string) []string {
	d.Helper()
	result, _ := d.run(exit.Failed, append([]string{"check", "--format", "json"}, flags...)...)
	return blamedIn(d.T, result)
}

func blamedIn(t *testing.T, result string) (blamed []string) {
	t.Helper()
	var report struct {
		Probes []struct{ Name, Verdict, Reason string }
	}
	testkit.Must(t, json.Unmarshal([]byte(result), &report))
	for _, each := range report.Probes {
		if each.Verdict != "pass" {
			blamed = append(blamed, each.Name+": "+each.Reason)
		}
	}
	return blamed
}

func (d desk) want(got []string, want ...string) {
	d.Helper()
	if !slices.Equal(got, want) {
		d.Errorf("got %q, want %q", got, want)
	}
}

// serveModel writes a suite with these probes, and returns its endpoint.
func (d desk) serveModel(probes string) *chatModel {
	model := newChatModel()
	testkit.WriteFile(d, suite.DefaultFile, fmt.Sprintf("[endpoint]\nurl = %q\nmodel = 'm'\n[identity]\nfingerprint = false\n%s",
		d.network.Serve(d, model)+"/v1", probes))
	return model
}

func TestTheSuiteOfInitCoversEachKindOfTraffic(t *testing.T) {
	atDesk(t, func(d desk) {
		model := newChatModel()
		d.run(exit.OK, "init", "--url", d.network.Serve(d, model)+"/v1", "--model", "m")
		d.run(exit.OK, "record", "--runs", "12")
		d.run(exit.OK, "check", "--runs", "12")
		for want, faults := range map[string]modelFaults{
			"conversation@later-turns: cache": {noCache: true},
			"several-users: wait":             {oneAtATime: true},
			"structured-answer: wait":         slowWhere(func(body gjson.Result) bool { return body.Get("response_format.json_schema.strict").Bool() }),
			"sampled-answer: wait":            slowWhere(func(body gjson.Result) bool { return body.Get("temperature").Num > 0 }),
		} {
			model.set(faults)
			d.want(d.blamed("--runs", "12"), want)
		}

		model.set(modelFaults{})
		_, log := d.run(exit.OK, "load", "--rate", "5", "--duration", "4s")
		testkit.WantIn(d.T, log, "since a load sends no conversation")
		_, log = d.run(exit.Inconclusive, "load", "--rate", "5", "--probe", "conversation", "--dry-run")
		testkit.WantIn(d.T, log, "a load test sends no conversation")
	})
}

func TestAServerWithoutSchemasIsAskedForJSONAndAHeadThatLosesThemDoesNotPass(t *testing.T) {
	atDesk(t, func(d desk) {
		d.serveModel("[gate]\nruns = 10\n[[probe]]\nshape = 'structured-answer'\n")
		model := newChatModel()
		without := d.network.Serve(d, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			raw, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(raw))
			if bytes.Contains(raw, []byte("json_schema")) {
				http.Error(w, "Failed to initialize samplers: std::exception", http.StatusBadRequest)
				return
			}
			model.ServeHTTP(w, r)
		})) + "/v1"
		d.run(exit.OK, "record")
		result, _ := d.run(exit.Inconclusive, "check", "--url", without)
		testkit.WantIn(d.T, result, "now refuses a JSON schema")
		d.run(exit.OK, "record", "--url", without)
		d.run(exit.OK, "check", "--url", without)
		d.run(exit.Inconclusive, "check", "--url", without, "--against", d.network.Serve(d, newChatModel())+"/v1")
	})
}
