package wire

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestAWholeReplyArrivesWithItsLastByte(t *testing.T) {
	for _, c := range []struct{ protocol, path, reply string }{
		{"openai", "/chat/completions", `{"choices": [{"index": 0, "message": {"content": "Hello"}, "finish_reason": "stop"}], "usage": {"completion_tokens": 2}}`},
		{"responses", "/responses", `{"status": "completed", "error": null, "output": [{"type": "message", "content": [{"text": "Hello"}]}], "usage": {"output_tokens": 2}}`},
		{"anthropic", "/messages", `{"content": [{"type": "text", "text": "Hello"}], "stop_reason": "end_turn", "usage": {"output_tokens": 2}}`},
		{"gemini", ":generateContent", `{"candidates": [{"content": {"parts": [{"text": "Hello"}]}, "finishReason": "STOP"}], "usageMetadata": {"candidatesTokenCount": 2}}`},
		{"ollama", "/api/chat", `{"message": {"content": "Hello"}, "done": true, "eval_count": 2}`},
		{"bedrock", "/converse", `{"output": {"message": {"content": [{"text": "Hello"}]}}, "stopReason": "end_turn", "usage": {"outputTokens": 2}}`},
	} {
		endpoint := suite.Endpoint{Protocol: c.protocol, Stream: new(false)}
		api := newAPI(t, endpoint)
		body, err := api.Body(suite.DefaultProbe().Work(), User{}, api.Dialect(endpoint))
		if err != nil || strings.Contains(string(body), "stream_options") || gjson.GetBytes(body, "stream").Bool() || !strings.HasSuffix(api.URL.String(), c.path) {
			t.Errorf("%s asks %s for %s (%v)", c.protocol, api.URL, body, err)
		}
		reply := strings.ReplaceAll(c.reply, ", ", ",\n")
		decoder := api.NewDecoder("application/json")
		decoder.Feed([]byte(reply[:9]), time.Second)
		decoder.Feed([]byte(reply[9:]), 2*time.Second)
		decoder.Finish(3*time.Second, false)
		if a := decoder.Answer; a.Failure != nil || a.TextBytes != 5 || a.FirstText != 2*time.Second || a.End != a.FirstText || a.OutputTokens.Value != 2 {
			t.Errorf("%s: %+v, %v", c.protocol, a, a.Failure)
		}
		for _, bad := range []string{reply[:20], "<html>Log in</html>", "data: {}\n\n", `{"error": {"message": "no"}}`, "{}", ""} {
			decoder = api.NewDecoder("application/json")
			decoder.Feed([]byte(bad), time.Second)
			decoder.Finish(time.Second, false)
			if decoder.Failure == nil && !decoder.Empty() {
				t.Errorf("%s takes %q for an answer", c.protocol, bad)
			}
		}
	}
}

func TestTheSecondTurnOfAConversation(t *testing.T) {
	work := suite.Probe{Turns: []string{"One?", "Two?"}}.ForTurn(2).Work()
	user := User{CachePrefix: "7 ", Values: map[string]any{"uuid": "u-1"}, LastResponse: "resp_1"}
	for _, c := range []struct{ protocol, history, path, want string }{
		{"anthropic", "", "[messages.0.content,messages.2.content.0.cache_control.type]", `["7 One?","ephemeral"]`},
		{"openai", "server", "[messages.#.content,user]", `[["Two?"],"of u-1"]`},
		{"responses", "server", "[input.#.content,store,previous_response_id]", `[["Two?"],true,"resp_1"]`},
		{"responses", "", "[input.#,store,previous_response_id]", `[3,false]`},
		{"ai-sdk", "server", "[id,messages.#,message.parts.0.text]", `["u-1",1,"Two?"]`},
	} {
		endpoint := suite.Endpoint{Protocol: c.protocol, History: c.history, ExtraBody: object{"user": "of {{uuid}}"}}
		api := newAPI(t, endpoint)
		body, err := api.Body(work, user, api.Dialect(endpoint))
		if got := gjson.GetBytes(body, c.path).Raw; err != nil || got != c.want {
			t.Errorf("%s sends %s (%v), want %s", c.protocol, got, err, c.want)
		}
	}
}

func TestEachModelProtocolAsksForASchemaOrRefuses(t *testing.T) {
	work := suite.Probe{Shape: suite.ShapeStructuredAnswer}.Work()
	for name, path := range map[string]string{
		"openai": "response_format.json_schema.schema", "responses": "text.format.schema", "anthropic": "output_config.format.schema",
		"gemini": "generationConfig.responseJsonSchema", "ollama": "format",
	} {
		api := newAPI(t, suite.Endpoint{Protocol: name})
		body, err := api.Body(work, User{}, api.Dialect(suite.Endpoint{}))
		if err != nil || gjson.GetBytes(body, path).Raw != string(work.Schema) {
			t.Errorf("%s sends %s (%v)", name, body, err)
		}
	}
	if newAPI(t, suite.Endpoint{Protocol: "bedrock"}).Check(work) == nil {
		t.Error("bedrock drops the schema in silence")
	}
}

func TestAShapesTemperatureGivesWayToAModelThatTakesNone(t *testing.T) {
	api := newAPI(t, suite.Endpoint{})
	work := suite.Probe{Shape: suite.ShapeSampledAnswer}.Work()
	dialect, _ := api.Dialect(suite.Endpoint{}).Adapt("Unsupported parameter: temperature", work)
	if body, err := api.Body(work, User{}, dialect); err != nil || gjson.GetBytes(body, "temperature").Exists() {
		t.Errorf("it sends %s (%v)", body, err)
	}
}
