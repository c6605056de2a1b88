package wire

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Dialect settles the request fields on which servers of one protocol disagree.
type Dialect struct {
	tokenLimitField string
	streamOptions   bool
	temperature     bool
	// cacheMarker asks for caching on the APIs that cache nothing unasked.
	cacheMarker bool
	// jsonMode asks for any JSON object, where the server has refused a schema. schemaSettled is set once it has taken one.
	jsonMode, schemaSettled bool
	// toolReasoning is false where a request with tools must turn reasoning off.
	toolReasoning bool
	// triedWithoutReasoning is set while that is so because of a refusal, and not by the suite.
	triedWithoutReasoning bool
	// leastLimit is the lowest token limit that the server takes, once it has refused a lower one.
	leastLimit       int
	plain, withTools manner
	api              *API

	// A field is settled once the suite names it, or once a refusal has changed it.
	tokenLimitSettled, streamOptionsSettled, temperatureSettled, cacheMarkerSettled, toolReasoningSettled bool
}

// A manner is the route and the effort of one kind of request.
type manner struct {
	// level is the effort to ask for. It is empty to leave that to the model.
	level       string
	onResponses bool
	// The level is settled once the server has taken it, and the route also once it has changed.
	levelSettled, routeSettled bool
}

// OpenAI's reasoning models take neither max_tokens nor a temperature.
var reasoningModel = regexp.MustCompile(`^(o[1-9]|gpt-[5-9])($|[-.])`)

// Dialect returns the best first guess for the endpoint.
func (a *API) Dialect(endpoint suite.Endpoint) Dialect {
	host := a.URL.Hostname()
	isOpenAI := host == "api.openai.com" || protocol.IsAzure(a.URL)
	reasons := isOpenAI && reasoningModel.MatchString(a.Model)
	// Elsewhere the older name is the safe one: Ollama ignores the newer, and would then never stop.
	limitField := suite.FieldMaxTokens
	if host == "api.openai.com" || reasons {
		limitField = suite.FieldMaxCompletionTokens
	}
	chat, own := a.Protocol.ChatFields, a.Protocol.Name == protocol.Custom
	caches := a.Protocol.CachesOnRequest != nil && a.Protocol.CachesOnRequest.MatchString(a.Model)
	first := manner{routeSettled: a.responses == nil}
	if endpoint.Reasoning == suite.ReasoningLeast {
		first.level = a.guessLeastLevel()
	}
	return Dialect{
		tokenLimitField:      cmp.Or(endpoint.TokenLimitField, limitField),
		streamOptions:        *cmp.Or(endpoint.StreamOptions, new(!strings.HasSuffix(host, ".mistral.ai"))),
		temperature:          *cmp.Or(endpoint.SendTemperature, new(!reasons)),
		cacheMarker:          *cmp.Or(endpoint.CacheMarker, new(caches)),
		toolReasoning:        *cmp.Or(endpoint.ReasoningWithTools, new(true)),
		plain:                first,
		withTools:            first,
		api:                  a,
		toolReasoningSettled: endpoint.ReasoningWithTools != nil || a.efforts() == nil,
		cacheMarkerSettled:   endpoint.CacheMarker != nil,
		tokenLimitSettled:    !chat || endpoint.TokenLimitField != "",
		streamOptionsSettled: !chat || endpoint.StreamOptions != nil,
		temperatureSettled:   own || endpoint.SendTemperature != nil,
	}
}

// mannerFor keeps requests with tools apart, so that no probe is sent differently because another was sent first.
func (d *Dialect) mannerFor(work suite.Work) *manner {
	if len(work.Tools) > 0 {
		return &d.withTools
	}
	return &d.plain
}

// OnResponses reports whether the server has sent such work from Chat Completions to Responses.
func (d Dialect) OnResponses(work suite.Work) bool { return d.mannerFor(work).onResponses }

// API returns the one that takes this work.
func (d Dialect) API(work suite.Work) *API {
	if d.OnResponses(work) {
		return d.api.responses
	}
	return d.api
}

// Limit is the token limit to send.
func (d Dialect) Limit(work suite.Work) int { return max(work.MaxTokens, d.leastLimit) }

// effort is what tokenlag itself asks for. It is the zero effort where the suite has its own.
func (d Dialect) effort(work suite.Work) effort {
	level := d.mannerFor(work).level
	switch {
	case d.StopsReasoning(work):
		level = protocol.EffortNone
	case level == "" || d.suiteSetsEffort(work):
		return effort{}
	}
	return d.API(work).effortFrom(level)
}

func (d Dialect) suiteSetsEffort(work suite.Work) bool {
	return setsEffort(d.api.ExtraBody, "") || setsEffort(work.ExtraBody, "")
}

// StopsReasoning reports whether the request for this work turns reasoning off for the sake of its tools.
func (d Dialect) StopsReasoning(work suite.Work) bool {
	return d.api != nil && !d.toolReasoning && len(work.Tools) > 0
}

func (d Dialect) marksCache(work suite.Work) bool {
	return d.cacheMarker && (work.Cache == suite.CacheReuse || work.Turns > 1)
}

// NoteFallbacks gives the answer a signal for what the server has refused and other clients would not do without.
func (d Dialect) NoteFallbacks(work suite.Work, answer *Answer) {
	if d.OnResponses(work) {
		answer.setSignal(metric.SignalRoute, protocol.Responses)
	}
	if d.DropsSchema(work) {
		answer.setSignal(metric.SignalResponseFormat, "json_object")
	}
}
