package wire

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// An effort is one way to ask for a level of reasoning: a value at a dotted path in the request.
type effort struct {
	level, path string
	value       any
}

var levels = []string{protocol.EffortNone, protocol.EffortMinimal, protocol.EffortLow, protocol.EffortMedium, protocol.EffortHigh}

const (
	chatEffort      = "reasoning_effort"
	responsesEffort = "reasoning.effort"
	geminiThinking  = "generationConfig.thinkingConfig."
)

var (
	thinkingOff   = effort{protocol.EffortNone, "thinking.type", "disabled"}
	claudeEfforts = append([]effort{thinkingOff}, effortsAt("output_config.effort", levels[2:])...)
	geminiOff     = effort{protocol.EffortNone, geminiThinking + "thinkingBudget", 0}

	// effortPath matches the dotted paths by which any vendor or gateway sets how much a model reasons.
	effortPath = regexp.MustCompile(`(?i)effort|think.*(budget|level|type)|think(ing)?$|reasoning(.(enabled|max_tokens|budget))?$`)
)

func effortsAt(path string, levels []string) (efforts []effort) {
	for _, level := range levels {
		efforts = append(efforts, effort{level, path, level})
	}
	return efforts
}

// efforts lists what the API may take, least first. The first turns reasoning off.
func (a *API) efforts() []effort {
	switch name := a.Protocol.Name; {
	case name == protocol.OpenAI && a.URL.Hostname() == "api.deepseek.com":
		return []effort{thinkingOff}
	case name == protocol.OpenAI:
		return effortsAt(chatEffort, levels)
	case name == protocol.Responses:
		return effortsAt(responsesEffort, levels)
	case name == protocol.Anthropic:
		return claudeEfforts
	case name == protocol.Gemini && strings.Contains(a.Model, "gemini-2"):
		return []effort{geminiOff, {protocol.EffortLow, geminiOff.path, 128}}
	case name == protocol.Gemini:
		return append([]effort{geminiOff}, effortsAt(geminiThinking+"thinkingLevel", levels[1:])...)
	case name == protocol.Ollama:
		return append([]effort{{protocol.EffortNone, "think", false}}, effortsAt("think", levels[2:])...)
	case name == protocol.Bedrock:
		return bedrockEfforts(a.Model)
	}
	return nil
}

// bedrockEfforts are each vendor's own, which Converse passes on.
func bedrockEfforts(model string) []effort {
	efforts := slices.Clone(claudeEfforts)
	if strings.Contains(model, "gpt-oss") {
		efforts = effortsAt(chatEffort, levels)
	} else if strings.Contains(model, "gpt-") {
		efforts = effortsAt(responsesEffort, levels)
	}
	for i := range efforts {
		efforts[i].path = "additionalModelRequestFields." + efforts[i].path
	}
	return efforts
}

// guessLeastLevel goes by the model's name. It is empty for a model that is known to take no effort.
func (a *API) guessLeastLevel() string {
	family, known := protocol.FamilyOf(a.Model)
	atHome := a.Protocol.Name == protocol.Anthropic || a.Protocol.Name == protocol.Bedrock
	if !known || family.OffAtHome && atHome {
		return protocol.EffortNone
	}
	return family.Effort
}

// effortFrom returns the API's least effort at that level or above. It is the zero effort if there is none.
func (a *API) effortFrom(level string) effort {
	for _, each := range a.efforts() {
		if level != "" && slices.Index(levels, each.level) >= slices.Index(levels, level) {
			return each
		}
	}
	return effort{}
}

// effortAfter returns what to ask for once the server has refused an effort with this message: the least
// higher one that the message offers, or else the next up to low. Past that, the model's default is no worse.
func (a *API) effortAfter(refused effort, message string) effort {
	efforts := a.efforts()
	higher := efforts[slices.Index(efforts, refused)+1:]
	words := strings.FieldsFunc(message, func(r rune) bool { return r < 'a' || r > 'z' })
	if i := slices.IndexFunc(higher, func(each effort) bool { return slices.Contains(words, each.level) }); i >= 0 {
		return higher[i]
	}
	fieldIsUnknown := unknownField.MatchString(message) && !slices.Contains(words, refused.level)
	for _, each := range higher {
		if slices.Contains(levels[:3], each.level) && (!fieldIsUnknown || each.path != refused.path) {
			return each
		}
	}
	return effort{}
}

// fields is empty for the zero effort.
func (e effort) fields() object {
	if e.path == "" {
		return nil
	}
	names := strings.Split(e.path, ".")
	fields := object{names[len(names)-1]: e.value}
	for _, name := range slices.Backward(names[:len(names)-1]) {
		fields = object{name: fields}
	}
	return fields
}

// setting is the line of a suite that asks for the effort.
func (e effort) setting() string {
	if e.path == "" {
		return `reasoning = "default"`
	}
	return fmt.Sprintf("extra_body.%s = %#v", e.path, e.value)
}

// setsEffort reports whether a suite's extra fields, which stand under that path, say how much to reason.
func setsEffort(extra object, under string) bool {
	for name, value := range extra {
		inner, isTable := value.(object)
		if isTable && setsEffort(inner, under+name+".") || !isTable && effortPath.MatchString(under+name) {
			return true
		}
	}
	return false
}
