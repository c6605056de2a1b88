package gate

import (
	"cmp"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// InApp is a served app's own time, or the calls that it makes.
const InApp Where = "app"

// The reasons that only the model behind a served app can show. The last makes a verdict inconclusive.
const (
	ReasonOwnTime   Reason = "own_time"
	ReasonModelCall Reason = "model_call"
	ReasonHangUp    Reason = "hang_up"
	ReasonBypassed  Reason = "upstream_bypassed"
)

// Bypassed reports whether an app may have had answers from another model than the one that stood behind it. That is so where most
// came without that model, or where those that did took the app noticeably longer than the rest, as no cache would.
func Bypassed(samples []Sample) bool {
	var asked, unasked []Sample
	for _, s := range answers(metric.EachRequest(samples)) {
		if s.App.Bypassed {
			unasked = append(unasked, s)
		} else {
			asked = append(asked, s)
		}
	}
	return len(unasked) > len(asked) || metric.Own.Typical(unasked)-metric.Own.Typical(asked) >= noticedWait
}

// bypass finds a side that did not call the model that stood behind it, or a baseline that had none.
func (t trial) bypass() *obstacle {
	found := func(samples []Sample, base bool) *obstacle {
		requests := answers(metric.EachRequest(samples))
		unasked := count(requests, func(s Sample) bool { return s.App.Bypassed })
		return &obstacle{ReasonBypassed, finding.Bypassed{Base: base, Unasked: unasked, Answers: len(requests)}}
	}
	switch {
	case Bypassed(t.Current.Samples):
		return found(t.Current.Samples, false)
	case t.paired() && Bypassed(t.Against.Samples):
		return found(t.Against.Samples, true)
	}
	return t.scriptedAgainstReal()
}

// appCause has a clause for the calls, the app's own time, the stream and the hang-up, where each is at fault.
// The first gives the reason. It has none where the app is not seen to be.
func (a *attempt) appCause(judged judgement) (reason Reason, cause finding.Slower) {
	add := func(why Reason, clause finding.Clause) {
		if clause != nil {
			reason, cause = cmp.Or(reason, why), append(cause, clause)
		}
	}
	late := judged.regressed(waitMetrics...) || judged.regressed(metric.FirstText, metric.Total, metric.SlowAnswers)
	if late {
		add(a.callsCause())
	}
	own, _ := a.typical(metric.Own)
	text, _ := a.typical(metric.TextOrEnd)
	ownGrew := judged.regressed(metric.OwnTime) || late && a.found[metric.OwnTime].worse && Explains(own.Rise(), text.Rise())
	switch {
	case (late || ownGrew) && a.heldByApp(own.Rise()):
		add(ReasonBuffering, finding.HeldBack{Cost: max(own.Rise(), min(text.Rise(), a.before.streaming))})
	case ownGrew:
		add(ReasonOwnTime, finding.OwnTime(own))
	}
	if len(cause) > 0 && judged.regressed(streamMetrics...) {
		add(a.streamCause(judged))
	}
	if judged.regressed(metric.HangUp) {
		if len(cause) == 0 && (late || judged.regressed(streamMetrics...)) {
			reason, cause = a.regressionCause(judged)
		}
		add(ReasonHangUp, finding.RunsOn(a.found[metric.HangUp].change()))
	}
	return reason, cause
}

// heldByApp reports whether the stream has collapsed at the client although the model still streams, or is no longer asked to.
func (c comparison) heldByApp(ownRise float64) bool {
	unstreamed := count(c.current, func(s Sample) bool { return s.App.Unstreamed })
	collapsed := c.collapsedTo(c.now.streaming / c.lengthRatio()) // A shorter answer streams for less time too.
	return collapsed && (ownRise >= most*c.before.streaming || 2*unstreamed > len(c.current))
}

// callsCause says what in the app's calls makes the first text wait longer for the model, if anything does.
func (c comparison) callsCause() (Reason, finding.Clause) {
	counted := func(key metric.Key) finding.Change {
		change, _ := c.typical(metric.Of(key).Figure)
		return change
	}
	waited, _ := c.typical(metric.ModelWait)
	if waited.Rise() < noticeable {
		return "", nil
	}
	own, _ := c.typical(metric.Own)
	input := counted(metric.InputTokenCount)
	cached, _ := c.typical(metric.AllCached)
	added, lost := input.Rise(), -cached.Rise()
	tolerated := c.options.Tolerance * (input.Before - cached.Before)
	// What the app already did beside an added call costs nothing more.
	serial := finding.SerialCall{Calls: counted(metric.CallsBeforeText), Cost: waited.Rise() + min(own.Rise(), 0)}
	switch {
	case serial.Calls.Rise() >= 1 && serial.Cost > 0:
		if lost > max(tolerated, added) {
			serial.Share = counted(metric.CachedShare)
		}
		return ReasonModelCall, serial
	case added+lost <= tolerated:
		return "", nil
	case lost > added:
		broken := finding.BrokenPrefix{Share: counted(metric.CachedShare), Cost: waited.Rise()}
		if part := c.prefixBreak(); part != usualBreak {
			broken.Part = part
		}
		return ReasonCache, broken
	case counted(metric.ModelCalls).Rise() == 0: // Otherwise the tokens may be those of a call that nobody waits for.
		return ReasonLonger, finding.MorePrompt{Tokens: input, Cost: waited.Rise()}
	}
	return "", nil
}

// usualBreak is where the prompts of a healthy app stop being alike.
const usualBreak = "messages"

// prefixBreak is the part at which the app's prompts most often stop being like earlier ones.
func (c comparison) prefixBreak() (commonest string) {
	seen := map[string]int{}
	for _, s := range answers(c.current) {
		part := s.App.Break
		seen[part]++
		if cmp.Or(seen[part]-seen[commonest], cmp.Compare(part, commonest)) > 0 {
			commonest = part
		}
	}
	return commonest
}
