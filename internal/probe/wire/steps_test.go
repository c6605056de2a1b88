package wire

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestStreamsShowStepsAndTools(t *testing.T) {
	const (
		step, word = `{"type":"start-step"}`, `{"type":"text-delta","delta":"Hi"}`
		callA      = `{"type":"tool-input-available","toolCallId":"1","toolName":"a"}`
		callB      = `{"type":"tool-input-available","toolCallId":"2","toolName":"b"}`
		hostedA    = `{"type":"tool-input-available","toolCallId":"1","toolName":"a","providerExecuted":true}`
		resultA    = `{"type":"tool-output-available","toolCallId":"1"}`
		progressA  = `{"type":"tool-output-available","toolCallId":"1","preliminary":true}`
		errorB     = `{"type":"tool-output-error","toolCallId":"2"}`
	)
	for name, c := range map[string]struct {
		protocol string
		parts    []string
		want     string
	}{
		"no steps":           {protocol.AISDK, sse(word, word), "[]"},
		"two tools at once":  {protocol.AISDK, sse(step, callA, callB, errorB, progressA, resultA, step, word), "[0 2] a 4ms; b 1ms failed"},
		"the client's tool":  {protocol.AISDK, sse(step, callA), "[0] a open"},
		"the provider's":     {protocol.AISDK, sse(step, hostedA, resultA, word, word), "[0 1] a 1ms"},
		"no first start":     {protocol.AISDK, sse(word, step, word), "[0 1]"},
		"a bad input":        {protocol.AISDK, sse(step, `{"type":"tool-input-error","toolCallId":"2","toolName":"b"}`, errorB), "[0] b 0s failed"},
		"a step starts over": {protocol.AISDK, sse(step, callA, `{"type":"reset-step"}`, word), "[0]"},
		"Responses": {protocol.Responses, sse(
			`{"type":"response.output_item.added","item":{"type":"web_search_call","id":"1"}}`,
			`{"type":"response.output_item.done","item":{"id":"1","status":"completed"}}`,
			`{"type":"response.output_item.added","item":{"type":"mcp_call","id":"2","name":"lookUp"}}`,
			`{"type":"response.output_item.done","item":{"id":"2","error":"refused"}}`,
			`{"type":"response.output_text.delta","delta":"Hi"}`), "[0 0 0] web_search 1ms; lookUp 1ms failed"},
		"Anthropic": {protocol.Anthropic, sse(
			`{"type":"content_block_delta","delta":{"text":"Let me look."}}`,
			`{"type":"content_block_start","content_block":{"type":"server_tool_use","id":"1","name":"web_search"}}`,
			`{"type":"content_block_start","content_block":{"type":"web_search_tool_result","tool_use_id":"1","content":{"error_code":"x"}}}`,
			`{"type":"content_block_delta","delta":{"text":"Hi"}}`), "[0 2] web_search 1ms failed"},
	} {
		answer := decodeParts(newAPI(t, suite.Endpoint{Protocol: c.protocol}), "text/event-stream", c.parts)
		firsts, tools := []int{}, []string{}
		for _, step := range answer.Steps {
			firsts = append(firsts, step.FirstArrival)
		}
		for _, run := range answer.Tools {
			switch {
			case !run.Ended:
				tools = append(tools, run.Name+" open")
			case run.Failed:
				tools = append(tools, fmt.Sprint(run.Name, " ", run.End-run.Start, " failed"))
			default:
				tools = append(tools, fmt.Sprint(run.Name, " ", run.End-run.Start))
			}
		}
		if got := strings.TrimSpace(fmt.Sprint(firsts, " ", strings.Join(tools, "; "))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEndlessStepsAreBounded(t *testing.T) {
	parts := slices.Repeat(sse(`{"type":"start-step"}`, `{"type":"tool-input-available","toolName":"a"}`), 1000)
	answer := decodeParts(newAPI(t, suite.Endpoint{Protocol: protocol.AISDK}), "text/event-stream", parts)
	if len(answer.Steps) != maxSteps || len(answer.Tools) != maxToolRuns {
		t.Errorf("%d steps and %d tools", len(answer.Steps), len(answer.Tools))
	}
}
