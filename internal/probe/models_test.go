package probe

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A call is what a test's model looks at in a request.
type call struct {
	onResponses, tools bool
	effort             string
	limit              int64
}

func (c call) String() string {
	return map[bool]string{false: "chat", true: "responses"}[c.onResponses] + ":" + c.effort
}

// A pickyModel speaks Chat Completions and Responses, and keeps the calls that it answered.
type pickyModel struct {
	// objects returns nil for a call that the model takes.
	objects  func(c call) http.HandlerFunc
	answered []call
}

func (m *pickyModel) serve(w http.ResponseWriter, r *http.Request) {
	sent, _ := io.ReadAll(r.Body)
	body := gjson.ParseBytes(sent)
	c := call{tools: body.Get("tools").Exists(), effort: body.Get("reasoning_effort").Str, limit: body.Get("max_tokens").Int()}
	count := len(body.Get("messages").Raw) + len(body.Get("input").Raw)
	stream := text("a") + finish + data(`{`+usageOf(count, 1)+`}`) + done
	if c.onResponses = strings.HasSuffix(r.URL.Path, "/v1/responses"); c.onResponses {
		// Both spellings at once would show in the effort, and the wrong one in its case.
		c.effort, c.limit = strings.ToUpper(c.effort)+body.Get("reasoning.effort").Str, body.Get("max_output_tokens").Int()
		stream = data(`{"type":"response.output_text.delta","delta":"a"}`) +
			data(fmt.Sprintf(`{"type":"response.completed","response":{"usage":{"input_tokens":%d}}}`, count))
	}
	if refusal := m.objects(c); refusal != nil {
		refusal(w, r)
		return
	}
	m.answered = append(m.answered, c)
	script(write{0, stream})(w, r)
}

func refusing(when func(c call) bool, refusal http.HandlerFunc) func(call) http.HandlerFunc {
	return func(c call) http.HandlerFunc {
		if when(c) {
			return refusal
		}
		return nil
	}
}

func onChat(c call) bool { return !c.onResponses }

func belowLow(c call) bool { return c.effort == "none" || c.effort == "minimal" }

// alwaysReasons takes tools only on Responses.
func alwaysReasons(c call) http.HandlerFunc {
	switch {
	case belowLow(c):
		return complain(400, "'reasoning_effort' cannot be '"+c.effort+"' with this model. It takes 'low', 'medium' and 'high'.")
	case c.tools && onChat(c):
		return complain(400, "Function tools with reasoning_effort are not supported here. Use /v1/responses.")
	}
	return nil
}

func TestTheServerDecidesTheEffortAndTheRoute(t *testing.T) {
	least := suite.Endpoint{Model: "gpt-9-nebula", Reasoning: suite.ReasoningLeast}
	own := suite.Endpoint{Reasoning: suite.ReasoningLeast, ExtraBody: map[string]any{"reasoning_effort": "high"}}
	deployment := suite.Endpoint{URL: "http://endpoint.test/openai/deployments/d?api-version=1"}
	anyEffort := func(c call) bool { return c.effort != "" }
	inStream := script(write{0, data(`{"error":{"message":"Invalid value for reasoning effort"}}`)})
	inParam := refuse(400, `{"error":{"message":"Bad value.","param":"reasoning.effort"}}`)
	const bothMoved = "responses: responses:"
	for name, c := range map[string]struct {
		endpoint suite.Endpoint
		objects  func(call) http.HandlerFunc
		want     string
		refused  int
	}{
		"a right guess":          {least, refusing(func(call) bool { return false }, nil), "chat:none chat:none", 0},
		"a model that reasons":   {least, alwaysReasons, "chat:low responses:low", 3},
		"no effort in the suite": {suite.Endpoint{}, alwaysReasons, "chat: responses:", 2},
		"the user's effort":      {own, alwaysReasons, "chat:high responses:high", 1},
		"blamed in param":        {least, refusing(belowLow, inParam), "chat:low chat:low", 4},
		"refused in the stream":  {least, refusing(belowLow, inStream), "chat:low chat:low", 4},
		"a gateway's fault":      {least, refusing(belowLow, complain(502, "thinking cannot be disabled")), "chat:low chat:low", 4},
		"an unknown field":       {least, refusing(anyEffort, complain(400, "Unknown parameter: reasoning_effort")), "chat: chat:", 2},
		"no effort will do":      {least, refusing(anyEffort, complain(422, "This model has no reasoning.")), "chat: chat:", 6},
		"only on Responses":      {suite.Endpoint{}, refusing(onChat, complain(404, "Only supported in v1/responses.")), bothMoved, 2},
		"no chat model":          {suite.Endpoint{}, refusing(onChat, complain(404, "This is not a chat model.")), bothMoved, 2},
		"not on this route":      {suite.Endpoint{}, refusing(onChat, complain(400, "not served via /chat/completions")), bothMoved, 2},
		"an Azure deployment":    {deployment, refusing(onChat, complain(400, "The chatCompletion operation does not work here.")), bothMoved, 2},
	} {
		for _, probes := range [][]suite.Probe{{question, toolCall}, {toolCall, question}} {
			inBubble(t, name, func(t *testing.T) {
				model := &pickyModel{objects: c.objects}
				rows, err := collect(t.Context(), Plan{Runs: 2, Probes: probes, Head: clientFor(t, c.endpoint, model.serve)})
				if err != nil || len(model.answered) != 6 || len(rows) != 6+c.refused {
					t.Fatalf("got %s, %v", outline(rows), err)
				}
				plain, withTools, _ := strings.Cut(c.want, " ")
				for _, got := range model.answered {
					if got.String() != map[bool]string{false: plain, true: withTools}[got.tools] {
						t.Errorf("answered %v, want %s", model.answered, c.want)
					}
				}
				asWritten := []string{question.Work().RequestSHA(), toolCall.Work().RequestSHA()}
				if slices.ContainsFunc(rows, func(row ledger.Row) bool { return !slices.Contains(asWritten, row.RequestSHA) }) {
					t.Error("a row would not match its baseline")
				}
			})
		}
	}
}

func TestWhatTheSuiteSaysIsNeverOverridden(t *testing.T) {
	none := map[string]any{"reasoning_effort": "none"}
	withNone := suite.Endpoint{Reasoning: suite.ReasoningLeast, ExtraBody: none}
	ownEffort := suite.Probe{Name: "own", Prompt: "Hi", ExtraBody: none}
	for name, c := range map[string]struct {
		endpoint suite.Endpoint
		probe    suite.Probe
		want     string
	}{
		"the endpoint's effort": {withNone, question, "change or remove reasoning_effort"},
		"a probe's effort":      {suite.Endpoint{Reasoning: suite.ReasoningLeast}, ownEffort, "change or remove reasoning_effort"},
		"the protocol":          {suite.Endpoint{Protocol: "openai"}, toolCall, `put protocol = "responses"`},
		"an exact URL":          {suite.Endpoint{ExactURL: true}, toolCall, `put protocol = "responses"`},
	} {
		inBubble(t, name, func(t *testing.T) {
			model := &pickyModel{objects: alwaysReasons}
			_, err := collect(t.Context(), Plan{Runs: 1, Probes: []suite.Probe{c.probe}, Head: clientFor(t, c.endpoint, model.serve)})
			if checkText(t, fmt.Sprint(err), c.want); len(model.answered) > 0 {
				t.Errorf("sent %v", model.answered)
			}
		})
	}
}

func TestAnEffortThatWasTakenOutlastsAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := new(pickyModel)
		sent := 0
		model.objects = refusing(func(call) bool { sent++; return sent == 2 }, complain(500, "the reasoning service is not available"))
		rows, err := collect(t.Context(), Plan{Runs: 2, Head: clientFor(t, suite.Endpoint{Reasoning: suite.ReasoningLeast}, model.serve)})
		if got := fmt.Sprint(outline(rows), model.answered); err != nil || got != "0 1:http 2[chat:none chat:none]" {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func TestAServerWithoutResponsesIsReportedByItsFirstRefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &pickyModel{objects: func(c call) http.HandlerFunc {
			if c.onResponses {
				return http.NotFound
			}
			return complain(400, "This is not a chat model, but one for embeddings.")
		}}
		_, err := collect(t.Context(), Plan{Runs: 1, Head: clientFor(t, suite.Endpoint{}, model.serve)})
		checkText(t, fmt.Sprint(err), "one for embeddings")
	})
}

func TestTheServerDecidesTheLeastTokenLimit(t *testing.T) {
	for message, least := range map[string]int64{
		"Invalid 'max_output_tokens': below the minimum. Expected a value >= 16, but got 1.": 16,
		"max_tokens must be at least 20":                             20,
		"maxTokens must be greater than 2":                           3,
		"max_tokens must be between 10 and 8192":                     10,
		"max_completion_tokens is too small":                         16,
		"The answer could not finish. Try with a higher max_tokens.": 128,
	} {
		inBubble(t, message, func(t *testing.T) {
			model := &pickyModel{objects: refusing(func(c call) bool { return c.limit < least }, complain(400, message))}
			client := clientFor(t, suite.Endpoint{}, model.serve)
			if got := client.Fingerprint(t.Context()); len(got.Tokens) != 4 {
				t.Errorf("the fingerprint is %+v", got)
			}
			short := suite.Probe{Name: "short", Prompt: "Hi", MaxTokens: 1}
			rows, err := collect(t.Context(), Plan{Runs: 1, Probes: []suite.Probe{short}, Head: client})
			if err != nil || slices.ContainsFunc(model.answered, func(c call) bool { return c.limit != least }) {
				t.Fatalf("got %s, %v", outline(rows), err)
			}
			checkRow(t, rows[len(rows)-1], `{"ok":true,"max_tokens":1,"request_sha":"`+short.Work().RequestSHA()+`"}`)
		})
	}
}

func TestALargeLimitIsLeftToTheUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := clientFor(t, suite.Endpoint{}, complain(400, "max_tokens must be at least 1000"))
		rows, err := collect(t.Context(), Plan{Runs: 1, Head: client})
		if checkText(t, fmt.Sprint(err), "put max_tokens = 1024"); len(rows) != refusalsToStop {
			t.Errorf("sent %s", outline(rows))
		}
	})
}

func TestAFingerprintFindsItsOwnEffortAndRoute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &pickyModel{objects: func(c call) http.HandlerFunc {
			if onChat(c) {
				return complain(404, "Use the Responses API for this model.")
			}
			return alwaysReasons(c)
		}}
		got := clientFor(t, suite.Endpoint{Reasoning: suite.ReasoningLeast}, model.serve).Fingerprint(t.Context())
		if len(got.Tokens) != 4 || model.answered[0] != (call{onResponses: true, effort: "low", limit: 16}) {
			t.Errorf("%v gave %+v", model.answered, got)
		}
	})
}

func TestAnAppsFailureNamesTheSystemPrompt(t *testing.T) {
	hidden := script(write{0, data(`{"type":"start"}`) + data(`{"type":"error","errorText":"An error occurred."}`)})
	for name, handler := range map[string]http.HandlerFunc{"in the stream": hidden, "as a status": refuse(500, "")} {
		inBubble(t, name, func(t *testing.T) {
			client := clientFor(t, suite.Endpoint{Protocol: "ai-sdk"}, handler)
			for _, system := range []string{"", "Be brief."} {
				_, failure := client.Send(t.Context(), suite.Probe{Name: "p", System: system, Prompt: "Hi"})
				if strings.Contains(failure.String(), "system prompt") != (system != "") {
					t.Errorf("with the system prompt %q: %s", system, failure)
				}
			}
		})
	}
}

func TestAnOutageChangesNeitherTheEffortNorTheRoute(t *testing.T) {
	for message, at := range map[string]int{
		"The reasoning backend is not available. Please retry.": 1,
		"Model gpt-7-thinking is not available right now":       1,
		"upstream /v1/responses: invalid request ID":            2,
	} {
		inBubble(t, message, func(t *testing.T) {
			sent := 0
			model := &pickyModel{objects: refusing(func(call) bool { sent++; return sent == at }, complain(502, message))}
			_, err := collect(t.Context(), Plan{Runs: 2, Head: clientFor(t, suite.Endpoint{Reasoning: suite.ReasoningLeast}, model.serve)})
			if got := fmt.Sprint(model.answered); err != nil || got != "[chat:none chat:none]" {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestAHeadThatLosesChatCompletionsIsNotExcused(t *testing.T) {
	moves := refusing(onChat, complain(400, "Chat completions are not supported."))
	stays := refusing(func(call) bool { return false }, nil)
	for name, c := range map[string]struct {
		base    func(call) http.HandlerFunc
		model   string
		refused bool
	}{
		"the base answers there": {stays, "m", true},
		"both have moved":        {moves, "m", false},
		"another model":          {stays, "older", false},
	} {
		inBubble(t, name, func(t *testing.T) {
			base := clientFor(t, suite.Endpoint{Model: c.model}, (&pickyModel{objects: c.base}).serve)
			head := clientFor(t, suite.Endpoint{Model: "m"}, (&pickyModel{objects: moves}).serve)
			_, err := collect(t.Context(), Plan{Runs: 2, Base: base, Head: head})
			if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "where the base answers it") {
				t.Errorf("got %v", err)
			}
		})
	}
}
