package upstream

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

func readResponses(body gjson.Result, _ *http.Request) request {
	asked := request{model: body.Get("model").Str, stream: body.Get("stream").Bool(), limit: count(body.Get("max_output_tokens"))}
	for offered := range items(body.Get("tools")) {
		asked.offer(offered, offered.Get("type").Str == "function", offered.Get("name"), offered.Get("parameters"))
	}
	choice := body.Get("tool_choice")
	asked.choose(either(choice, "mode", "type", "@this").Str, choice.Get("name").Str)
	format := body.Get("text.format")
	asked.want(format.Get("type").Str, format.Get("schema"))
	asked.prompt.addContent(PartSystem, body.Get("instructions"))
	asked.prompt.addHistory(body.Get("previous_response_id").Str)
	for item := range items(body.Get("input")) {
		switch role := item.Get("role").Str; {
		case item.Type == gjson.String:
			asked.prompt.addMessage("user", item)
		case role != "":
			asked.prompt.addMessage(role, item.Get("content"))
			if role == "user" {
				asked.steps = 0
			}
		case item.Get("type").Str == "function_call_output":
			asked.prompt.addKey(PartMessages, item.Get("call_id").Raw)
			asked.prompt.addContent(PartMessages, item.Get("output"))
			asked.steps = max(asked.steps+1, numberAfter(item.Get("call_id").Str, stepLabel))
		default:
			asked.prompt.addObject(PartMessages, item)
		}
	}
	return asked
}

// A responsesWriter numbers the events of one response.
type responsesWriter struct {
	reply
	sequence int
}

func writeResponses(r reply) response {
	w := &responsesWriter{reply: r}
	if !r.asked.stream {
		return response{whole: encode(w.finished())}
	}
	opening := slices.Concat(
		w.event("response.created", object{"response": w.begun()}),
		w.event("response.in_progress", object{"response": w.begun()}))
	return response{contentType: eventStream, opening: opening, chunk: w.chunk, ending: w.ending}
}

func (w *responsesWriter) event(name string, data object) []byte {
	data["sequence_number"] = w.sequence
	w.sequence++
	return namedEvent(name, data)
}

// within writes an event about the content of the one output item.
func (w *responsesWriter) within(name string, data object) []byte {
	data["item_id"], data["output_index"] = w.itemID(), 0
	if w.tool == "" {
		data["content_index"] = 0
	}
	return w.event(name, data)
}

func (w *responsesWriter) chunk(i int) (events []byte) {
	if i == 0 {
		events = w.event("response.output_item.added", object{"output_index": 0, "item": w.item("in_progress", "")})
	}
	if w.tool != "" {
		return append(events, w.within("response.function_call_arguments.delta", object{"delta": w.piece(i)})...)
	}
	if i == 0 {
		events = append(events, w.within("response.content_part.added", object{"part": outputText("")})...)
	}
	return append(events, w.within("response.output_text.delta", object{"delta": w.piece(i), "logprobs": []any{}})...)
}

func (w *responsesWriter) ending() (finish, closing []byte) {
	if w.tool != "" {
		finish = w.within("response.function_call_arguments.done", object{"name": w.tool, "arguments": w.text})
	} else {
		finish = slices.Concat(
			w.within("response.output_text.done", object{"text": w.text, "logprobs": []any{}}),
			w.within("response.content_part.done", object{"part": outputText(w.text)}))
	}
	finish = append(finish, w.event("response.output_item.done", object{"output_index": 0, "item": w.item(w.status(), w.text)})...)
	return finish, w.event("response."+w.status(), object{"response": w.finished()})
}

func (w *responsesWriter) status() string { return w.reason("completed", "incomplete", "completed") }

func (w *responsesWriter) itemID() string {
	return fmt.Sprint(w.reason("msg_", "msg_", "fc_"), w.serial)
}

func (w *responsesWriter) item(status, text string) object {
	if w.tool != "" {
		return object{
			"id": w.itemID(), "type": "function_call", "status": status, "call_id": w.callID("call"), "name": w.tool, "arguments": text,
		}
	}
	content := []object{}
	if text != "" {
		content = append(content, outputText(text))
	}
	return object{"id": w.itemID(), "type": "message", "status": status, "role": "assistant", "content": content}
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []any{}, "logprobs": []any{}}
}

func (w *responsesWriter) begun() object {
	history := w.asked.prompt.history + len(w.text)
	for _, said := range w.asked.prompt.segments[PartMessages] {
		history += said.size
	}
	return object{
		"id": fmt.Sprint("resp_", w.serial, historyLabel, history), "object": "response", "created_at": w.created, "model": w.model,
		"status": "in_progress", "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
		"parallel_tool_calls": true, "tool_choice": "auto", "tools": []any{},
	}
}

func (w *responsesWriter) finished() object {
	whole := w.begun()
	whole["status"] = w.status()
	whole["output"] = []object{w.item(w.status(), w.text)}
	whole["usage"] = object{
		"input_tokens": w.input, "input_tokens_details": object{"cached_tokens": w.cacheRead},
		"output_tokens": w.output, "output_tokens_details": object{"reasoning_tokens": 0}, "total_tokens": w.input + w.output,
	}
	if w.hitLimit {
		whole["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return whole
}
