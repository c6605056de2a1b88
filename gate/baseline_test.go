package gate_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
)

func TestAFastRoundDoesNotPoisonTheBaseline(t *testing.T) {
	e := quiet(60)
	for _, factor := range []float64{0.02, 0.3, 0.6} {
		for rounds := 1; rounds <= 4; rounds++ {
			probe := e.probe(rounds)
			probe.Baseline = append(probe.Baseline, e.round(allSlower(factor)))
			expect(t, probe, gate.Pass, "")
			probe.Current = e.round(waitTimes(4))
			expect(t, probe, gate.Regression, gate.ReasonWait)
		}
	}
}

func TestNothingOddIsRecordable(t *testing.T) {
	e := quiet(61)
	cutShort := func(s *gate.Sample) { s.Gen, s.Chunks, s.OutputTokens = scaled(s.Gen, 0.1), 5, 5 }
	for phrase, probe := range map[string]gate.Probe{
		"first token fell": e.probe(3, waitTimes(0.2)),
		"chunks fell":      e.probe(3, gapsTimes(0.3)),
		"5 tokens":         e.probe(3, cutShort),
		"5 chunks":         {Baseline: e.rounds(3, noUsage), Current: e.round(cutShort, noUsage)},
	} {
		if got := expect(t, probe, gate.Pass, "", phrase, "not added to the baseline"); got.Recordable || len(got.Oddities) == 0 {
			t.Errorf("%s: %+v", phrase, got)
		}
	}
}

func TestAnOldBaselineIsNamed(t *testing.T) {
	probe := quiet(62).probe(2)
	probe.Baseline[1].Time = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	probe.Current.Time = probe.Baseline[1].Time.AddDate(0, 0, 20)
	if notes := expect(t, probe, gate.Pass, "").Notes; len(notes) > 0 {
		t.Errorf("after 20 days: %q", notes)
	}
	probe.Current.Time = probe.Baseline[1].Time.AddDate(0, 7, 0)
	expect(t, probe, gate.Pass, "", "7 months old", "1 March 2026")
}

func TestAProbeHasItsOwnTolerance(t *testing.T) {
	e := quiet(63)
	lax, strict := e.probe(3, waitTimes(1.8)), e.probe(3, waitTimes(1.8))
	lax.Name, strict.Name = "lax", "strict"
	policy := gate.DefaultOptions()
	policy.Tolerances = map[string]float64{"lax": 1}
	if got := gate.Compare([]gate.Probe{lax, strict}, policy).Probes; got[0].Verdict != gate.Pass || got[1].Verdict != gate.Regression {
		t.Errorf("%s and %s", got[0].Verdict, got[1].Verdict)
	}
}

func TestAMixOfPromptsIsComparedPromptByPrompt(t *testing.T) {
	t.Parallel()
	mixed := func(s *gate.Sample) {
		s.Line = s.Run
		size := math.Pow(1.6, float64(s.Run*7%10))
		s.TTFT, s.Gen, s.Chunks, s.OutputTokens = s.TTFT*size, scaled(s.Gen, size), int(40*size)+1, int(40*size)+1
	}
	e := quiet(64)
	for _, rounds := range []int{1, 2, 5} {
		for range 5 {
			baseline := e.rounds(rounds, mixed)
			against := func(changes ...change) gate.Probe {
				return gate.Probe{Baseline: baseline, Current: e.round(append([]change{mixed}, changes...)...)}
			}
			expect(t, against(), gate.Pass, "")
			expect(t, against(waitTimes(1.7)), gate.Regression, gate.ReasonWait)
			expect(t, against(oneIn(3, waitTimes(5))), gate.Regression, gate.ReasonTail)

			early := against()
			early.Current.Samples = slices.DeleteFunc(early.Current.Samples, func(s gate.Sample) bool { return s.Run*7%10 < 6 })
			expect(t, early, gate.Pass, "")
		}
	}
}
