package wire

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// responses is OpenAI's Responses API.
type responses struct{}

func init() { codecs[protocol.Responses] = responses{} }

const responsesPath = "/responses"

func (responses) complete(address *url.URL, _ string) {
	setPath(address, strings.TrimSuffix(trimmedPath(address), openAIPath))
	completePath(address, openAIRoot(address), responsesPath)
}

// besideChat returns the Responses route of a server that was given by its Chat Completions.
func (a *API) besideChat() *API {
	other := *a
	other.Protocol, other.codec, other.URL, other.fromChat = protocol.Named(protocol.Responses), responses{}, new(*a.URL), true
	// Azure has no Responses under a deployment. It takes the deployment as the model, on a route with no version.
	if root, _, isDeployment := strings.Cut(trimmedPath(a.URL), "/openai/deployments/"); isDeployment {
		other.Model = cmp.Or(protocol.ModelIn(trimmedPath(a.URL)), a.Model)
		setPath(other.URL, root+"/openai/v1")
		query := other.URL.Query()
		query.Del("api-version")
		other.URL.RawQuery = query.Encode()
	}
	other.codec.complete(other.URL, other.Model)
	return &other
}

// inResponsesTerms keeps the effort and the verbosity that a suite wrote for Chat Completions.
func inResponsesTerms(extra object) object {
	for name, path := range map[string]string{chatEffort: responsesEffort, "verbosity": "text.verbosity"} {
		if value, isSet := extra[name]; isSet {
			extra = merged(extra, effort{path: path, value: value}.fields())
			delete(extra, name)
		}
	}
	return extra
}

func (r responses) body(request Request) object {
	request = request.prefixed()
	body := request.withTemperature(object{
		"model": request.Model, "input": r.turns(request.Messages), "max_output_tokens": request.MaxTokens,
		"stream": true, "store": false,
	})
	if request.ServerHistory && request.Turns > 1 {
		body["store"] = true
	}
	if request.ServerHistory && request.Turn > 1 {
		body["previous_response_id"] = request.LastResponse
	}
	if request.System != "" {
		body["instructions"] = request.System
	}
	if tools := request.toolObjects("parameters"); len(tools) > 0 {
		for i, tool := range tools {
			// Strict is the default here alone, and refuses schemas that the other protocols take.
			tool["type"], tool["strict"] = "function", request.Tools[i].Strict
		}
		body["tools"] = tools
	}
	if request.RequireTool {
		body["tool_choice"] = "required"
	}
	return body
}

func (responses) framer(string) framer { return &sseFramer{} }

// decode goes by the JSON's type, since OpenRouter names no events.
func (responses) decode(e event, answer *Answer) {
	payload, ok := answer.parse(e)
	if !ok {
		return
	}
	switch payload.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		answer.addText(payload.Get("delta").Str)
	case "response.reasoning_summary_text.delta":
		answer.summarised = true
		fallthrough
	case "response.reasoning_text.delta", "response.reasoning.delta":
		answer.addReasoning(payload.Get("delta").Str)
	case "response.function_call_arguments.delta":
		answer.addTool(payload.Get("delta").Str)
	case "response.output_item.added":
		answer.beginHostedItem(payload.Get("item"))
		switch payload.Get("item.type").Str {
		case "function_call":
			answer.noteCalled(payload.Get("item.name").Str)
			answer.addTool(payload.Get("item.name").Str)
		case "reasoning":
			answer.sealed = true
		}
	case "response.output_item.done":
		answer.endHostedItem(payload.Get("item"))
	case "response.created", "response.in_progress":
		answer.setModel(payload.Get("response.model").Str)
	case "response.completed", "response.incomplete", "response.cancelled": //nolint:misspell // OpenAI's spelling.
		response := payload.Get("response")
		answer.readResponse(response)
		reason := cmp.Or(response.Get("incomplete_details.reason").Str, response.Get("status").Str, payload.Get("type").Str)
		answer.finish(reason, response.Get("error"))
		answer.readLlamaTimings(payload.Get("timings"))
		answer.ended = true
	case "response.failed":
		answer.readResponse(payload.Get("response"))
		answer.failWith(payload.Get("response.error"))
	case "error":
		answer.failWith(payload)
	}
}

func (a *Answer) readResponse(response gjson.Result) {
	a.ID = keep(response.Get("id").Str, maxIDBytes)
	a.setModel(response.Get("model").Str)
	a.setSignal(signalServiceTier, response.Get("service_tier").Str)
	usage := response.Get("usage")
	setCount(&a.InputTokens, usage.Get("input_tokens"))
	setCount(&a.CachedTokens, usage.Get("input_tokens_details.cached_tokens"))
	setCount(&a.OutputTokens, usage.Get("output_tokens"))
	setCount(&a.ReasoningTokens, usage.Get("output_tokens_details.reasoning_tokens"))
}
