package wire

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Gateways pass one vendor's finish reasons on in another's protocol, so all share these.
var (
	limitReason = regexp.MustCompile(`(?i)^(length|model_length|max_(output_)?tokens|model_context_window_exceeded|continuation)$`)
	// An unknown reason counts as a proper end: servers have many words for that.
	noAnswerReason = regexp.MustCompile(`(?i)` +
		`filter|safety|block|prohibit|refus|guardrail|recitation|spii|sensitive|moderat|policy|armor|^language$|` +
		`error|fail|abort|cancel|interrupt|preempt|time_?out|malformed|unexpected|too_many|^other$|^(un)?load$|` +
		`insufficient|resource|overload|capacity|memory`)
)

// finish takes a finish reason, and the error or message that came with it.
func (a *Answer) finish(reason string, report gjson.Result) {
	if reason == "" {
		return
	}
	if reason == "stop" || reason == "length" { // These are the usual ones, and spare the patterns.
		a.finished, a.HitLimit = true, reason == "length"
		return
	}
	a.finished, a.HitLimit = true, limitReason.MatchString(reason)
	a.failIfNoAnswer(reason, report)
}

func (a *Answer) failIfNoAnswer(reason string, report gjson.Result) {
	if reason != "" && noAnswerReason.MatchString(reason) {
		a.failAsStopped(reason, report)
	}
}

func (a *Answer) failAsStopped(reason string, report gjson.Result) {
	failure := Failure{
		Kind: KindStream, Reason: "the endpoint blocked or gave up the answer",
		ServerText: strings.TrimSuffix(reason+": "+errorText(report, 0), ": "),
	}
	a.fail(failure.byCode(report.Get("code").Raw))
}

// eachChoice reads the one choice that is timed, the first that the stream names. The
// chunks of several would interleave, and pass for one answer at several times the speed.
func (a *Answer) eachChoice(choices gjson.Result, read func(choice gjson.Result)) {
	var index int64
	each(choices, func(choice gjson.Result) {
		if given := choice.Get("index"); given.Type == gjson.Number {
			index = given.Int()
		}
		if !a.hasChoice {
			a.choice, a.hasChoice = index, true
		}
		if index == a.choice {
			read(choice)
		} else {
			a.SeveralChoices = true
		}
		index++
	})
}
