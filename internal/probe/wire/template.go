package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A template is the JSON body of a custom endpoint, cut at its placeholders.
type template []piece

// A piece is literal text and the placeholder, if any, that follows it.
type piece struct {
	literal     string
	placeholder string
	inString    bool
}

const (
	placeModel       = "model"
	placeCachePrefix = "cache_prefix"
	placePrompt      = "prompt"
	placeMessages    = "messages"
	placeSystem      = "system"
	placeTools       = "tools"
)

var placeholders = map[string]func(Request) any{
	placePrompt:      func(r Request) any { return r.Prompt() },
	placeMessages:    func(r Request) any { return r.chatMessages() },
	placeModel:       func(r Request) any { return r.Model },
	placeCachePrefix: func(r Request) any { return r.CachePrefix },
	placeSystem:      func(r Request) any { return r.System },
	placeTools:       func(r Request) any { return r.functionTools() },
	"max_tokens":     func(r Request) any { return r.MaxTokens },
	"temperature":    func(r Request) any { return r.Temperature },
}

// parseTemplate returns errors that go on from the name of the setting. The user's run has values for sessionNames.
func parseTemplate(text string, sessionNames []string) (template, error) {
	var pieces template
	inString, start := false, 0
	for _, match := range suite.Placeholder.FindAllStringSubmatchIndex(text, -1) {
		literal, name := text[start:match[0]], text[match[2]:match[3]]
		if placeholders[name] == nil && !slices.Contains(sessionNames, name) {
			known := strings.Join(append(slices.Sorted(maps.Keys(placeholders)), sessionNames...), "}}, {{")
			return nil, fmt.Errorf("has the unknown placeholder {{%s}}; use {{%s}}", name, known)
		}
		if backslashes := len(literal) - len(strings.TrimRight(literal, `\`)); backslashes%2 == 1 {
			return nil, fmt.Errorf("is not a JSON object: a stray backslash stands before {{%s}}", name)
		}
		inString = endsInString(literal, inString)
		pieces, start = append(pieces, piece{literal, name, inString}), match[1]
	}
	pieces = append(pieces, piece{literal: text[start:]})
	if _, err := pieces.render(Request{Work: suite.DefaultProbe().Work()}); err != nil {
		return nil, fmt.Errorf("is not a JSON object: %w", err)
	}
	if !pieces.places(placePrompt) && !pieces.places(placeMessages) {
		return nil, errors.New("never sends the probe's prompt: add {{prompt}} or {{messages}}")
	}
	return pieces, nil
}

func endsInString(literal string, inString bool) bool {
	for i := 0; i < len(literal); i++ {
		switch literal[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		}
	}
	return inString
}

func (t template) places(name string) bool {
	return slices.ContainsFunc(t, func(p piece) bool { return p.placeholder == name })
}

// fill is nil where a value spoils the text around it, as 0.7 does in {{temperature}}.0.
func (t template) fill(request Request) object {
	body, _ := t.render(request)
	return body
}

func (t template) render(request Request) (object, error) {
	var text strings.Builder
	for _, p := range t {
		text.WriteString(p.literal)
		if value := placeholders[p.placeholder]; value != nil {
			text.Write(encodeValue(value(request), p.inString))
		} else if p.placeholder != "" {
			text.Write(encodeValue(request.Values[p.placeholder], p.inString))
		}
	}
	// Unmarshal refuses trailing text, and only a Decoder keeps large numbers exact.
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(text.String()), &raw); err != nil {
		return nil, err
	}
	if raw[0] != '{' {
		return nil, errors.New("it does not start with {")
	}
	decoder := json.NewDecoder(strings.NewReader(text.String()))
	decoder.UseNumber()
	var body object
	err := decoder.Decode(&body)
	return body, err
}

// encodeValue writes a JSON value or, between quotes, its escaped text.
func encodeValue(value any, inString bool) []byte {
	encoded, _ := json.Marshal(value)
	if !inString {
		return encoded
	}
	if _, isText := value.(string); !isText {
		encoded, _ = json.Marshal(string(encoded))
	}
	return encoded[1 : len(encoded)-1]
}
