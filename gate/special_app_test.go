package gate_test

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// inApp splits the wait into an app's own time and one call of the scripted model.
func inApp(own, waited float64) change {
	return func(s *gate.Sample) {
		s.TTFT, s.FirstText = own+waited, new(own+waited)
		s.App = metric.App{
			Scripted: true, Own: &own, Waited: &waited, HangUp: new(5.0), Calls: new(1.0), Awaited: new(1.0),
			InputTokens: new(2000.0), CachedTokens: new(1800.0), OutputTokens: new(41.0), Break: "messages",
		}
	}
}

func relayed(s *gate.Sample)      { s.App.Scripted = false }
func bypassing(s *gate.Sample)    { s.App.Bypassed = true }
func runningOn(s *gate.Sample)    { s.App.HangUp = new(900.0) }
func secondCall(s *gate.Sample)   { s.App.Calls, s.App.Awaited = new(2.0), new(2.0) }
func longerPrompt(s *gate.Sample) { s.App.InputTokens = new(4000.0) }

// besideApp sets a head beside an app that takes 20 ms and waits 300 ms for its model.
func besideApp(changes ...change) gate.Probe {
	return beside(exact(inApp(20, 300)), changed(exact(inApp(20, 300)), changes...))
}

func TestSpecialCasesOfABypass(t *testing.T) {
	bypassed := inconclusiveFor(gate.ReasonBypassed)
	holds(t, "most answers came without the model", besideApp(after(10, bypassing)), bypassed)
	holds(t, "a few came from a cache", besideApp(after(25, bypassing)), passing)
	holds(t, "a few took as long as a model", besideApp(after(25, inApp(320, 0), bypassing)), bypassed)
	holds(t, "the base did not call it", beside(exact(inApp(20, 300), bypassing), exact(inApp(20, 300))), bypassed)
	holds(t, "side by side, the base may have had no model of ours", beside(exact(), exact(inApp(20, 280))), passing)
	holds(t, "no baseline is no other model", gate.Probe{Current: exact(inApp(20, 280))}, inconclusiveFor(gate.ReasonNoBaseline))
}

func TestSpecialCasesOfOwnTime(t *testing.T) {
	ownTimeFails := withStatus(metric.OwnTime, gate.Regressed)
	holds(t, "a shorter wait for the model repays it", besideApp(inApp(120, 200)), passing)
	holds(t, "one too short to notice does not", besideApp(inApp(35, 285)), ownTimeFails)
	holds(t, "nor a real model's good day", besideApp(inApp(120, 200), relayed), ownTimeFails)
	holds(t, "nor no wait at all, where another model may have answered", besideApp(inApp(320, 0)), ownTimeFails)
	holds(t, "though a status may come first", besideApp(inApp(60, 0)), passing)
	holds(t, "nor a text that no longer comes from the stream",
		besideApp(inApp(120, 200), func(s *gate.Sample) { s.App.Unstreamed = true }), ownTimeFails)

	holds(t, "an added call hides no small delay",
		besideApp(inApp(20, 320), secondCall), withStatus(metric.TTFT, gate.Regressed), withStatus(metric.FirstText, gate.Regressed))
	holds(t, "a real model's is noise", besideApp(inApp(20, 320), secondCall, relayed), passing)
	holds(t, "without one the tolerance holds", besideApp(inApp(20, 320)), passing)
}

func TestSpecialCasesOfWhatAnAppDid(t *testing.T) {
	holds(t, "its own time and its stream", besideApp(inApp(120, 300), gapsTimes(2)), saying(finding.OwnTime{}, finding.Generation{}))
	holds(t, "a shorter answer is not held back", besideApp(inApp(720, 300), ofTokens(10)), saying(finding.OwnTime{}))
	holds(t, "a hang-up", besideApp(runningOn), failingFor(gate.ReasonHangUp), saying(finding.RunsOn{}))
	holds(t, "what people feel comes before a hang-up",
		besideApp(runningOn, gapsTimes(2)), failingFor(gate.ReasonGeneration), saying(finding.Generation{}, finding.RunsOn{}))
	holds(t, "a longer prompt that costs nothing is no cause", besideApp(inApp(120, 310), longerPrompt), saying(finding.OwnTime{}))
	holds(t, "failures keep the lead", besideApp(inApp(120, 300), oneIn(2, fails(metric.Failed))), failingFor(gate.ReasonErrors), lostAt(""))
	holds(t, "a scripted model is never at fault", besideApp(gapsTimes(2)), lostAt(gate.InApp))
	holds(t, "a real one may be", besideApp(gapsTimes(2), relayed), lostAt(""))
	holds(t, "but not for the app's own time", besideApp(inApp(120, 300), relayed), lostAt(gate.InApp))

	brokenIn := func(part string) gate.Probe {
		return besideApp(inApp(20, 500), func(s *gate.Sample) { s.App.CachedTokens, s.App.Break = new(0.0), part })
	}
	naming := func(part string) condition {
		return func(r gate.ProbeResult) bool {
			broken, is := r.Cause.Finding.(finding.Slower)[0].(finding.BrokenPrefix)
			return is && broken.Part == part
		}
	}
	holds(t, "a prompt's start that changes", brokenIn("system"), naming("system"))
	holds(t, "prompts always differ in their messages", brokenIn("messages"), naming(""))

	controlled := func(s *gate.Sample) { s.Control = new(2.0) }
	withoutEvidence := func(r gate.ProbeResult) bool { return r.Evidence.IsZero() }
	holds(t, "the control says nothing of an app",
		beside(exact(inApp(20, 300), controlled), exact(inApp(220, 300), controlled)), lostAt(gate.InApp), withoutEvidence)
}

// withTool has an agent pause once in mid-answer, for its one tool and for the rest of that pause.
func withTool(tool, rest float64, changes ...change) gate.Round {
	round := exact(func(s *gate.Sample) {
		s.Gen, s.Stall = new(*s.Gen+tool+rest), new(tool+rest)
		s.Agent = metric.Agent{Steps: new(2.0), Paused: new(tool + rest)}
	})
	round.Tools = map[string]gate.Tool{"find": {Millis: tool, Calls: 30}}
	return changed(round, changes...)
}

func TestSpecialCasesOfAnAgent(t *testing.T) {
	usual := withTool(100, 50)
	slowerText := func(s *gate.Sample) { s.Gen, s.Gap = new(*s.Gen+400), new(35.0) }
	holds(t, "a tool and the stream", beside(usual, withTool(900, 50, slowerText)), saying(finding.SlowerTools{}, finding.Generation{}))
	holds(t, "without earlier steps no tool is new", afterThree(exact(), withTool(900, 50)), failingFor(gate.ReasonStall))
	holds(t, "buffering is no tool's doing", beside(usual, withTool(900, 50, buffered)), failingFor(gate.ReasonBuffering))
	holds(t, "a pause may be the model's", beside(usual, withTool(100, 900)), failingFor(gate.ReasonBetweenSteps), lostAt(""))
	holds(t, "unless that is scripted",
		beside(withTool(100, 50, inApp(20, 300)), withTool(100, 900, inApp(20, 300))), failingFor(gate.ReasonBetweenSteps), lostAt(gate.InApp))
	holds(t, "a tool that nobody waits longer for is no cause",
		beside(withTool(100, 500, inApp(20, 300), relayed), withTool(600, 0, inApp(120, 200), relayed)), failingFor(gate.ReasonOwnTime))
}
