package upstream

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// geminiCall reads the end of a path such as /v1beta/models/NAME:METHOD.
func geminiCall(from *http.Request) (model, method string) {
	model, method, _ = strings.Cut(path.Base(from.URL.Path), ":")
	return model, method
}

// readGemini takes each name in either spelling, as Google does.
func readGemini(body gjson.Result, from *http.Request) request {
	model, method := geminiCall(from)
	config := either(body, "generationConfig", "generation_config")
	asked := request{
		model: model, stream: method == "streamGenerateContent", asArray: from.URL.Query().Get("alt") != "sse",
		limit: count(either(config, "maxOutputTokens", "max_output_tokens")),
	}
	for group := range items(body.Get("tools")) {
		for offered := range items(either(group, "functionDeclarations", "function_declarations")) {
			asked.offer(offered, true, offered.Get("name"), either(offered, "parametersJsonSchema", "parameters_json_schema", "parameters"))
		}
	}
	choice := either(either(body, "toolConfig", "tool_config"), "functionCallingConfig", "function_calling_config")
	var allowed []string
	for name := range items(either(choice, "allowedFunctionNames", "allowed_function_names")) {
		allowed = append(allowed, name.Str)
	}
	asked.choose(choice.Get("mode").Str, allowed...)
	if either(config, "responseMimeType", "response_mime_type").Str == "application/json" {
		asked.want("json_schema", either(config, "responseJsonSchema", "response_json_schema", "responseSchema", "response_schema"))
	}
	asked.prompt.addContent(PartSystem, either(body, "systemInstruction", "system_instruction").Get("parts"))
	for content := range items(body.Get("contents")) {
		role, parts := content.Get("role").Str, content.Get("parts")
		asked.prompt.addKey(PartMessages, role)
		asked.prompt.addContent(PartMessages, parts)
		if either(parts, "#(functionResponse)", "#(function_response)").Exists() {
			asked.steps++
		} else if role != "model" {
			asked.steps = 0
		}
	}
	return asked
}

func writeGemini(r reply) response {
	if !r.asked.stream {
		return response{whole: geminiEvent(r, r.text, true)}
	}
	shape := response{contentType: eventStream, ending: func() (finish, closing []byte) { return nil, nil }}
	frame := func(event []byte, _ bool) []byte { return fmt.Appendf(nil, "data: %s\r\n\r\n", event) }
	if r.asked.asArray {
		shape.contentType, shape.opening = "application/json", []byte("[")
		frame = func(event []byte, last bool) []byte {
			if last {
				return append(event, ']')
			}
			return append(event, ",\r\n"...)
		}
	}
	shape.chunk = func(i int) []byte {
		last := i == r.chunks-1
		// A function call comes whole, once the model has written all of it.
		if r.tool != "" && !last {
			return nil
		}
		return frame(geminiEvent(r, r.piece(i), last), last)
	}
	return shape
}

func geminiEvent(r reply, text any, last bool) []byte {
	part := object{"text": text}
	if r.tool != "" {
		part = object{"functionCall": object{"name": r.tool, "args": json.RawMessage(r.text)}}
		// SDKs expect a signature to send back. Any bytes will do.
		part["thoughtSignature"] = []byte(word)
	}
	candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
	usage := object{"promptTokenCount": r.input, "totalTokenCount": r.input}
	if last {
		candidate["finishReason"] = r.reason("STOP", "MAX_TOKENS", "STOP")
		usage["candidatesTokenCount"], usage["totalTokenCount"] = r.output, r.input+r.output
	}
	if r.cacheRead > 0 {
		usage["cachedContentTokenCount"] = r.cacheRead
	}
	return encode(object{
		"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": r.model, "responseId": fmt.Sprint("simulated-", r.serial),
	})
}
