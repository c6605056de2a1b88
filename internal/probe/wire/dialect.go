package wire

import (
	"cmp"
	"regexp"
	"strings"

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
	// toolReasoning is false where a request with tools must turn reasoning off.
	toolReasoning bool
	protocol      *protocol.Protocol

	// A field is settled once the suite names it, or once a refusal has changed it.
	tokenLimitSettled, streamOptionsSettled, temperatureSettled, cacheMarkerSettled, toolReasoningSettled bool
}

var (
	// OpenAI's reasoning models take neither max_tokens nor a temperature.
	reasoningModel = regexp.MustCompile(`^(o[1-9]|gpt-[5-9])($|[-.])`)
	// refusal tells a field that is not accepted from one whose value is out of range, or a server's own fault.
	refusal = regexp.MustCompile(`unsupported|(not|n't|n’t|no longer) (be )?(support|accept|allow|permit|available|compatible|recogni|valid|used|set)|` +
		`unrecogni|incompatible|extra_forbidden|deprecated|instead|requires|only be set|only allowed|only (1|the default)`)
	strangeField     = regexp.MustCompile(`unknown|unexpected`)
	namesTemperature = regexp.MustCompile(`temperature|sampling param`)
	namesReasoning   = regexp.MustCompile(`reasoning|think`)
	namesToolsOrOff  = regexp.MustCompile(`tool|function|\b(none|off|disabled?)\b`)
	// A server that limits the value may ignore the field's other name, and would then never stop.
	outOfRange = regexp.MustCompile(`too (large|big|high|long)|exceed|above|greater|less than|at most|maximum|higher`)
)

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
	return Dialect{
		tokenLimitField:      cmp.Or(endpoint.TokenLimitField, limitField),
		streamOptions:        *cmp.Or(endpoint.StreamOptions, new(!strings.HasSuffix(host, ".mistral.ai"))),
		temperature:          *cmp.Or(endpoint.SendTemperature, new(!reasons)),
		cacheMarker:          *cmp.Or(endpoint.CacheMarker, new(caches)),
		toolReasoning:        *cmp.Or(endpoint.ReasoningWithTools, new(true)),
		protocol:             a.Protocol,
		toolReasoningSettled: endpoint.ReasoningWithTools != nil || sets(endpoint.ExtraBody, a.Protocol.NoReasoning),
		cacheMarkerSettled:   endpoint.CacheMarker != nil,
		tokenLimitSettled:    !chat || endpoint.TokenLimitField != "",
		streamOptionsSettled: !chat || endpoint.StreamOptions != nil,
		temperatureSettled:   own || endpoint.SendTemperature != nil,
	}
}

// sets reports whether a suite's extra fields would override any of these.
func sets(extra, fields object) bool {
	for name, value := range fields {
		given, isGiven := extra[name]
		inner, isTable := value.(object)
		if innerGiven, _ := given.(object); isGiven && (!isTable || sets(innerGiven, inner)) {
			return true
		}
	}
	return false
}

// IsRefusal reports whether a message speaks of something that is not accepted.
// It is for errors whose status does not say so, as when a gateway passes one on.
func IsRefusal(message string) bool { return refusal.MatchString(strings.ToLower(message)) }

// Adapt returns the dialect that avoids what a server refused with this message,
// and the settings that would have chosen it. They are empty if nothing changed.
// Servers word a refusal in every way, so for a field that can be spared, its name is enough.
func (d Dialect) Adapt(message string, work suite.Work) (adapted Dialect, settings []string) {
	message = strings.ToLower(message)
	otherField := otherLimitField(d.tokenLimitField)
	if !d.tokenLimitSettled && !outOfRange.MatchString(message) &&
		(strings.Contains(message, otherField) || strings.Contains(message, d.tokenLimitField) && (refusal.MatchString(message) || strangeField.MatchString(message))) {
		d.tokenLimitField, d.tokenLimitSettled = otherField, true
		settings = append(settings, `token_limit_field = "`+d.tokenLimitField+`"`)
	}
	if !d.streamOptionsSettled && d.streamOptions && (strings.Contains(message, "stream_options") || strings.Contains(message, "include_usage")) {
		d.streamOptions, d.streamOptionsSettled = false, true
		settings = append(settings, "stream_options = false")
	}
	if !d.temperatureSettled && d.temperature && work.Temperature == 0 && namesTemperature.MatchString(message) {
		d.temperature, d.temperatureSettled = false, true
		settings = append(settings, "send_temperature = false")
	}
	if !d.cacheMarkerSettled && d.marksCache(work) && strings.Contains(message, "cach") {
		d.cacheMarker, d.cacheMarkerSettled = false, true
		settings = append(settings, "cache_marker = false")
	}
	// Reasoning changes the work, so it goes only when nothing else can be the cause.
	if len(settings) == 0 && d.mayStopReasoning(work) && namesReasoning.MatchString(message) && namesToolsOrOff.MatchString(message) {
		d.toolReasoning, d.toolReasoningSettled = false, true
		settings = append(settings, "reasoning_with_tools = false")
	}
	return d, settings
}

func (d Dialect) mayStopReasoning(work suite.Work) bool {
	off := d.protocol.NoReasoning
	return !d.toolReasoningSettled && len(work.Tools) > 0 && off != nil && !sets(work.ExtraBody, off)
}

// StopsReasoning reports whether the request for this work turns reasoning off.
func (d Dialect) StopsReasoning(work suite.Work) bool { return !d.toolReasoning && len(work.Tools) > 0 }

func (d Dialect) marksCache(work suite.Work) bool {
	return d.cacheMarker && work.Cache == suite.CacheReuse
}

func otherLimitField(field string) string {
	if field == suite.FieldMaxTokens {
		return suite.FieldMaxCompletionTokens
	}
	return suite.FieldMaxTokens
}
