package upstream

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

const endMarker = "data: [DONE]\n\n"

func readChat(body gjson.Result, _ *http.Request) request {
	messages := body.Get("messages")
	asked := request{
		model: body.Get("model").Str, stream: body.Get("stream").Bool(), limit: count(either(body, "max_completion_tokens", "max_tokens")),
		wantsUsage: body.Get("stream_options.include_usage").Bool(), messages: messages.Raw,
		logprobs: body.Get("logprobs").Bool(), topLogprobs: count(body.Get("top_logprobs")),
	}
	for offered := range items(body.Get("tools")) {
		asked.offer(offered, true, offered.Get("function.name"), offered.Get("function.parameters"))
	}
	choice := body.Get("tool_choice")
	asked.choose(either(choice, "allowed_tools.mode", "type", "@this").Str, choice.Get("function.name").Str)
	format := body.Get("response_format")
	asked.want(format.Get("type").Str, format.Get("json_schema.schema"))
	for message := range items(messages) {
		role := message.Get("role").Str
		asked.prompt.addMessage(role, message.Get("content"))
		asked.prompt.addText(PartMessages, message.Get("tool_calls").Raw)
		switch role {
		case "user":
			asked.steps = 0
		case "tool":
			asked.steps++
		}
	}
	return asked
}

func writeChat(r reply) response {
	head := func(kind string) string {
		return fmt.Sprintf(`"id":"chatcmpl-simulated-%d","object":%q,"created":%d,"model":%s`, r.serial, kind, r.created, encode(r.model))
	}
	reason := r.reason("stop", "length", "tool_calls")
	if !r.asked.stream {
		message := object{"role": "assistant", "content": r.text, "refusal": nil}
		if r.tool != "" {
			message["content"], message["tool_calls"] = nil, []object{chatToolCall(r, r.text)}
		}
		return response{whole: fmt.Appendf(nil, `{%s,"choices":[{"index":0,"message":%s,%s"finish_reason":%q}],%s}`,
			head("chat.completion"), encode(message), r.logprobs, reason, chatUsage(r))}
	}
	chunkHead := head("chat.completion.chunk")
	event := func(delta, logprobs, reason string) []byte {
		return fmt.Appendf(nil, `data: {%s,"choices":[{"index":0,"delta":%s,%s"finish_reason":%s}]}`+"\n\n", chunkHead, delta, logprobs, reason)
	}
	return response{
		contentType: eventStream,
		opening:     event(`{"role":"assistant","content":""}`, "", "null"),
		chunk: func(i int) []byte {
			if i == 0 {
				return event(chatDelta(r, i), r.logprobs, "null")
			}
			return event(chatDelta(r, i), "", "null")
		},
		ending: func() (finish, closing []byte) {
			// An app that did not ask for the usage may not expect a chunk without choices.
			if r.asked.wantsUsage {
				closing = fmt.Appendf(nil, `data: {%s,"choices":[],%s}`+"\n\n", chunkHead, chatUsage(r))
			}
			return event("{}", "", `"`+reason+`"`), append(closing, endMarker...)
		},
	}
}

func chatDelta(r reply, i int) string {
	if r.tool == "" {
		return `{"content":` + string(r.piece(i)) + `}`
	}
	call := object{"function": object{"arguments": r.piece(i)}}
	if i == 0 {
		call = chatToolCall(r, r.piece(i))
	}
	call["index"] = 0
	return string(encode(object{"tool_calls": []object{call}}))
}

func chatToolCall(r reply, arguments any) object {
	return object{"id": r.callID("call"), "type": "function", "function": object{"name": r.tool, "arguments": arguments}}
}

func chatUsage(r reply) string {
	details := ""
	if r.caches {
		details = fmt.Sprintf(`,"prompt_tokens_details":{"cached_tokens":%d}`, r.cacheRead)
	}
	return fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d%s}`, r.input, r.output, r.input+r.output, details)
}
