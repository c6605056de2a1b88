package gate_test

import (
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func withoutNotes(r gate.ProbeResult) bool { return len(r.Notes) == 0 }

func TestANoteRepeatsNoCause(t *testing.T) {
	holds(t, "failures", afterThree(exact(), exact(oneIn(2, fails(metric.Failed)))), not(noting[finding.Failing]))
	holds(t, "buffering", afterThree(exact(), exact(buffered)), not(noting[finding.Buffering]))
	holds(t, "but buffering beside failures", afterThree(exact(), exact(buffered, oneIn(2, fails(metric.Failed)))), noting[finding.Buffering])
	holds(t, "a slowdown", afterThree(exact(), exact(waitTimes(2))), not(noting[finding.YoungBaseline]))
}

func TestANoteNeedsFiguresOnBothSides(t *testing.T) {
	cold, dated := exact(), exact()
	cold.Cold, dated.Time = 9000, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	holds(t, "the cold run", afterThree(exact(), cold), withoutNotes)
	holds(t, "the date", afterThree(exact(), dated), withoutNotes)
	holds(t, "the prompt's tokens", afterThree(exact(), exact(noUsage)), withoutNotes)
	holds(t, "chunks stand in for tokens", afterThree(exact(noUsage), exact(noUsage, largerChunks)), noting[finding.ChunkCount])

	status := func(s *gate.Sample) { s.TTFT, s.Gen, s.Gap, s.Stall = 5, new(395.0), new(395.0/40), new(295.0) }
	holds(t, "a stream was no burst", afterThree(exact(gapsTimes(0.1)), exact(status)), passing, not(noting[finding.Unbuffered]))

	text := func(bytes float64) change { return func(s *gate.Sample) { s.TextBytes = &bytes } }
	holds(t, "and so does the text", afterThree(exact(text(100)), exact(text(150))), noting[finding.AnswerLength])
}

func TestSideBySideNoNoteSpeaksOfABaseline(t *testing.T) {
	base, head := exact(), exact()
	base.Versions, head.Versions = map[string]string{"app": "1"}, map[string]string{"app": "2"}
	holds(t, "a version", beside(base, head), withoutNotes)
	holds(t, "a quicker head", beside(exact(), exact(waitTimes(0.7))), withoutNotes)
	holds(t, "a far quicker one", beside(exact(), exact(waitTimes(0.2))), withoutNotes)
	holds(t, "a suspect one", beside(exact(), exact(after(25, waitTimes(5)))), passing, withoutNotes)
	holds(t, "another model", beside(exact(), exact(servedBy("m-2"))), withoutNotes)
	holds(t, "its rounds", beside(exact(), exact()), func(r gate.ProbeResult) bool { return r.BaselineRounds == 0 })
	holds(t, "which a baseline has", afterThree(exact(), exact()), func(r gate.ProbeResult) bool { return r.BaselineRounds == 3 })
}

func TestSpecialCasesOfAFingerprint(t *testing.T) {
	printed := func(model, digest string) gate.Round {
		round := exact(servedBy(model))
		round.Fingerprints = []identity.Fingerprint{{Model: model, Listed: map[string]string{identity.FactDigest: digest}}}
		return round
	}
	holds(t, "the same weights under a new name", afterThree(printed("m-1", "aa"), printed("m-2", "aa")), keptOut)
	holds(t, "a reroute is not compared",
		afterThree(printed("m-1", "aa"), printed("m-2", "bb")), not(noting[finding.Uncompared]), not(noting[finding.Checked]))

	other := printed("m-2", "bb")
	other.Model = "n"
	holds(t, "nor are two models", beside(printed("m-1", "aa"), other), not(noting[finding.Uncompared]))

	asAsked := func(r gate.ProbeResult) bool { return len(r.Models) == 1 && r.Models[0] == "m" }
	holds(t, "a server that names no model", afterThree(exact(servedBy("")), exact(servedBy(""))), asAsked)
}
