package probe

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

var (
	blamesTools     = regexp.MustCompile(`tool|function`)
	blamesContext   = regexp.MustCompile(`context.(length|size|window)|(prompt|input) is too long|too many (input )?tokens`)
	blamesLimit     = regexp.MustCompile(`max.?(completion|output|new)?.?tokens|num_predict`)
	wantsMore       = regexp.MustCompile(`at least|minimum|too (small|low)|must be greater|higher`)
	wantsResponses  = regexp.MustCompile(`/responses|responses (api|endpoint)`)
	blamesReasoning = regexp.MustCompile(`reasoning|think`)
	notALetter      = regexp.MustCompile(`[^a-z]`)
)

// roomToThink is a limit that leaves most models an answer after their reasoning at a low effort.
const roomToThink = 1024

// adapt changes later requests so that they avoid what the server complained of, if the client can.
func (x *exchange) adapt(failure *Failure, complaint string) bool {
	dialect, settings := x.sent.dialect.Adapt(complaint, x.work)
	if len(settings) == 0 {
		return false
	}
	next := x.sent
	next.dialect = dialect
	x.reroute(x.sent, next)
	failure.cause, failure.what = causeAdapted, "the endpoint refused a field"
	failure.mend = "going on with " + strings.Join(settings, " and ") + ", which [endpoint] can set from the start"
	return true
}

// lineToMend says what to change in the suite after a refusal. It is empty if the complaint names nothing of ours.
func (x *exchange) lineToMend(complaint string) string {
	probe, isChat := x.probeInSuite(), x.api.Protocol.Name == protocol.OpenAI
	extra := blamedField(complaint, x.work.ExtraBody, x.api.ExtraBody)
	switch {
	case isChat && (wantsResponses.MatchString(complaint) || x.sent.dialect.StopsReasoning(x.work) && blamesReasoning.MatchString(complaint)):
		return `put protocol = "responses" in [endpoint]`
	case extra != "":
		return "change or remove " + extra + " in the suite's extra_body"
	case strings.Contains(complaint, "temperature") && x.work.Temperature != 0:
		return "remove temperature from " + probe
	case strings.Contains(complaint, "temperature"):
		return "put send_temperature = false in [endpoint]"
	case blamesContext.MatchString(complaint):
		return fmt.Sprintf("shorten the prompt of %s; for a generated one, put prompt_tokens = %d there", probe, max(1, x.work.InputTokens()/2))
	case blamesLimit.MatchString(complaint) && wantsMore.MatchString(complaint):
		return x.raiseLimit()
	case blamesLimit.MatchString(complaint):
		return fmt.Sprintf("put max_tokens = %d, or what the endpoint allows, in %s", max(1, x.work.MaxTokens/2), probe)
	case x.work.RequireTool && strings.Contains(notALetter.ReplaceAllString(complaint, ""), "toolchoice"):
		return `put tool_choice = "auto" in ` + probe
	case len(x.work.Tools) > 0 && blamesTools.MatchString(complaint):
		return "remove " + probe + " from the suite, or use a model and a server that take tool calls"
	}
	return ""
}

func (x *exchange) probeInSuite() string {
	return fmt.Sprintf("the [[probe]] with name = %q", x.row.Probe)
}

func (x *exchange) raiseLimit() string {
	return fmt.Sprintf("put max_tokens = %d in %s", max(roomToThink, 2*x.work.MaxTokens), x.probeInSuite())
}

// blamedField finds a field that a complaint names in any spelling, such as thinkingLevel in "thinking level".
func blamedField(complaint string, tables ...map[string]any) string {
	// Shorter names, such as n or type, turn up in any message.
	const shortest = 5
	letters := func(text string) string { return notALetter.ReplaceAllString(strings.ToLower(text), "") }
	for _, table := range tables {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			inner, _ := table[name].(map[string]any)
			if found := blamedField(complaint, inner); found != "" {
				return found
			}
			if len(letters(name)) >= shortest && strings.Contains(letters(complaint), letters(name)) {
				return name
			}
		}
	}
	return ""
}
