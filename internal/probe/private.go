package probe

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// protocolWords are what the APIs and JSON Schema put in everyone's requests. A word that
// is missing here costs a message some clarity, and never leaks anything.
var protocolWords = strings.Fields(`
	system developer user assistant model tool function role content parts type text name id index input output args arguments
	description parameters input_schema strict tool_calls tool_call_id call_id tool_use tool_use_id tool_result function_call
	function_call_output input_text output_text message cache_control cachePoint ephemeral default toolSpec inputSchema json
	functionDeclarations parametersJsonSchema functionCall functionResponse response toolUse toolUseId toolResult
	object array string number integer boolean null true false properties additionalProperties required items enum format
	auto any none minimal low medium high xhigh enabled disabled adaptive json_object json_schema
	Bearer Basic application/json text/event-stream ` + userAgent)

// ownNames are the fields under which the user chooses the names.
var ownNames = []string{"properties", "$defs", "definitions", "metadata"}

// The longest numbers that tell nothing: a setting such as a token limit, and a count within a message or a tool.
const settingDigits, countDigits = 6, 2

// maxDepth bounds the search within JSON that nothing else has checked. What nests deeper counts as one text.
const maxDepth = 64

// privateTexts returns all that the exchange sent and received, except the model's name and the protocol's
// own words. It reports false when some of that is not known, so that no quote can be cleared.
func (x *exchange) privateTexts() (texts []string, known bool) {
	// The body is built again, so that no stream has to keep its own.
	body, err := x.api.Body(x.work, wire.User{}, x.sent.dialect)
	known = err == nil
	texts = appendTexts(texts, gjson.ParseBytes(body), false)
	// A server that keeps the history knows more than this request holds.
	texts = append(texts, x.user.heard...)
	for _, message := range x.work.Messages {
		texts = append(texts, message.Content)
	}
	for _, values := range x.header {
		for _, value := range values {
			texts = append(texts, strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ,;=", r) })...)
			texts = appendJSONTexts(texts, value)
		}
	}
	models := []string{x.api.Model}
	if x.answer != nil {
		content, asides, whole := x.answer.Received()
		known = known && whole
		models = append(models, x.answer.Model)
		texts = append(texts, content)
		for _, aside := range asides {
			texts = appendEventTexts(texts, aside)
		}
	}
	slices.Sort(texts)
	isPublic := func(text string) bool { return slices.Contains(models, text) || slices.Contains(protocolWords, text) }
	return slices.DeleteFunc(slices.Compact(texts), isPublic), known
}

// appendTexts adds what a JSON value says. Lists hold the messages and the tools, where names
// are the user's too, as a schema's are anywhere. Other names are settings, which a refusal has to be able to name.
func appendTexts(texts []string, value gjson.Result, inList bool) []string {
	switch {
	case value.Type == gjson.String:
		return appendJSONTexts(append(texts, value.Str), value.Str)
	case value.Type == gjson.Number && (len(value.Raw) > settingDigits || inList && len(value.Raw) > countDigits):
		return append(texts, value.Raw)
	case value.Type == gjson.JSON:
		inList = inList || value.IsArray()
		value.ForEach(func(name, member gjson.Result) bool {
			if inList && name.Type == gjson.String {
				texts = append(texts, name.Str)
			}
			texts = appendTexts(texts, member, inList || slices.Contains(ownNames, name.Str))
			return true
		})
	}
	return texts
}

// appendJSONTexts looks into a string that is JSON itself, as a call's arguments and its result are.
func appendJSONTexts(texts []string, text string) []string {
	if inner := gjson.Parse(text); inner.Type == gjson.JSON && !loosejson.NestsDeeper(text, maxDepth) {
		return appendTexts(texts, inner, true)
	}
	return texts
}

func appendEventTexts(texts []string, event string) []string {
	if loosejson.NestsDeeper(event, maxDepth) || !gjson.Valid(event) {
		return append(texts, event)
	}
	return appendTexts(texts, gjson.Parse(event), false)
}
