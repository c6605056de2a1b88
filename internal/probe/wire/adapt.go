package wire

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// This file reads a server's refusal, and changes a Dialect to avoid it. No change is ever
// made twice, so a server that refuses everything is soon left with nothing to change.

var (
	// refusal tells a field that is not accepted from one whose value is out of range, or a server's own fault.
	refusal = regexp.MustCompile(`unsupported|` +
		`(not|n't|n’t|no longer) (be )?(support|accept|access|allow|permit|available|compatible|recogni|valid|used|set|disabled|turned)|` +
		`unrecogni|incompatible|extra_forbidden|deprecated|instead|requires|only (be set|allowed|supported|available|1|the default)|` +
		`invalid.(value|option|param|request|arg)|is invalid|must be (one of|at least|greater|>)|below (the )?minimum|not a chat model`)
	// passingFault words an outage, which may name a model that thinks and is no reason to change its work.
	passingFault = regexp.MustCompile(`temporar|overload|available( right now| at the|[.,;]|\s*$)|(retry|try again)( later| in \d|\.|\s*$)`)
	strangeField = regexp.MustCompile(`unknown|unexpected`)
	unknownField = regexp.MustCompile(`(unknown|unexpected|unrecogni[sz]ed|unsupported).(request )?(param|field|arg|key|name)|` +
		`extra (inputs|fields)|extra_forbidden|not support param`)
	namesStreamOptions = regexp.MustCompile(`stream_options|include_usage`)
	namesTemperature   = regexp.MustCompile(`temperature|sampling param`)
	namesReasoning     = regexp.MustCompile(`reasoning|think|effort|output_config|['"](none|minimal)['"]|\blow\W+medium\b`)
	namesTools         = regexp.MustCompile(`tool|function`)
	namesOff           = regexp.MustCompile(`\b(none|off|disabled?)\b`)
	namesResponses     = regexp.MustCompile(`/responses|responses['"]?.(api|endpoint|route)|` +
		`\b(use|try|only|via|on|through) (the )?['"]?responses`)
	leavesChat = regexp.MustCompile(`not a chat|operation is unsupported|` +
		`(not|n't|unsupported)[^.]* (in|on|via|by|for|with|support) [^ ]*( [^ ]*)?chat.?completion|` +
		`chat.?completion[^.]*(not|n't) (support|work|avail)`)
	namesLimit = regexp.MustCompile(`max.?(completion|output|new)?.?tokens|num_predict|(token|output) limit`)
	wantsMore  = regexp.MustCompile(`at least|minimum|too (small|low)|(be|value) greater|(be|not) (less|lower) than|>=|higher max|between \d`)
	leastNamed = regexp.MustCompile(`(?:at least|minimum\D{0,16}?|or equal to|>=|between|(greater than|>))\s*(\d+)`)
	// A server that limits the value may ignore the field's other name, and would then never stop.
	outOfRange = regexp.MustCompile(`too (large|big|high|long)|exceed|above|greater|less than|at most|maximum|higher`)
)

// MostRaisedLimit bounds the token limit that a refusal can bring about. A larger one is the user's to spend.
const MostRaisedLimit = 128

// usualLeastLimit is what Responses takes, and so every gateway in front of it.
const usualLeastLimit = 16

// IsRefusal reports whether a message speaks of something that is not accepted.
// It is for errors whose status does not say so, as when a gateway passes one on.
func IsRefusal(message string) bool {
	message = strings.ToLower(message)
	return refusal.MatchString(message) && !passingFault.MatchString(message) || WantsHigherLimit(message)
}

// WantsHigherLimit reports whether a message in lower case says that the token limit is too low.
func WantsHigherLimit(message string) bool {
	return namesLimit.MatchString(message) && wantsMore.MatchString(message)
}

// WantsResponses reports whether a message in lower case sends a request from Chat Completions to Responses.
func WantsResponses(message string) bool {
	return namesResponses.MatchString(message) || leavesChat.MatchString(message)
}

// Adapt returns the dialect that avoids what a server refused with this message,
// and the settings that would have chosen it. They are empty if nothing changed.
func (d Dialect) Adapt(message string, work suite.Work) (adapted Dialect, settings []string) {
	message = strings.ToLower(message)
	if settings = d.adaptFields(message, work); len(settings) > 0 {
		return d, settings
	}
	// Reasoning and the route change the work, so they change only when nothing else can be the cause.
	settings = d.adaptManner(message, work)
	return d, settings
}

// adaptFields takes the name of a field that can be spared as enough, since servers word a refusal in every way.
func (d *Dialect) adaptFields(message string, work suite.Work) (settings []string) {
	if least := leastLimit(message, d.Limit(work)); least > 0 {
		d.leastLimit = least
		settings = append(settings, fmt.Sprintf("max_tokens = %d", least))
	}
	if !d.tokenLimitSettled && !d.OnResponses(work) && refusesLimitField(message, d.tokenLimitField) {
		d.tokenLimitField, d.tokenLimitSettled = otherLimitField(d.tokenLimitField), true
		settings = append(settings, `token_limit_field = "`+d.tokenLimitField+`"`)
	}
	if !d.streamOptionsSettled && d.streamOptions && namesStreamOptions.MatchString(message) {
		d.streamOptions, d.streamOptionsSettled = false, true
		settings = append(settings, "stream_options = false")
	}
	if !d.temperatureSettled && d.temperature && !work.OwnTemperature && namesTemperature.MatchString(message) {
		d.temperature, d.temperatureSettled = false, true
		settings = append(settings, "send_temperature = false")
	}
	if d.mayDropSchema(work) && namesSchema.MatchString(message) {
		d.jsonMode = true
		settings = append(settings, `response_format = { type = "json_object" } in extra_body`)
	}
	if !d.cacheMarkerSettled && d.marksCache(work) && strings.Contains(message, "cach") {
		d.cacheMarker, d.cacheMarkerSettled = false, true
		settings = append(settings, "cache_marker = false")
	}
	return settings
}

// leastLimit returns the token limit to try after the one that was sent, or 0.
func leastLimit(message string, sent int) int {
	if !WantsHigherLimit(message) {
		return 0
	}
	least := usualLeastLimit
	if sent >= usualLeastLimit {
		least = MostRaisedLimit
	}
	if match := leastNamed.FindStringSubmatch(message); match != nil {
		least, _ = strconv.Atoi(match[2]) // One too large to read is past the bound.
		if match[1] != "" {
			least++
		}
	}
	if least <= sent || least > MostRaisedLimit {
		return 0
	}
	return least
}

func refusesLimitField(message, field string) bool {
	if outOfRange.MatchString(message) || wantsMore.MatchString(message) {
		return false
	}
	return strings.Contains(message, otherLimitField(field)) ||
		strings.Contains(message, field) && (refusal.MatchString(message) || strangeField.MatchString(message))
}

func otherLimitField(field string) string {
	if field == suite.FieldMaxTokens {
		return suite.FieldMaxCompletionTokens
	}
	return suite.FieldMaxTokens
}

func (d *Dialect) adaptManner(message string, work suite.Work) []string {
	m, asked := d.mannerFor(work), d.effort(work)
	ofReasoning := namesReasoning.MatchString(message)
	ofTools := len(work.Tools) > 0 && namesTools.MatchString(message)
	mayMove := !m.routeSettled && WantsResponses(message)
	mayStop := !d.toolReasoningSettled && len(work.Tools) > 0 && !d.suiteSetsEffort(work) && asked.level != protocol.EffortNone
	switch {
	case d.StopsReasoning(work) && d.triedWithoutReasoning && !m.routeSettled && (ofReasoning || mayMove):
		// Tools go neither with reasoning nor without it here, and Responses takes both.
		d.toolReasoning, d.triedWithoutReasoning = true, false
		return m.moveToResponses()
	case mayStop && ofReasoning && (asked.level == "" || !mayMove) && (ofTools || asked.level == "" && namesOff.MatchString(message)):
		d.toolReasoning, d.toolReasoningSettled, d.triedWithoutReasoning = false, true, true
		return []string{"reasoning_with_tools = false"}
	case mayMove:
		return m.moveToResponses()
	case ofReasoning && asked.level != "" && !d.StopsReasoning(work) && !m.levelSettled:
		next := d.API(work).effortAfter(asked, message)
		m.level = next.level
		return []string{next.setting()}
	}
	return nil
}

func (m *manner) moveToResponses() []string {
	m.onResponses, m.routeSettled = true, true
	return []string{`protocol = "responses"`}
}

// Answered settles the route and the effort that the work was sent with, so that no later fault makes a round time two.
func (d Dialect) Answered(work suite.Work) Dialect {
	m := d.mannerFor(work)
	m.routeSettled = true
	d.schemaSettled = d.schemaSettled || work.Schema != nil
	if m.level != "" && !m.levelSettled {
		m.levelSettled = !d.StopsReasoning(work) && !d.suiteSetsEffort(work)
	}
	return d
}

// LeaveResponses takes the move to Responses back, for a server that turns out to have no such route.
func (d Dialect) LeaveResponses(work suite.Work) Dialect {
	d.mannerFor(work).onResponses = false
	return d
}
