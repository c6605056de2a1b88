package wire

import (
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// openAI is Chat Completions, as OpenAI and the many servers that follow it speak it.
type openAI struct{}

func init() { codecs[protocol.OpenAI] = openAI{} }

const openAIPath = "/chat/completions"

func openAIRoot(address *url.URL) string {
	if protocol.IsAzure(address) {
		return "/openai/v1"
	}
	return "/v1"
}

func (openAI) complete(address *url.URL, _ string) {
	completePath(address, openAIRoot(address), openAIPath)
}

func (o openAI) body(request Request) object {
	request = request.prefixed()
	body := request.withTemperature(object{"model": request.Model, "messages": o.turns(request.chatMessages()), "stream": true})
	body[request.Dialect.tokenLimitField] = request.MaxTokens
	if request.Dialect.streamOptions {
		body["stream_options"] = object{"include_usage": true}
	}
	if len(request.Tools) > 0 {
		body["tools"] = request.functionTools()
	}
	if request.RequireTool {
		body["tool_choice"] = "required"
	}
	return body
}

func (openAI) framer(string) framer { return &sseFramer{} }

func (o openAI) decode(e event, answer *Answer) {
	if !answer.addIfItFits(e) {
		o.parse(e, answer)
		answer.mould.cast(e)
	}
}

func (openAI) parse(e event, answer *Answer) {
	answer.ended = e.isDone()
	if chunk, ok := answer.parse(e); ok {
		answer.readChunk(chunk, answer.readChoice)
	}
}

func (a *Answer) readChunk(chunk gjson.Result, readChoice func(gjson.Result)) {
	chunk.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "choices":
			a.eachChoice(value, readChoice)
		case "model":
			a.setModel(value.Str)
		case "system_fingerprint":
			a.setSignal(signalFingerprint, value.Str)
		case "provider":
			a.setSignal(signalProvider, value.Str)
		case "service_tier":
			a.setSignal(signalServiceTier, value.Str)
		case "usage":
			a.readChatUsage(value)
		case "timings":
			a.readLlamaTimings(value)
		case "x_groq":
			a.readChatUsage(value.Get("usage"))
			if report := value.Get("error"); isSet(report) {
				a.failWith(report)
			}
		case "object":
			if value.Str == "error" { // Older vLLM.
				a.failWith(chunk)
			}
		}
		return true
	})
}

func (a *Answer) readChoice(choice gjson.Result) { a.readMessage(choice, choice.Get("delta")) }

// readMessage takes a choice with its message, or with a piece of that.
func (a *Answer) readMessage(choice, message gjson.Result) {
	// Gateways send the same reasoning under several names.
	var reasoning string
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "content", "refusal":
			a.addText(value.Str)
			each(value, a.readContentPart)
			a.mould.noteText(value, false)
		case "reasoning", "reasoning_content", "reasoning_text":
			reasoning = longer(reasoning, value.Str)
			a.mould.noteText(value, true)
		case "reasoning_details":
			reasoning = longer(reasoning, a.readReasoningDetails(value))
			a.mould.noteList(value)
		case "tool_calls":
			each(value, func(call gjson.Result) {
				a.noteCalled(call.Get("function.name").Str)
				a.addTool(call.Get("function.name").Str)
				a.addTool(call.Get("function.arguments").Str)
			})
			a.mould.noteList(value)
		}
		return true
	})
	a.addReasoning(reasoning)
	if reason := choice.Get("finish_reason").Str; reason != "" {
		a.finish(reason, choice.Get("error"))
		a.failIfNoAnswer(choice.Get("native_finish_reason").Str, choice.Get("error")) // OpenRouter may call it "stop".
	}
}

func longer(a, b string) string {
	if len(b) > len(a) {
		return b
	}
	return a
}

// readReasoningDetails returns the reasoning that can be read. Encrypted reasoning is no content.
func (a *Answer) readReasoningDetails(details gjson.Result) string {
	var whole strings.Builder
	each(details, func(detail gjson.Result) {
		summary := detail.Get("summary").Str
		whole.WriteString(detail.Get("text").Str + summary)
		a.summarised, a.sealed = a.summarised || summary != "", a.sealed || isSet(detail.Get("data"))
	})
	return whole.String()
}

// readContentPart reads the parts that Mistral sends in place of a string.
func (a *Answer) readContentPart(part gjson.Result) {
	a.addText(part.Get("text").Str)
	each(part.Get("thinking"), func(thought gjson.Result) { a.addReasoning(thought.Get("text").Str) })
}

func (a *Answer) readChatUsage(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	setCount(&a.InputTokens, usage.Get("prompt_tokens"))
	setCount(&a.CachedTokens, usage.Get("prompt_cache_hit_tokens"))
	setCount(&a.CachedTokens, usage.Get("prompt_tokens_details.cached_tokens"))
	setCount(&a.OutputTokens, usage.Get("completion_tokens"))
	setCount(&a.ReasoningTokens, usage.Get("reasoning_tokens"))
	setCount(&a.ReasoningTokens, usage.Get("completion_tokens_details.reasoning_tokens"))
	// xAI leaves the reasoning out of completion_tokens, which shows in its total.
	whole := a.OutputTokens.Value + a.ReasoningTokens.Value
	if a.OutputTokens.Known && usage.Get("total_tokens").Int() == int64(a.InputTokens.Value+whole) {
		a.OutputTokens.Value = whole
	}
	// Groq's timings.
	a.setStage(stageQueue, usage.Get("queue_time"), time.Second)
	a.setStage(stagePrefill, usage.Get("prompt_time"), time.Second)
	a.setStage(stageGeneration, usage.Get("completion_time"), time.Second)
}

func (a *Answer) readLlamaTimings(timings gjson.Result) {
	a.setStage(stagePrefill, timings.Get("prompt_ms"), time.Millisecond)
	a.setStage(stageGeneration, timings.Get("predicted_ms"), time.Millisecond)
	setCount(&a.CachedTokens, timings.Get("cache_n"))
}
