package probe

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
)

var (
	blamesTools     = regexp.MustCompile(`tool|function`)
	blamesSchema    = regexp.MustCompile(`schema|format|structured|grammar|json`)
	blamesContext   = regexp.MustCompile(`context.(length|size|window)|(prompt|input) is too long|too many (input )?tokens`)
	blamesLimit     = regexp.MustCompile(`max.?(completion|output|new)?.?tokens|num_predict`)
	blamesReasoning = regexp.MustCompile(`reasoning|think`)
	notALetter      = regexp.MustCompile(`[^a-z]`)
)

// adapt changes later requests so that they avoid what the server complained of, if the client can.
func (x *exchange) adapt(failure *Failure, complaint string) bool {
	dialect, settings := x.sent.dialect.Adapt(complaint, x.work)
	if len(settings) == 0 {
		return false
	}
	x.goOnIn(dialect)
	failure.cause, failure.what = causeAdapted, "the endpoint refused a field"
	failure.mend = "going on with " + strings.Join(settings, " and ") + ", which the suite can set from the start"
	return true
}

// leaveMissingRoute goes back to Chat Completions if the server has no Responses, so that the first refusal is the one reported.
func (x *exchange) leaveMissingRoute(failure *Failure, complaint string) bool {
	missing := x.row.Status == http.StatusNotFound || x.row.Status == http.StatusMethodNotAllowed
	if !missing || !x.sent.dialect.OnResponses(x.work) || blamesModel.MatchString(complaint) {
		return false
	}
	x.goOnIn(x.sent.dialect.LeaveResponses(x.work))
	failure.cause, failure.what, failure.mend = causeAdapted, "the endpoint has no Responses route", "going back to Chat Completions"
	return true
}

func (x *exchange) goOnIn(dialect wire.Dialect) {
	next := x.sent
	next.dialect = dialect
	x.reroute(x.sent, next)
}

// lostRoute is an error where only the head refuses Chat Completions or a schema, for the same request and model.
// No other client would give way.
func (r *round) lostRoute(probe suite.Probe) error {
	base, head := r.arms[0], r.arms[1]
	work := probe.Work()
	moved := func(a *arm) bool { return a.client.currentRoute().dialect.OnResponses(work) }
	alike := base.client.api.Model == head.client.api.Model && base.request(probe).Work().RequestSHA() == work.RequestSHA()
	drops := func(a *arm) bool { return a.client.currentRoute().dialect.DropsSchema(work) }
	if alike && drops(head) && !drops(base) {
		return head.stop(&Failure{what: "the endpoint refused a JSON schema"}, "is refused its JSON schema, where the base takes it")
	}
	if !alike || !moved(head) || moved(base) || base.client.api.Protocol.Name != protocol.OpenAI {
		return nil
	}
	return head.stop(&Failure{what: "the endpoint refused Chat Completions"}, "is refused on Chat Completions, where the base answers it: "+
		`mend that route or, if your clients no longer use it, put protocol = "responses" in `+head.client.section)
}

// suspectSystemPrompt names a cause that an app on the AI SDK hides behind "An error occurred."
func (x *exchange) suspectSystemPrompt(failure *Failure) {
	began := x.answer != nil && len(x.answer.Arrivals) > 0
	if x.api.Protocol.Name == protocol.AISDK && x.work.System != "" && failure.cause == causeServer && !began {
		failure.mend = "from version 7 on, the AI SDK refuses a system message from a client: " +
			"if every run fails, remove the system prompt from " + x.probeInSuite() + ", or else see the app's log"
	}
}

// lineToMend says what to change in the suite after a refusal. It is empty if the complaint names nothing of ours.
func (x *exchange) lineToMend(complaint string) string {
	probe, isChat := x.probeInSuite(), x.api.Protocol.Name == protocol.OpenAI
	extra := blamedField(complaint, x.work.ExtraBody, x.api.ExtraBody)
	needsReasoning := x.sent.dialect.StopsReasoning(x.work) && blamesReasoning.MatchString(complaint)
	switch {
	case isChat && (wire.WantsResponses(complaint) || needsReasoning):
		return `put protocol = "responses" in ` + x.section
	case extra != "":
		return "change or remove " + extra + " in the suite's extra_body"
	case strings.Contains(complaint, "temperature") && x.work.OwnTemperature:
		return "remove temperature from " + probe
	case strings.Contains(complaint, "temperature"):
		return "put send_temperature = false in " + x.section
	case blamesContext.MatchString(complaint):
		return fmt.Sprintf("shorten the prompt of %s; for a generated one, put prompt_tokens = %d there", probe, max(1, x.work.InputTokens()/2))
	case wire.WantsHigherLimit(complaint):
		return x.raiseLimit()
	case blamesLimit.MatchString(complaint):
		return fmt.Sprintf("put max_tokens = %d, or what the endpoint allows, in %s", max(1, x.work.MaxTokens/2), probe)
	case x.work.RequireTool && strings.Contains(notALetter.ReplaceAllString(complaint, ""), "toolchoice"):
		return `put tool_choice = "auto" in ` + probe
	case x.work.Schema != nil && blamesSchema.MatchString(complaint):
		return "remove " + probe + " from the suite, or use a model and a server that take a JSON schema"
	case len(x.work.Tools) > 0 && blamesTools.MatchString(complaint):
		return "remove " + probe + " from the suite, or use a model and a server that take tool calls"
	}
	return ""
}

func (x *exchange) probeInSuite() string {
	return fmt.Sprintf("the [[probe]] with name = %q", x.row.Probe)
}

func (x *exchange) raiseLimit() string {
	return fmt.Sprintf("put max_tokens = %d in %s", max(protocol.RoomToThink, 2*x.work.MaxTokens), x.probeInSuite())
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
				if slices.Contains(ownNames, name) {
					return name // The names below it are private.
				}
				return found
			}
			if len(letters(name)) >= shortest && strings.Contains(letters(complaint), letters(name)) {
				return name
			}
		}
	}
	return ""
}
