package wire

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/url"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// aiSDK is the UI message stream of the Vercel AI SDK: what its useChat sends to a chat app, and reads back.
type aiSDK struct{}

func init() { codecs[protocol.AISDK] = aiSDK{} }

// complete gives a bare host the route that useChat defaults to. Any other path is the app's own.
func (aiSDK) complete(address *url.URL, _ string) {
	if trimmedPath(address) == "" {
		setPath(address, "/api/chat")
	}
}

func (aiSDK) body(request Request) object {
	chat := request.prefixed().chatMessages()
	messages := make([]object, len(chat))
	for i, message := range chat {
		messages[i] = object{"id": NewUUID(), "role": message.Role, "parts": []object{{"type": "text", "text": message.Content}}}
	}
	body := object{"id": request.chatID(), "messages": messages, "trigger": "submit-message"}
	if request.ServerHistory {
		body["message"] = messages[len(messages)-1] // The SDK's guide to storing chats has an app read this one.
	}
	if request.Model != "" {
		body["model"] = request.Model
	}
	return body
}

// NewUUID returns an ID that also suits the apps whose database wants a UUID.
func NewUUID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func (aiSDK) framer(string) framer { return &sseFramer{} }

// decode times one answer through all its steps. An app may merge several streams, each with
// a finish of its own, so only the end marker ends it. A tool's result is the app's, not the model's.
func (aiSDK) decode(e event, answer *Answer) {
	answer.ended = e.isDone()
	payload, ok := answer.parse(e)
	if !ok {
		return
	}
	answer.readMessageMetadata(payload.Get("messageMetadata"))
	kind := payload.Get("type").Str
	answer.readToolPart(kind, payload)
	switch kind {
	case "text-delta":
		answer.addText(payload.Get("delta").Str)
	case "reasoning-delta":
		answer.addReasoning(payload.Get("delta").Str)
	case "tool-input-start", "tool-input-available":
		answer.addTool(payload.Get("toolName").Str)
	case "tool-input-delta":
		answer.addTool(payload.Get("inputTextDelta").Str)
	case "start":
		answer.finished = false
	case "start-step":
		answer.beginStep()
		answer.finished, answer.beforeStep = false, nil
		answer.beforeStep = new(*answer)
	case "reset-step":
		answer.withdrawStep()
	case "finish":
		// The SDK says "other" for any reason that it does not know.
		answer.finished = true
		if payload.Get("finishReason").Str != "other" {
			answer.finish(payload.Get("finishReason").Str, gjson.Result{})
		}
	case "error":
		text := payload.Get("errorText").Str
		answer.failWithCode(text, text)
	case "abort":
		answer.failAsStopped(kind, payload.Get("reason"))
	case "":
		if payload.Get("choices").Exists() {
			answer.fail(Failure{Kind: KindStream, Reason: "the endpoint answered in the openai protocol, not in ai-sdk", NotAStream: true})
		}
	}
}

// withdrawStep forgets the content of a step that starts over, as the user's screen does.
func (a *Answer) withdrawStep() {
	kept := *cmp.Or(a.beforeStep, new(Answer))
	kept.beforeStep, kept.received = a.beforeStep, a.received
	kept.Model, kept.InputTokens, kept.CachedTokens, kept.OutputTokens = a.Model, a.InputTokens, a.CachedTokens, a.OutputTokens
	*a = kept
}

// readMessageMetadata takes the model and the usage from an app that passes them on.
func (a *Answer) readMessageMetadata(metadata gjson.Result) {
	if !metadata.IsObject() {
		return
	}
	a.setModel(cmp.Or(metadata.Get("modelId").Str, metadata.Get("model").Str))
	setCount(&a.InputTokens, metadata.Get("totalUsage.inputTokens"))
	setCount(&a.CachedTokens, metadata.Get("totalUsage.cachedInputTokens")) // Version 5's name.
	setCount(&a.CachedTokens, metadata.Get("totalUsage.inputTokenDetails.cacheReadTokens"))
	setCount(&a.OutputTokens, metadata.Get("totalUsage.outputTokens"))
}
