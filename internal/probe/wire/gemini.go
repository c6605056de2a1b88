package wire

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// gemini is streamGenerateContent, on Google's own API and on Vertex AI.
type gemini struct{}

func init() { codecs[protocol.Gemini] = gemini{} }

// complete replaces a model that the URL names, so that the one in the rows is the one asked for.
func (gemini) complete(address *url.URL, model string) {
	base := strings.TrimSuffix(protocol.Named(protocol.Gemini).Path.ReplaceAllString(trimmedPath(address), "/models"), "/models")
	if trimmedPath(address) == "" {
		base = "/v1beta"
	}
	setPath(address, base+"/models/"+url.PathEscape(strings.TrimPrefix(model, "models/"))+":streamGenerateContent")
	query := address.Query()
	query.Set("alt", "sse")
	address.RawQuery = query.Encode()
}

func (gemini) body(request Request) object {
	request = request.prefixed()
	contents := make([]object, len(request.Messages))
	for i, message := range request.Messages {
		contents[i] = object{"role": "user", "parts": textParts(message.Content)}
		if message.Role == suite.RoleAssistant {
			contents[i]["role"] = "model"
		}
	}
	body := object{
		"contents":         contents,
		"generationConfig": request.withTemperature(object{"maxOutputTokens": request.MaxTokens}),
	}
	if request.System != "" {
		body["systemInstruction"] = object{"parts": textParts(request.System)}
	}
	if len(request.Tools) > 0 {
		body["tools"] = []object{{"functionDeclarations": request.toolObjects("parametersJsonSchema")}}
	}
	if request.RequireTool {
		body["toolConfig"] = object{"functionCallingConfig": object{"mode": "ANY"}}
	}
	return body
}

func textParts(text string) []object { return []object{{"text": text}} }

func (gemini) framer(string) framer { return &sseFramer{} }

// decode never ends the stream: Gemini has no end marker, and may go on after a finish reason.
func (gemini) decode(e event, answer *Answer) {
	payload, ok := answer.parse(e)
	if !ok {
		return
	}
	answer.setModel(payload.Get("modelVersion").Str)
	answer.eachChoice(payload.Get("candidates"), answer.readCandidate)
	answer.readGeminiUsage(payload.Get("usageMetadata"))
	if reason := payload.Get("promptFeedback.blockReason").Str; reason != "" {
		answer.fail(Failure{Kind: KindStream, Reason: "the endpoint blocked the prompt", ServerText: reason})
	}
}

func (a *Answer) readCandidate(candidate gjson.Result) {
	before := a.ContentBytes()
	each(candidate.Get("content.parts"), func(part gjson.Result) {
		text := part.Get("text").Str
		if part.Get("thought").Bool() {
			a.addReasoning(text)
			a.summarised = true
		} else {
			a.addText(text)
		}
		if call := part.Get("functionCall"); isSet(call) {
			a.noteCalled(call.Get("name").Str)
			a.addTool(call.Raw)
		}
	})
	switch reason := candidate.Get("finishReason").Str; {
	case reason == "", reason == "FINISH_REASON_UNSPECIFIED":
		a.finished = a.finished && a.ContentBytes() == before
	case strings.EqualFold(reason, "STOP"), limitReason.MatchString(reason):
		a.finish(reason, gjson.Result{})
	case strings.Contains(reason, "CALL"): // The message quotes the model's tool call.
		a.failAsStopped(reason, gjson.Result{})
	default: // Gemini has no other proper end.
		a.failAsStopped(reason, candidate.Get("finishMessage"))
	}
}

func (a *Answer) readGeminiUsage(usage gjson.Result) {
	setCount(&a.InputTokens, usage.Get("promptTokenCount"))
	setCount(&a.CachedTokens, usage.Get("cachedContentTokenCount"))
	var visible, thoughts Count
	setCount(&visible, usage.Get("candidatesTokenCount"))
	setCount(&thoughts, usage.Get("thoughtsTokenCount"))
	if visible.Known || thoughts.Known {
		a.ReasoningTokens = cmp.Or(thoughts, a.ReasoningTokens)
		a.OutputTokens = Count{visible.Value + a.ReasoningTokens.Value, true}
	}
}
