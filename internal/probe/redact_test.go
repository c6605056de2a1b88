package probe

import (
	"encoding/base64"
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
		"blocked: THE MERGER PLAN FOR it":                 "blocked: [removed] it",
		`got b'\xc3\x96resund' and \ud83d\ude42 here`:     "got [removed] and [removed] here",
		"body " + strings.Repeat("U3Vt", 20) + " is bad":  "body [removed] is bad",
		"two\nlines \x1b[31m":                             "two lines \ufffd[31m",
		"::error::forged":                                 ": :error::forged",
		strings.Repeat("y-", 118) + " " + testKey:         strings.Repeat("y-", 118) + " [removed]…",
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

func TestAMessageRepeatsNothingThatWasSent(t *testing.T) {
	schema := map[string]any{"type": "object", "properties": map[string]any{
		"diagnosis": map[string]any{"type": "string", "description": "As the oncologist wrote it", "enum": []any{"benign"}},
	}}
	format := map[string]any{"schema": map[string]any{"properties": map[string]any{"takeover_price": map[string]any{"type": "number"}}}}
	probe := suite.Probe{
		Messages: []suite.Message{
			{Role: suite.RoleUser, Content: "Pay the bill of patient 4711, för Åsa."},
			{Role: suite.RoleAssistant, Calls: []suite.Call{{ID: "c1", Name: "charge", Arguments: `{"holder":"alice","pin":9182}`}}},
			{Role: suite.RoleTool, ResultOf: "c1", Content: `{"balance":"overdrawn"}`},
		},
		Tools:     []map[string]any{{"name": "charge", "description": "Search the merger files", "parameters": schema}},
		ExtraBody: map[string]any{"metadata": map[string]any{"customer": "globex"}, "response_format": format},
	}
	login := "Basic " + base64.StdEncoding.EncodeToString([]byte("svc:hunter22"))
	headers := map[string]string{"X-Org": "Team initech", "X-Login": login}
	for _, protocol := range []string{"openai", "responses", "anthropic", "gemini", "ollama"} {
		for _, echo := range []string{
			"4711", "'patient'", "Pay%20the%20bill", "charge", "alice", "9182", "overdrawn", "Search the merger files",
			"diagnosis", "As the oncologist wrote it", "benign", "globex", "initech", `{"never": "streamed"}`,
			"takeover_price", "svc:hunter22", "raw='Never streamed either', err=invalid character",
		} {
			inBubble(t, protocol+"/"+echo, func(t *testing.T) {
				const useful = "the model asked takes no max_tokens of type string: "
				_, failure := clientFor(t, suite.Endpoint{Protocol: protocol, Headers: headers}, refuse(500, useful+echo)).Send(t.Context(), probe)
				checkText(t, failure.String(), `("`+useful+`[removed]")`)
			})
		}
	}
}

func TestAMessageRepeatsNothingOfTheAnswer(t *testing.T) {
	for name, piece := range map[string]func(string) string{
		"text":      text,
		"reasoning": func(part string) string { return delta(`"reasoning_content":"` + part + `"`) },
		"a call":    func(part string) string { return delta(`"tool_calls":[{"function":{"arguments":"` + part + `"}}]`) },
	} {
		for lead, want := range map[int]string{0: `("stopped after [removed]")`, 70 << 10: `("[removed]")`} {
			inBubble(t, name, func(t *testing.T) {
				stream := piece(strings.Repeat("a", lead)) + piece("The mer") + piece("ger is") + piece(" off") +
					data(`{"error":{"message":"stopped after The merger is off"}}`)
				_, failure := clientFor(t, suite.Endpoint{}, script(write{0, stream})).Send(t.Context(), question)
				checkText(t, failure.String(), want)
			})
		}
	}
}

func TestAMessageRepeatsNothingOfAnEventWithoutContent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := data(`{"type":"tool-output-available","output":{"holder":"alice"}}`) +
			data(`{"type":"error","errorText":"no account of alice"}`)
		_, failure := clientFor(t, suite.Endpoint{Protocol: "ai-sdk"}, script(write{0, stream})).Send(t.Context(), question)
		checkText(t, failure.String(), `("no account of [removed]")`)
	})
}

func TestARowNamesTheModelOfAHeaderAndNoSecretOfOne(t *testing.T) {
	const value = "large-0123456789"
	for header, want := range map[string]string{"X-Tenant": "[removed]", "X-Model": value} {
		inBubble(t, header, func(t *testing.T) {
			endpoint := suite.Endpoint{Headers: map[string]string{header: "${VALUE}"}}
			client := serve(t, withHeaders(answer, "X-Served-Model", value)).client(t, endpoint, testKey, map[string]string{"VALUE": value})
			if got := mustSend(t, client, question).ServedModel; got != want {
				t.Errorf("the served model is %q, want %q", got, want)
			}
		})
	}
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

func TestTheAdviceNamesNoPropertyOfASchema(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		probe := suite.Probe{Prompt: "Hi", ExtraBody: map[string]any{"properties": map[string]any{"takeover_price": true}}}
		_, failure := clientFor(t, suite.Endpoint{}, complain(400, "takeover_price is missing")).Send(t.Context(), probe)
		checkText(t, failure.String(), `("[removed] is missing"); change or remove properties in`)
	})
}
