package wire

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Dialect settles the request fields on which servers of one protocol disagree.
type Dialect struct {
	tokenLimitField string
	streamOptions   bool
	temperature     bool
	// cacheMarker asks for caching on the APIs that cache nothing unasked.
	cacheMarker bool

	// A field is settled once the suite names it, or once a refusal has changed it.
	tokenLimitSettled, streamOptionsSettled, temperatureSettled, cacheMarkerSettled bool
}

var (
	// OpenAI's reasoning models take neither max_tokens nor a temperature.
	reasoningModel = regexp.MustCompile(`^(o[1-9]|gpt-[5-9])($|[-.])`)
	// Bedrock refuses a cache point for most other models.
	cachingModel = regexp.MustCompile(`anthropic\.claude|amazon\.nova`)
	// refusal tells a field that is not accepted from one whose value is out of range.
	refusal = regexp.MustCompile(`unsupported|not support|unrecognized|unknown|unexpected|not permitted|` +
		`not allowed|extra_forbidden|deprecated|only be set|only allowed|only 1 is allowed`)
	// A server that limits the value may ignore the field's other name, and would then never stop.
	outOfRange = regexp.MustCompile(`too (large|big|high|long)|exceed|above|greater|less than|at most|maximum`)
)

// Dialect returns the best first guess for the endpoint.
func (a *API) Dialect(endpoint suite.Endpoint) Dialect {
	host := a.URL.Hostname()
	isOpenAI := host == "api.openai.com" || isAzure(a.URL)
	reasons := isOpenAI && reasoningModel.MatchString(a.Model)
	// Elsewhere the older name is the safe one: Ollama ignores the newer, and would then never stop.
	limitField := suite.FieldMaxTokens
	if host == "api.openai.com" || reasons {
		limitField = suite.FieldMaxCompletionTokens
	}
	chat, own := a.Protocol == suite.ProtocolOpenAI, a.Protocol == suite.ProtocolCustom
	caches := a.Protocol == suite.ProtocolAnthropic || a.Protocol == suite.ProtocolBedrock && cachingModel.MatchString(a.Model)
	return Dialect{
		tokenLimitField:      cmp.Or(endpoint.TokenLimitField, limitField),
		streamOptions:        *cmp.Or(endpoint.StreamOptions, new(!strings.HasSuffix(host, ".mistral.ai"))),
		temperature:          *cmp.Or(endpoint.SendTemperature, new(!reasons)),
		cacheMarker:          *cmp.Or(endpoint.CacheMarker, new(caches)),
		cacheMarkerSettled:   endpoint.CacheMarker != nil,
		tokenLimitSettled:    !chat || endpoint.TokenLimitField != "",
		streamOptionsSettled: !chat || endpoint.StreamOptions != nil,
		temperatureSettled:   own || endpoint.SendTemperature != nil,
	}
}

// Adapt returns the dialect that avoids what a server refused with this message,
// and the settings that would have chosen it. They are empty if nothing changed.
func (d Dialect) Adapt(message string, work suite.Work) (adapted Dialect, settings []string) {
	message = strings.ToLower(message)
	if !refusal.MatchString(message) {
		return d, nil
	}
	if !d.tokenLimitSettled && strings.Contains(message, d.tokenLimitField) && !outOfRange.MatchString(message) {
		d.tokenLimitField, d.tokenLimitSettled = otherLimitField(d.tokenLimitField), true
		settings = append(settings, `token_limit_field = "`+d.tokenLimitField+`"`)
	}
	if !d.streamOptionsSettled && d.streamOptions && strings.Contains(message, "stream_options") {
		d.streamOptions, d.streamOptionsSettled = false, true
		settings = append(settings, "stream_options = false")
	}
	if !d.temperatureSettled && d.temperature && work.Temperature == 0 && strings.Contains(message, "temperature") {
		d.temperature, d.temperatureSettled = false, true
		settings = append(settings, "send_temperature = false")
	}
	if !d.cacheMarkerSettled && d.marksCache(work) && strings.Contains(message, "cach") {
		d.cacheMarker, d.cacheMarkerSettled = false, true
		settings = append(settings, "cache_marker = false")
	}
	return d, settings
}

func (d Dialect) marksCache(work suite.Work) bool {
	return d.cacheMarker && work.Cache == suite.CacheReuse
}

func otherLimitField(field string) string {
	if field == suite.FieldMaxTokens {
		return suite.FieldMaxCompletionTokens
	}
	return suite.FieldMaxTokens
}
