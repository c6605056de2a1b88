package probe

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// A quirk answers the request of that number in place of the model, or reports false.
type quirk func(n int, body string, w http.ResponseWriter, r *http.Request) (answered bool)

func failing(status int, message string, when func(n int, body string) bool) quirk {
	return func(n int, body string, w http.ResponseWriter, _ *http.Request) bool {
		if when(n, body) {
			http.Error(w, message, status)
		}
		return when(n, body)
	}
}

func answering(fields func(n int, body string) string) quirk {
	return func(n int, body string, w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprintf(w, "data: {%s,\"choices\":[{\"delta\":{\"content\":\"a\"},\"finish_reason\":\"length\"}]}\n\ndata: [DONE]\n\n", fields(n, body))
		return true
	}
}

func usageOf(prompt, completion int) string {
	return fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d}`, prompt, completion)
}

func TestAFingerprintHasWhatTheServerGives(t *testing.T) {
	always := func(int, string) bool { return true }
	forLogprobs := func(_ int, body string) bool { return strings.Contains(body, "logprobs") }
	for name, c := range map[string]struct {
		quirk            quirk
		requests         int
		tokens, logprobs bool
	}{
		"everything":            {failing(0, "", func(int, string) bool { return false }), 34, true, true},
		"logprobs refused":      {failing(400, "logprobs are unsupported with temperature and max_tokens", forLogprobs), 11, true, false},
		"refused as a fault":    {failing(500, "no logprobs", forLogprobs), 11, true, false},
		"every limit refused":   {failing(400, "max_tokens is too small", always), 4, false, false},
		"both ignored":          {answering(func(int, string) string { return `"model":"m"` }), 2, false, false},
		"a fault in between":    {failing(502, "", func(n int, _ string) bool { return n == 15 }), 35, true, true},
		"down near the end":     {failing(502, "", func(n int, _ string) bool { return n > 25 }), 29, true, true},
		"a passing rate limit":  {failing(429, "", func(n int, _ string) bool { return n <= 2 }), 36, true, true},
		"a lasting rate limit":  {failing(429, "", always), 4, false, false},
		"unsteady counts":       {answering(func(n int, body string) string { return usageOf(len(body)+n, 1) }), 7, false, false},
		"retrieved text":        {answering(func(_ int, body string) string { return usageOf(5000-len(body), 1) }), 10, false, false},
		"the limit is ignored":  {answering(func(_ int, body string) string { return usageOf(len(body), 900) }), 1, false, false},
		"two models take turns": {answering(func(n int, body string) string { return fmt.Sprintf(`"model":"m%d",`, n%2) + usageOf(len(body), 1) }), 2, false, false},
		"a response cache": {func(_ int, _ string, w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Cf-Aig-Cache-Status", "HIT")
			return false
		}, 1, false, false},
		"a hang-up is no refusal": {func(n int, _ string, _ http.ResponseWriter, _ *http.Request) bool {
			if n == 11 {
				panic(http.ErrAbortHandler)
			}
			return false
		}, 35, true, true},
		"no answer": {func(_ int, _ string, _ http.ResponseWriter, r *http.Request) bool {
			<-r.Context().Done()
			return true
		}, 1, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				model, sent := upstream.New(upstream.Config{Weights: "a"}), make(chan bool, 100)
				client := clientFor(t, suite.Endpoint{Timeout: time.Minute}, func(w http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					r.Body = io.NopCloser(bytes.NewReader(body))
					if r.Method == http.MethodPost {
						if sent <- true; c.quirk(len(sent), string(body), w, r) {
							return
						}
					}
					model.ServeHTTP(w, r)
				})
				before := client.currentRoute()
				got := client.Fingerprint(t.Context())
				if len(sent) != c.requests || (len(got.Tokens) == 4) != c.tokens || (len(got.Top) == 4) != c.logprobs {
					t.Errorf("%d requests gave %+v", len(sent), got)
				}
				if client.currentRoute() != before {
					t.Error("the timed requests would change")
				}
			})
		})
	}
}

func TestTheListedWeights(t *testing.T) {
	for list, want := range map[string]map[string]string{
		`{"data":[{"id":"other","meta":{"size":1}},{"id":"Served","meta":{"n_params":7863552,"size":31454208}}]}`: {"parameters": "7863552", "bytes": "31454208"},
		`{"data":[{"id":"served","root":"/home/ann/models/llama-8b-awq"}]}`:                                       {"source": "llama-8b-awq"},
		`{"data":[{"id":"served","root":"org/llama-8b"}]}`:                                                        {"source": "org/llama-8b"},
		`{"data":[{"id":"served","root":"` + testKey + `"}]}`:                                                     {"source": "[removed]"},
		`{"data":[{"id":"served","root":"served","meta":null}]}`:                                                  nil,
		`<html>Sign in</html>`: nil,
	} {
		model := upstream.New(upstream.Config{Model: "served"})
		client := clientFor(t, suite.Endpoint{}, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/v1/models" {
				fmt.Fprint(w, list)
			} else {
				model.ServeHTTP(w, r)
			}
		})
		if got := client.Fingerprint(t.Context()).Listed; !maps.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", list, got, want)
		}
	}
}

func TestLogprobsInEachProtocol(t *testing.T) {
	const top = `[{"top_logprobs":[{"token":"a","logprob":-0.5},{"token":"b","logprob":-1.5},{"token":"b","logprob":-7},{"token":"c","logprob":-9999}]}]`
	want := identity.Summarize(map[string][]identity.Top{"x": {{"a": -0.5, "b": -1.5}}}).Top["x"]
	for protocol, c := range map[string]struct{ field, stream string }{
		"openai": {"top_logprobs", `data: {"choices":[{"delta":{"role":"assistant"},"logprobs":null}]}` + "\n\n" +
			`data: {"choices":[{"delta":{"content":"a"},"logprobs":{"content":` + top + `},"finish_reason":"length"}]}` + "\n\ndata: [DONE]\n\n"},
		"responses": {"top_logprobs", `data: {"type":"response.output_text.delta","delta":"a","logprobs":` + top + "}\n\n" +
			`data: {"type":"response.completed","response":{}}` + "\n\n"},
		"ollama": {"top_logprobs", `{"message":{"content":"a"},"logprobs":` + top + `,"done":true}`},
		"gemini": {"generationConfig.logprobs", `data: {"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"MAX_TOKENS","logprobsResult":` +
			`{"topCandidates":[{"candidates":[{"token":"a","logProbability":-0.5},{"token":"b","logProbability":-1.5}]}]}}]}` + "\n\n"},
	} {
		client := clientFor(t, suite.Endpoint{Protocol: protocol}, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, c.field).Int() == identity.TopTokens {
				fmt.Fprint(w, c.stream)
			}
		})
		if got := client.Fingerprint(t.Context()).Top["x"]; !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", protocol, got, want)
		}
	}
}

func TestAnApplicationsOwnAPIIsAskedNothing(t *testing.T) {
	endpoint := suite.Endpoint{URL: testURL, Body: `{"question": "{{prompt}}"}`}
	client := clientFor(t, endpoint, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	if !client.Fingerprint(t.Context()).Empty() || FingerprintCost(endpoint).Requests != 0 {
		t.Error("there is a fingerprint, or a cost")
	}
}
