package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// custom is a team's own endpoint, as the suite describes it.
type custom struct {
	settings suite.Endpoint
	template template
}

const defaultErrorPath = "error"

var arrayIndex = regexp.MustCompile(`\[(\d+)\]`)

func newCustom(endpoint suite.Endpoint) (*custom, error) {
	body, err := parseTemplate(endpoint.Body, endpoint.SessionNames())
	if err != nil {
		return nil, fmt.Errorf("body in %s %w", endpoint.Section(), err)
	}
	endpoint.ErrorPath = cmp.Or(endpoint.ErrorPath, defaultErrorPath)
	for _, path := range []*string{
		&endpoint.ContentPath, &endpoint.ModelPath, &endpoint.EndPath, &endpoint.ErrorPath,
		&endpoint.InputTokensPath, &endpoint.OutputTokensPath,
	} {
		*path = Path(*path)
	}
	return &custom{settings: endpoint, template: body}, nil
}

// Path returns a path into JSON as gjson takes it. JSONPath and jq write choices.0.text as $.choices[0].text and .choices[0].text.
func Path(typed string) string {
	return strings.TrimPrefix(strings.TrimPrefix(arrayIndex.ReplaceAllString(typed, ".$1"), "$."), ".")
}

func (*custom) complete(*url.URL, string) {}

func (c *custom) body(request Request) object { return c.template.fill(request) }

func (c *custom) framer(contentType string) framer {
	switch c.format(strings.ToLower(contentType)) {
	case suite.FormatSSE:
		return &sseFramer{}
	case suite.FormatNDJSON:
		return &ndjsonFramer{marker: c.settings.EndMarker}
	default:
		return &textFramer{marker: []byte(c.settings.EndMarker)}
	}
}

func (c *custom) format(contentType string) string {
	switch {
	case c.settings.Format != "":
		return c.settings.Format
	case strings.Contains(contentType, "event-stream"):
		return suite.FormatSSE
	case strings.Contains(contentType, "json"), c.settings.ContentPath != "":
		return suite.FormatNDJSON
	default:
		return suite.FormatText
	}
}

// hasEnd reports whether a stream that merely closes was cut off.
func (c *custom) hasEnd() bool { return c.settings.EndMarker != "" || c.settings.EndPath != "" }

func (c *custom) decode(e event, answer *Answer) {
	if e.named(plainText) || e.named(endOfText) {
		answer.addText(e.text())
		answer.ended = e.named(endOfText)
		return
	}
	var payload gjson.Result
	if json.Valid(e.data) {
		payload = gjson.Parse(e.text())
	}
	c.readFields(payload, answer)
	answer.ended = c.isEnd(e, payload)
	switch report := lookUp(payload, c.settings.ErrorPath); {
	case isSet(report):
		answer.failWith(report)
	case hasType(e, payload, "error"):
		answer.failWithCode(payload.Get("code").Raw, ErrorText(e.data))
	case c.settings.ContentEvent != "" && !hasType(e, payload, c.settings.ContentEvent):
	default:
		c.readContent(e, payload, answer)
	}
}

func (c *custom) readFields(payload gjson.Result, answer *Answer) {
	answer.setModel(lookUp(payload, c.settings.ModelPath).Str)
	setCount(&answer.InputTokens, lookUp(payload, c.settings.InputTokensPath))
	setCount(&answer.OutputTokens, lookUp(payload, c.settings.OutputTokensPath))
	if strings.Contains(payload.Raw, "eason") { // An application often passes its model's finish reason on.
		for _, path := range []string{"finish_reason", "finishReason", "stop_reason", "done_reason", "choices.0.finish_reason"} {
			answer.failIfNoAnswer(lookUp(payload, path).Str, gjson.Result{})
		}
	}
}

func (c *custom) readContent(e event, payload gjson.Result, answer *Answer) {
	switch {
	case c.settings.ContentPath != "" && !payload.Exists() && !answer.ended && strings.HasPrefix(e.text(), "{"):
		answer.fail(malformedEvent)
	case c.settings.ContentPath != "":
		if content := lookUp(payload, c.settings.ContentPath); isSet(content) {
			answer.addText(content.String())
		}
	case answer.ended, isHeartbeat(e.name):
	case payload.IsObject() && isSet(payload) && c.settings.ContentEvent == "":
		// Counting every event would take a list of sources or a status for the first token.
		reason := "the events are JSON objects, and no content_path in " + c.settings.Section() + " says where their text is"
		answer.fail(Failure{Kind: KindStream, Reason: reason, NotAStream: true})
	case payload.Type == gjson.String:
		answer.addText(payload.Str)
	default:
		answer.addText(e.text())
	}
}

func (c *custom) isEnd(e event, payload gjson.Result) bool {
	marker, value := c.settings.EndMarker, lookUp(payload, c.settings.EndPath)
	switch {
	case c.settings.EndPath != "" && marker != "":
		return value.String() == marker
	case c.settings.EndPath != "":
		return isSet(value)
	case marker != "":
		return strings.TrimSpace(e.text()) == marker || hasType(e, payload, marker)
	default:
		return e.isDone()
	}
}

// hasType looks for an event's type where servers put it: in its SSE name, or in a field of its JSON.
func hasType(e event, payload gjson.Result, name string) bool {
	unnamed := len(e.name) == 0 && name == "message"
	return unnamed || e.named(name) || lookUp(payload, "type").Str == name || lookUp(payload, "event").Str == name
}

func lookUp(payload gjson.Result, path string) gjson.Result {
	if path == "" || payload.Type != gjson.JSON {
		return gjson.Result{}
	}
	return payload.Get(path)
}
