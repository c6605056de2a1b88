package probe

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

var toolCall = suite.Probe{Name: "order", Shape: suite.ShapeToolCall}

func complain(status int, message string) http.HandlerFunc {
	return refuse(status, `{"error":{"message":`+strconv.Quote(message)+`}}`)
}

// refusingIf answers every request but those whose body it objects to.
func refusingIf(objects func(body map[string]any) bool, refusal http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if objects(readJSON(r)) {
			refusal(w, r)
		} else {
			answer(w, r)
		}
	}
}

func hasTools(body map[string]any) bool { return body["tools"] != nil }

func TestReasoningIsTurnedOffForToolsAlone(t *testing.T) {
	for _, message := range []string{
		"Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'.",
		"Tool use can't be combined with thinking.", "reasoning_effort must be none for this request",
	} {
		inBubble(t, message, func(t *testing.T) {
			client := clientFor(t, suite.Endpoint{}, refusingIf(func(body map[string]any) bool {
				return hasTools(body) != (body["reasoning_effort"] == "none")
			}, complain(400, message)))
			rows, err := collect(t.Context(), Plan{Runs: 1, Probes: []suite.Probe{question, toolCall}, Head: client})
			if got := outline(rows); err != nil || got != "0 0:http 0 1 1" || rows[2].RequestSHA != toolCall.Work().RequestSHA() {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestARefusalIsLearntWhereverItStands(t *testing.T) {
	for name, refusal := range map[string]http.HandlerFunc{
		"only in param":      refuse(400, `{"error":{"message":"Bad value.","param":"temperature"}}`),
		"wrapped":            refuse(400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"no temperature\"}"}}}`),
		"as a gateway's 500": complain(500, "upstream: this model doesn't support temperature"),
		"in the stream":      script(write{0, data(`{"error":{"message":"temperature is deprecated"}}`)}),
	} {
		inBubble(t, name, func(t *testing.T) {
			client := clientFor(t, suite.Endpoint{}, refusingIf(func(body map[string]any) bool { return body["temperature"] != nil }, refusal))
			if rows, err := collect(t.Context(), Plan{Runs: 1, Head: client}); err != nil || len(rows) != 3 || !rows[1].OK || !rows[1].Cold {
				t.Errorf("got %s, %v", outline(rows), err)
			}
		})
	}
}

func TestAProbeThatCannotWorkStopsTheRoundBeforeAnyWarmRun(t *testing.T) {
	effort := suite.Endpoint{ExtraBody: map[string]any{"reasoning_effort": "low"}}
	level := suite.Endpoint{ExtraBody: map[string]any{"config": map[string]any{"thinkingLevel": "minimal"}}}
	for _, c := range []struct {
		endpoint suite.Endpoint
		refusal  http.HandlerFunc
		want     string
	}{
		{suite.Endpoint{}, complain(400, `"auto" tool choice requires --enable-auto-tool-choice`), `remove the [[probe]] with name = "order"`},
		{suite.Endpoint{}, complain(404, "No endpoints found that support tool use."), `remove the [[probe]] with name = "order"`},
		{suite.Endpoint{}, complain(500, "tools param requires --jinja flag"), `remove the [[probe]] with name = "order"`},
		{suite.Endpoint{Protocol: "openai"}, complain(400, "Tools need reasoning, which cannot be none."), `put protocol = "responses" in [endpoint]`},
		{effort, complain(400, "Tools with reasoning_effort are not supported."), "change or remove reasoning_effort"},
		{level, complain(400, "'minimal' is not a supported thinking level"), "change or remove thinkingLevel"},
		{suite.Endpoint{}, complain(400, "The maximum context length is 64 tokens."), "prompt_tokens = "},
		{suite.Endpoint{}, complain(400, "max_tokens is too large"), "put max_tokens = 512"},
		{suite.Endpoint{}, script(write{0, data(`{"choices":[{"finish_reason":"length"}]}`) + done}), "put max_tokens = 2048"},
	} {
		inBubble(t, c.want, func(t *testing.T) {
			client := clientFor(t, c.endpoint, refusingIf(hasTools, c.refusal))
			rows, err := collect(t.Context(), Plan{Runs: 30, Probes: []suite.Probe{question, toolCall}, Head: client, NeedsEveryProbe: true})
			checkText(t, fmt.Sprint(err), c.want)
			if len(rows) > 1+failuresToStop || slices.ContainsFunc(rows, func(row ledger.Row) bool { return !row.Cold }) {
				t.Errorf("sent %s", outline(rows))
			}
		})
	}
}

func TestACheckRunsAProbeThatTheServerFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := clientFor(t, suite.Endpoint{}, refusingIf(hasTools, complain(500, "broken")))
		if rows, err := collect(t.Context(), Plan{Runs: 10, Probes: []suite.Probe{question, toolCall}, Head: client}); err != nil || len(rows) != 22 {
			t.Errorf("got %s, %v", outline(rows), err)
		}
	})
}

func TestAKeyThatStopsWorkingStopsTheRound(t *testing.T) {
	for name, refusal := range map[string]http.HandlerFunc{
		"401": complain(401, "no"), "403": complain(403, "The security token is expired"), "400": complain(400, "API key expired."),
		"402": complain(402, "no credit"), "429": refuse(429, `{"error":{"code":"insufficient_quota"}}`),
	} {
		for runs, requests := range map[int]int{30: 12 + keyRefusalsToStop, 13: 14} {
			inBubble(t, name, func(t *testing.T) {
				sent := 0
				client := clientFor(t, suite.Endpoint{APIKeyEnv: "TEAM_KEY"}, refusingIf(func(map[string]any) bool { sent++; return sent > 12 }, refusal))
				rows, err := collect(t.Context(), Plan{Runs: runs, Head: client})
				checkText(t, fmt.Sprint(err), "the key stopped working", "TEAM_KEY")
				if len(rows) != requests {
					t.Errorf("sent %s", outline(rows))
				}
			})
		}
	}
}

func TestACachedProbeIsFilledAgainAfterTheOthersColdRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held string
		client := clientFor(t, suite.Endpoint{}, func(w http.ResponseWriter, r *http.Request) {
			prompt, cached := fmt.Sprint(readJSON(r)["messages"]), "0"
			if prompt == held {
				cached = "49"
			}
			held = prompt
			script(write{0, text("a") + data(`{"usage":{"prompt_tokens":50,"prompt_tokens_details":{"cached_tokens":`+cached+`}}}`) + done})(w, r)
		})
		reused := suite.Probe{Name: "reused", Prompt: "Again?", Cache: suite.CacheReuse}
		rows, err := collect(t.Context(), Plan{Runs: 2, Probes: []suite.Probe{reused, question}, Head: client})
		if got := outline(rows); err != nil || got != "0 0 1 2 0 1 2" {
			t.Fatalf("got %s, %v", got, err)
		}
		checkRow(t, rows[5], `{"probe":"reused","cached_tokens":49}`)
	})
}
