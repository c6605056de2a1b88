package wire

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// anthropic is the Messages API.
type anthropic struct{}

func init() { codecs[protocol.Anthropic] = anthropic{} }

const anthropicPath = "/messages"

// complete adds the version too, because Anthropic's SDKs leave it out of a base URL.
func (anthropic) complete(address *url.URL, _ string) {
	path := trimmedPath(address)
	if path == "" && protocol.IsAzure(address) {
		path = protocol.FoundryRoot
	}
	if !strings.HasSuffix(path, anthropicPath) {
		path = strings.TrimSuffix(path, "/v1") + "/v1" + anthropicPath
	}
	setPath(address, path)
}

func (a anthropic) body(request Request) object {
	request = request.prefixed()
	messages := a.turns(request.Messages)
	if request.Dialect.marksCache(request.Work) {
		markForCache(messages[len(messages)-1])
	}
	body := request.withTemperature(object{
		"model": request.Model, "messages": messages, "max_tokens": request.MaxTokens, "stream": true,
	})
	if request.System != "" {
		body["system"] = request.System
	}
	if len(request.Tools) > 0 {
		body["tools"] = request.strictTools("input_schema")
	}
	if request.RequireTool {
		body["tool_choice"] = object{"type": "any"}
	}
	return body
}

func (anthropic) framer(string) framer { return &sseFramer{} }

func (anthropic) decode(e event, answer *Answer) {
	payload, ok := answer.parse(e)
	if !ok {
		return
	}
	switch payload.Get("type").Str {
	case "message_start":
		answer.setModel(payload.Get("message.model").Str)
		answer.readMessageUsage(payload.Get("message.usage"))
	case "content_block_start":
		answer.readToolBlock(payload.Get("content_block"))
		answer.readBlock(payload.Get("content_block"))
	case "content_block_delta":
		answer.readBlock(payload.Get("delta"))
	case "message_delta":
		answer.readMessageUsage(payload.Get("usage"))
		answer.finish(payload.Get("delta.stop_reason").Str, payload.Get("delta.stop_details"))
		answer.finished = false // Only message_stop shows that the stream is whole.
	case "message_stop":
		answer.ended = true
	}
}

func (a *Answer) readBlock(block gjson.Result) {
	block.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "text":
			a.addText(value.Str)
		case "thinking":
			a.addReasoning(value.Str)
			a.summarised = true
		case "signature", "data": // The latter holds redacted thinking.
			a.sealed = a.sealed || value.Str != ""
		case "name", "partial_json":
			a.addTool(value.Str)
		case "to": // A fallback block: another model answers from here on.
			a.setModel(value.Get("model").Str)
		}
		return true
	})
}

func (a *Answer) readMessageUsage(usage gjson.Result) {
	a.setSplitInput(usage.Get("input_tokens"), usage.Get("cache_read_input_tokens"), usage.Get("cache_creation_input_tokens"))
	setCount(&a.OutputTokens, usage.Get("output_tokens"))
	setCount(&a.ReasoningTokens, usage.Get("output_tokens_details.thinking_tokens"))
	a.setSignal(signalServiceTier, usage.Get("service_tier").Str)
}
