package upstream

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

func readAnthropic(body gjson.Result, _ *http.Request) request {
	asked := request{model: body.Get("model").Str, stream: body.Get("stream").Bool(), limit: count(body.Get("max_tokens"))}
	for offered := range items(body.Get("tools")) {
		schema := offered.Get("input_schema")
		asked.offer(offered, schema.Exists(), offered.Get("name"), schema)
	}
	asked.choose(body.Get("tool_choice.type").Str, body.Get("tool_choice.name").Str)
	format := either(body, "output_config.format", "output_format")
	asked.want(format.Get("type").Str, format.Get("schema"))
	asked.prompt.addContent(PartSystem, body.Get("system"))
	previous := body.Get("thread.previous_message_id").Str
	asked.inThread, asked.toolSet = body.Get("thread").IsObject(), numberAfter(previous, toolsLabel)
	asked.prompt.inherits = previous != ""
	asked.prompt.addHistory(previous)
	for message := range items(body.Get("messages")) {
		role, content := message.Get("role").Str, message.Get("content")
		asked.prompt.addKey(PartMessages, role)
		asked.prompt.addContent(PartMessages, content)
		if result := content.Get(`#(type=="tool_result")`); result.Exists() {
			asked.steps = max(asked.steps+1, numberAfter(result.Get("tool_use_id").Str, stepLabel))
		} else if role == "user" {
			asked.steps = 0
		}
	}
	asked.prompt.markIfAsked(PartMessages, body)
	return asked
}

func writeAnthropic(r reply) response {
	reason := r.reason("end_turn", "max_tokens", "tool_use")
	usage := func(output int) object {
		return object{
			"input_tokens": r.input - r.cacheRead - r.cacheWritten, "output_tokens": output,
			"cache_read_input_tokens": r.cacheRead, "cache_creation_input_tokens": r.cacheWritten,
		}
	}
	id := fmt.Sprint("msg_", r.serial, toolsLabel, r.asked.toolSet, historyLabel, r.asked.prompt.size+len(r.text))
	message := object{
		"id": id, "type": "message", "role": "assistant", "model": r.model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage(1),
	}
	if !r.asked.stream {
		message["content"] = []object{anthropicBlock(r, r.text, r.text)}
		message["stop_reason"], message["usage"] = reason, usage(r.output)
		return response{whole: encode(message)}
	}
	return response{
		contentType: eventStream,
		opening:     namedEvent("message_start", object{"message": message}),
		chunk: func(i int) (events []byte) {
			if i == 0 {
				events = namedEvent("content_block_start", object{"index": 0, "content_block": anthropicBlock(r, "", "{}")})
			}
			delta := object{"type": "text_delta", "text": r.piece(i)}
			if r.tool != "" {
				delta = object{"type": "input_json_delta", "partial_json": r.piece(i)}
			}
			return append(events, namedEvent("content_block_delta", object{"index": 0, "delta": delta})...)
		},
		ending: func() (finish, closing []byte) {
			last := object{"delta": object{"stop_reason": reason, "stop_sequence": nil}, "usage": usage(r.output)}
			closing = slices.Concat(namedEvent("message_delta", last), namedEvent("message_stop", object{}))
			return namedEvent("content_block_stop", object{"index": 0}), closing
		},
	}
}

func anthropicBlock(r reply, text, input string) object {
	if r.tool != "" {
		return object{"type": "tool_use", "id": r.callID("toolu"), "name": r.tool, "input": json.RawMessage(input)}
	}
	return object{"type": "text", "text": text}
}
