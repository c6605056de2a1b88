package protocol

import (
	"regexp"
	"strings"
)

// A Family is what their names say of some hosted models. It is a first guess, which a server's refusal overrules.
type Family struct {
	models *regexp.Regexp
	// Effort is the least that the models are thought to take. It is empty where there is none to ask for.
	Effort string
	// OffAtHome marks models whose reasoning only the vendor's own protocol can turn off.
	OffAtHome bool
	// Room is the tokens that reasoning may take of an answer's limit.
	Room int
	// NoTemperature marks models that refuse one, and ResponsesOnly those that OpenAI serves on no other route.
	NoTemperature, ResponsesOnly bool
}

// The efforts of reasoning, least first.
const (
	EffortNone    = "none"
	EffortMinimal = "minimal"
	EffortLow     = "low"
	EffortMedium  = "medium"
	EffortHigh    = "high"
)

const (
	// RoomToThink leaves most models an answer after their reasoning at a low effort.
	RoomToThink = 1024
	// littleRoom is for models that think only briefly, or only if a gateway drops the setting.
	littleRoom = 256
)

// families are searched in order. A gateway's prefix, such as "openai/" or "us.anthropic.", may stand before a name.
var families = []Family{
	{models: named(`gpt-[\d.]+-chat`), Room: littleRoom, NoTemperature: true},
	{models: named(`(gpt-[\d.]+|o\d)-pro`), Room: 4 * RoomToThink, NoTemperature: true, ResponsesOnly: true},
	{models: named(`gpt-[\d.]+-codex`), Effort: EffortLow, Room: RoomToThink, NoTemperature: true, ResponsesOnly: true},
	{models: named(`gpt-([\d.]+-astra|6\.[1-9]-sol)`), Effort: EffortLow, Room: RoomToThink, NoTemperature: true},
	{models: named(`gpt-(5\.[1-6]($|\D)|6-(sol|luna)|6\.1-terra)`), Effort: EffortNone, Room: littleRoom, NoTemperature: true},
	{models: named(`gpt-5($|-)`), Effort: EffortMinimal, Room: littleRoom, NoTemperature: true},
	// A later model has room, in case it will not stop reasoning.
	{models: named(`gpt-([5-9]|[12]\d)`), Effort: EffortNone, Room: RoomToThink, NoTemperature: true},
	{models: named(`o[1-9]($|-)`), Effort: EffortLow, Room: RoomToThink, NoTemperature: true},
	{models: named(`gpt-oss`), Effort: EffortLow, Room: littleRoom},
	{models: named(`claude-(sonnet|opus)-5($|-\d{8}|-v\d|[@:])`), Effort: EffortLow, OffAtHome: true, Room: RoomToThink, NoTemperature: true},
	{models: named(`claude-(fable|mythos|[a-z]+-[5-9])`), Effort: EffortLow, Room: RoomToThink, NoTemperature: true},
	{models: named(`claude-opus-4[-.][78]`), NoTemperature: true},
	{models: named(`gemini-2\.5-flash`), Effort: EffortNone, Room: littleRoom},
	{models: named(`gemini-(2\.5|[3-9]|.*latest)`), Effort: EffortLow, Room: RoomToThink},
	{models: named(`deepseek-(v[4-9]|flash|pro)`), Effort: EffortNone, Room: RoomToThink},
	{models: named(`(gpt-[34]|claude-((haiku|sonnet|opus)-)?[1-4]|gemini-[12]|nova-)`)},
	{models: named(`(claude|gemini)-`), Effort: EffortLow, Room: RoomToThink},
}

func named(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)(^|[/.:_-])` + pattern) }

// FamilyOf finds the family of a model by its name.
func FamilyOf(model string) (_ Family, known bool) {
	for _, family := range families {
		if family.models.MatchString(strings.TrimSpace(model)) {
			return family, true
		}
	}
	return Family{}, false
}
