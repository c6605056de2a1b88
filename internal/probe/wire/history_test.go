package wire

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestToolTurnsGoInEachProtocolsOwnFormOrAsText(t *testing.T) {
	probe := suite.Probe{MaxTokens: 9, Messages: []suite.Message{
		{Role: "user", Content: "U"},
		{Role: "assistant", Content: "A", Calls: []suite.Call{{ID: "1", Name: "f", Arguments: `{"n":1}`}, {ID: "2", Name: "f", Arguments: `{}`}}},
		{Role: "tool", Content: "R", ResultOf: "1"},
		{Role: "tool", Content: "Q", ResultOf: "2"},
	}, Tools: []object{{"name": "f", "strict": true, "parameters": object{}}}}
	const user = `{"role":"user","content":"7 U"}`
	const tool = `"name":"f","description":"7 "`
	for protocol, want := range map[string]string{
		"openai": `{"model":"asked","stream":true,"max_tokens":9,"temperature":0,"stream_options":{"include_usage":true},"messages":[` + user + `,
			{"role":"assistant","content":"A","tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{\"n\":1}"}},
			{"id":"2","type":"function","function":{"name":"f","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"1","content":"R"},{"role":"tool","tool_call_id":"2","content":"Q"}],
			"tools":[{"type":"function","function":{` + tool + `,"strict":true,"parameters":{}}}]}`,
		"responses": `{"model":"asked","stream":true,"store":false,"max_output_tokens":9,"temperature":0,"input":[` + user + `,{"type":"message","role":"assistant","content":"A"},
			{"type":"function_call","call_id":"1","name":"f","arguments":"{\"n\":1}"},{"type":"function_call","call_id":"2","name":"f","arguments":"{}"},
			{"type":"function_call_output","call_id":"1","output":"R"},{"type":"function_call_output","call_id":"2","output":"Q"}],
			"tools":[{"type":"function",` + tool + `,"strict":true,"parameters":{}}]}`,
		"anthropic": `{"model":"asked","stream":true,"max_tokens":9,"temperature":0,"messages":[` + user + `,{"role":"assistant","content":[
			{"type":"text","text":"A"},{"type":"tool_use","id":"1","name":"f","input":{"n":1}},{"type":"tool_use","id":"2","name":"f","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"R"},{"type":"tool_result","tool_use_id":"2","content":"Q"}]}],
			"tools":[{` + tool + `,"strict":true,"input_schema":{}}]}`,
		"bedrock": `{"inferenceConfig":{"maxTokens":9,"temperature":0},"messages":[{"role":"user","content":[{"text":"7 U"}]},
			{"role":"assistant","content":[{"text":"A\n[Called f with {\"n\":1}]\n[Called f with {}]"}]},
			{"role":"user","content":[{"text":"[Result] R\n[Result] Q"}]}],
			"toolConfig":{"tools":[{"toolSpec":{` + tool + `,"inputSchema":{"json":{}}}}]}}`,
	} {
		checkBody(t, suite.Endpoint{Protocol: protocol}, probe, want)
	}
}
