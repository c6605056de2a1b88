package upstream

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestWhichToolIsCalled(t *testing.T) {
	const user, result = `{"role":"user","content":"hi"}`, `,{"role":"assistant","tool_calls":[]},{"role":"tool","content":"ok"}`
	for _, test := range []struct{ name, preferred, choice, messages, want string }{
		{"the first by name", "", `"auto"`, user, "a"},
		{"then the next", "", `"auto"`, user + result, "b"},
		{"none after the last step", "", `"auto"`, user + result + result, ""},
		{"again in the next turn", "", `"auto"`, user + result + result + "," + user, "a"},
		{"the script's", "c", `"auto"`, user + result, "c"},
		{"the script's is not offered", "z", `"auto"`, user, "a"},
		{"forbidden", "", `"none"`, user, ""},
		{"required", "a", `"required"`, user + result + result, "c"},
		{"named", "c", `{"type":"function","function":{"name":"b"}}`, user, "b"},
	} {
		body := `{"tools":[{"function":{"name":"c"}},{"function":{"name":"a"}},{"function":{"name":"b"}}],"tool_choice":%s,"messages":[%s]}`
		got := post(t.Context(), New(Config{ToolSteps: 2, Tool: test.preferred}), chatPath, fmt.Sprintf(body, test.choice, test.messages))
		if called := gjson.Get(got.Body.String(), "choices.0.message.tool_calls.0.function.name").Str; called != test.want || got.Code != http.StatusOK {
			t.Errorf("%s: called %q, want %q", test.name, called, test.want)
		}
	}
}

func TestEachVendorCachesByItsOwnRule(t *testing.T) {
	openAI, anthropic, gemini := vendors[0], vendors[2], vendors[3]
	unmarked := anthropic
	unmarked.template = strings.Replace(anthropic.template, "cache_control", "other", 1)
	const split = "usage.[input_tokens,cache_read_input_tokens,cache_creation_input_tokens]"
	for _, test := range []struct {
		vendor              vendor
		tokens              int
		path, first, second string
	}{
		{openAI, 1200, "usage.prompt_tokens_details.cached_tokens", "0", "1152"},
		{openAI, 1000, "usage.prompt_tokens_details.cached_tokens", "0", "0"},
		{gemini, 1200, "usageMetadata.cachedContentTokenCount", "", "1200"},
		{anthropic, 1200, split, "[10,0,1200]", "[10,1200,0]"},
		{anthropic, 1000, split, "[1010,0,0]", "[1010,0,0]"},
		{unmarked, 1200, split, "[1210,0,0]", "[1210,0,0]"},
	} {
		server := New(Config{Cache: true})
		for i, want := range []string{test.first, test.second} {
			path, body := test.vendor.request(false, "", ofTokens(test.tokens, "s"), ofTokens(10, fmt.Sprint(i)))
			if got := gjson.Get(post(t.Context(), server, path, body).Body.String(), test.path).Raw; got != want {
				t.Errorf("%s, %d tokens, call %d: %s is %q, want %q", test.vendor.route, test.tokens, i+1, test.path, got, want)
			}
		}
	}
}

func TestAnthropicsCacheFollowsAMarkThatMoves(t *testing.T) {
	server, long := New(Config{Cache: true}), ofTokens(2000, "a")
	const marked = `{"role":"user","content":[{"type":"text","text":%q,"cache_control":{"type":"ephemeral"}}]}`
	post(t.Context(), server, "/v1/messages", fmt.Sprintf(`{"messages":[`+marked+`]}`, long))
	next := fmt.Sprintf(`{"messages":[{"role":"user","content":%q},`+marked+`]}`, long, ofTokens(50, "b"))
	testkit.WantIn(t, post(t.Context(), server, "/v1/messages", next).Body.String(), `"cache_read_input_tokens":2000`, `"cache_creation_input_tokens":50`)
}

func TestAConversationThatTheServerHoldsKeepsItsStepsAndItsSize(t *testing.T) {
	long := ofTokens(2048, "a")
	for _, test := range []struct{ path, first, next, callID, cached string }{
		{
			"/v1/messages", `{"thread":{"type":"create"},"tools":[` + vendors[2].tool + `],"messages":[{"role":"user","content":%q}]}`,
			`{"thread":{"type":"continue","previous_message_id":%q},"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":%q}]}]}`,
			"content.0.id", "usage.cache_read_input_tokens",
		},
		{
			"/v1/responses", `{"tools":[` + vendors[1].tool + `],"input":%q}`,
			`{"previous_response_id":%q,"tools":[` + vendors[1].tool + `],"input":[{"type":"function_call_output","call_id":%q}]}`,
			"output.0.call_id", "usage.input_tokens_details.cached_tokens",
		},
	} {
		server := New(Config{Cache: true, ToolSteps: 3})
		answer := gjson.Parse(post(t.Context(), server, test.path, fmt.Sprintf(test.first, long)).Body.String())
		steps := 0
		for ; answer.Get(test.callID).Exists() && steps < 10; steps++ {
			next := fmt.Sprintf(test.next, answer.Get("id").Str, answer.Get(test.callID).Str)
			answer = gjson.Parse(post(t.Context(), server, test.path, next).Body.String())
		}
		if steps != 3 || answer.Get(test.cached).Int() < 2048 {
			t.Errorf("%s: %d steps, and then %s", test.path, steps, answer.Raw)
		}
	}
}

func TestAnImageCountsAsAPhotoAndNotAsItsBytes(t *testing.T) {
	body := `{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"` + strings.Repeat("A", 1<<20) + `"}}]}]}`
	testkit.WantIn(t, post(t.Context(), New(Config{}), chatPath, body).Body.String(), `"prompt_tokens":1000,`)
}

func TestRequestsPastALimitAreRefusedWithIt(t *testing.T) {
	for _, test := range []struct{ path, body, holds string }{
		{chatPath, strings.Repeat(" ", maxRequestBytes+1), "larger than 64 MiB"},
		{chatPath, strings.Repeat("[", 1<<20), "not JSON"},
		{chatPath, `{"messages":[` + strings.Repeat("1,", maxSegments) + `1]}`, "more than 200000 messages"},
		{chatPath, `{"response_format":{"type":"json_schema","json_schema":{"schema":{"minLength":1e9}}}}`, "larger than 1 MiB"},
		{"/v1/embeddings", `{"input":[` + strings.Repeat(`"a",`, maxEmbeddingInputs) + `"a"]}`, "1 to 2048 inputs"},
		{"/v1/embeddings", `{"input":"a","dimensions":1e12}`, "at most 4096 dimensions"},
	} {
		got := post(t.Context(), New(Config{}), test.path, test.body)
		if got.Code/100 != 4 || !strings.Contains(got.Body.String(), test.holds) {
			t.Errorf("want %q, got %d: %.200s", test.holds, got.Code, got.Body)
		}
	}
}

// Whatever is asked, the answer is JSON, or a stream that the probe's own decoder reads to a proper end.
func FuzzAnswers(f *testing.F) {
	for i, route := range routes {
		for _, v := range vendors {
			if v.route == route.name {
				f.Add(uint8(i), fmt.Sprintf(v.template, true, v.tool, "system", "hi"))
				f.Add(uint8(i), fmt.Sprintf(v.template, false, "", "system", "hi"))
			}
		}
		f.Add(uint8(i), `{"input":["a",[1]],"dimensions":3,"requests":[{"outputDimensionality":2}],"previous_response_id":"r_size9","max_tokens":1}`)
		f.Add(uint8(i), `{"stream":true,"text":{"format":{"type":"json_schema","schema":{"const":"é😀é😀"}}},"response_format":{"type":"json_object"}}`)
	}
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		route := routes[int(which)%len(routes)]
		got := post(t.Context(), New(Config{Cache: true, ToolSteps: 1, Chunks: 3, Weights: "a"}), "/v1/models/m"+route.suffix+"?alt=sse", body)
		if got.Code != http.StatusOK && got.Code != http.StatusBadRequest {
			t.Fatalf("status %d: %s", got.Code, got.Body)
		}
		if got.Header().Get("Content-Type") != eventStream {
			if !json.Valid(got.Body.Bytes()) {
				t.Fatalf("not JSON: %s", got.Body)
			}
			return
		}
		api, err := wire.New(suite.Endpoint{URL: "http://localhost", Protocol: route.name, Model: "m"})
		testkit.Must(t, err)
		decoder := api.NewDecoder(eventStream)
		decoder.Feed(got.Body.Bytes(), 0)
		decoder.Finish(0, false)
		if decoder.Failure != nil || decoder.Empty() {
			t.Fatalf("%+v:\n%s", decoder.Failure, got.Body)
		}
	})
}
