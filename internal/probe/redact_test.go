package probe

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestRedact(t *testing.T) {
	prompts := []string{"Summarise the merger plan\nfor Project Öresund.", "Hi"}
	for text, want := range map[string]string{
		"Bad key: " + testKey + ". Try again":             "Bad key: [removed] Try again",
		"Bad key sk-live-****ghij given":                  "Bad key [removed] given",
		"the key x is in the box":                         "the key [removed] is in the box",
		"cannot parse 'Summarise the merger pl...' there": "cannot parse [removed] there",
		`input: "plan\nfor Project \u00d6resund." end`:    "input: [removed] end",
		"History: Hi is too short":                        "History: [removed] is too short",
		"two\nlines \x1b[31m":                             "two lines \ufffd[31m",
		"::error::forged":                                 ": :error::forged",
		strings.Repeat("y", 236) + " " + testKey:          strings.Repeat("y", 236) + " [removed]…",
	} {
		if got := redact(text, []string{testKey, "x"}, prompts); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestAnEchoingServerLeaksNothing(t *testing.T) {
	probe := suite.Probe{System: "Never mention the codename.", Prompt: "Which planet has the longest day?"}
	for name, reply := range map[string]func(echo string) http.HandlerFunc{
		"an error status": func(echo string) http.HandlerFunc { return refuse(500, echo) },
		"an error event":  func(echo string) http.HandlerFunc { return script(write{0, "event: error\n" + data(echo)}) },
		"a model's name": func(string) http.HandlerFunc {
			return withHeaders(script(write{0, data(`{"model":"` + testKey + `","provider":"` + testKey + `"}`)}), "Server-Timing", testKey+";dur=1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := serve(t, func(w http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					reply(r.Header.Get("Authorization")+" "+r.Header.Get("X-Tenant")+" "+string(body))(w, r)
				}).client(t, suite.Endpoint{Headers: map[string]string{"X-Tenant": "${TENANT}"}}, testKey, map[string]string{"TENANT": "tenant-4711"})
				row, failure := client.Send(t.Context(), probe)
				encoded, _ := json.Marshal(row)
				for _, private := range []string{"sk-live", "tenant-4711", "codename", "planet", "longest"} {
					if shown := failure.String() + string(encoded); strings.Contains(shown, private) {
						t.Errorf("%q is in %s", private, shown)
					}
				}
			})
		})
	}
}

func TestAnEchoedToolDescriptionIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		probe := suite.Probe{Prompt: "Why?", Tools: []map[string]any{{"name": "find", "description": "Search the merger files"}}}
		_, failure := clientFor(t, suite.Endpoint{}, refuse(400, "bad tool: Search the merger files")).Send(t.Context(), probe)
		checkText(t, failure.String(), `("bad tool: [removed]")`)
	})
}

func TestAKeyInTheHostOrPathIsNeverShown(t *testing.T) {
	const key = "Mixed-Case-Secret"
	for _, address := range []string{"http://" + key + ".test/v1", "http://endpoint.test/" + key + "/v1", "http://endpoint.test/secret0123456789abcdef/v1"} {
		inBubble(t, address, func(t *testing.T) {
			client := serve(t, func(w http.ResponseWriter, r *http.Request) { refuse(404, "no route "+r.Host+r.URL.Path)(w, r) }).
				client(t, suite.Endpoint{URL: address}, key, nil)
			_, failure := client.Send(t.Context(), question)
			if shown := client.URL() + failure.String(); strings.Contains(strings.ToLower(shown), "secret") || !strings.Contains(shown, "no route") {
				t.Error(shown)
			}
		})
	}
}
