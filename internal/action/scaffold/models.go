package scaffold

import (
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// A family is hosted models that need the same settings.
type family struct {
	models *regexp.Regexp
	// reasoning holds, by protocol, the extra_body that asks for the least reasoning that the models take.
	reasoning map[string]string
	// room is added to each probe's max_tokens, which reasoning counts against.
	room int
	// noTemperature marks models that refuse one, and noChatTools those that take tools only on Responses.
	noTemperature, noChatTools bool
}

const (
	roomToThink = 1024
	// littleRoom is for models that think only briefly, or only if a gateway drops the setting.
	littleRoom = 256
)

// families are searched in order. A gateway's prefix, such as "openai/" or "us.anthropic.", may stand before a name.
var families = []family{
	{models: named(`gpt-[\d.]+-chat`), room: littleRoom, noTemperature: true},
	{models: named(`(gpt-[\d.]+|o\d)-pro`), room: 4 * roomToThink, noTemperature: true},
	{models: named(`gpt-[\d.]+-(astra|codex)`), reasoning: effort("low"), room: roomToThink, noTemperature: true, noChatTools: true},
	{models: named(`gpt-(5\.\d|[6-9])`), reasoning: effort("none"), room: littleRoom, noTemperature: true},
	{models: named(`gpt-5`), reasoning: effort("minimal"), room: littleRoom, noTemperature: true},
	{models: named(`o[134]($|-)`), reasoning: effort("low"), room: roomToThink, noTemperature: true},
	{models: named(`gpt-oss`), reasoning: effort("low"), room: littleRoom},
	{models: named(`claude-(sonnet|opus)-5($|-\d{8}|-v\d|[@:])`), reasoning: claude(`thinking = { type = "disabled" }`), room: roomToThink, noTemperature: true},
	{models: named(`claude-(fable|mythos|[a-z]+-[5-9])`), reasoning: claude(`output_config = { effort = "low" }`), room: roomToThink, noTemperature: true},
	{models: named(`claude-opus-4[-.][78]`), noTemperature: true},
	{models: named(`gemini-2\.5-flash`), reasoning: gemini(`thinkingBudget = 0`, "none"), room: littleRoom},
	{models: named(`gemini-2\.5`), reasoning: gemini(`thinkingBudget = 128`, "low"), room: roomToThink},
	// Low is the least that every later model takes.
	{models: named(`gemini-([3-9]|.*latest)`), reasoning: gemini(`thinkingLevel = "low"`, "low"), room: roomToThink},
	{models: named(`(gpt-[34]|claude-|gemini-|nova-)`)},
}

func named(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)(^|[/.:_-])` + pattern) }

func effort(level string) map[string]string {
	return map[string]string{
		protocol.OpenAI:    `reasoning_effort = "` + level + `"`,
		protocol.Responses: `reasoning = { effort = "` + level + `" }`,
	}
}

func claude(setting string) map[string]string {
	settings := effort("low")
	settings[protocol.Anthropic] = setting
	settings[protocol.Bedrock] = "additionalModelRequestFields = { " + setting + " }"
	return settings
}

func gemini(setting, level string) map[string]string {
	settings := effort(level)
	settings[protocol.Gemini] = "generationConfig = { thinkingConfig = { " + setting + " } }"
	return settings
}

func familyOf(model string) (_ family, known bool) {
	for _, f := range families {
		if f.models.MatchString(strings.TrimSpace(model)) {
			return f, true
		}
	}
	return family{}, false
}
