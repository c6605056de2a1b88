package gate_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// The special_*_test.go files hold the verdict's special cases. Each case shows one of them at work,
// and goes wrong without it. The rounds have no noise but what a case gives them.

// exact makes a round in which every answer has 41 chunks, 25 ms apart, from 300 ms on.
func exact(changes ...change) gate.Round { return exactRuns(30, changes...) }

func exactRuns(runs int, changes ...change) gate.Round {
	e := quiet(1)
	e.within, e.between, e.runs = 0, 0, runs
	return changed(e.round(func(s *gate.Sample) { s.Stall = new(30.0) }), changes...)
}

// afterThree sets a round against three alike.
func afterThree(before, now gate.Round) gate.Probe {
	return gate.Probe{Baseline: []gate.Round{before, before, before}, Current: now}
}

func beside(base, head gate.Round) gate.Probe { return gate.Probe{Against: &base, Current: head} }

// waitsAt makes a round for each factor on the wait.
func waitsAt(factors ...float64) (rounds []gate.Round) {
	for _, factor := range factors {
		rounds = append(rounds, exact(waitTimes(factor)))
	}
	return rounds
}

func all(changes ...change) change { return oneIn(1, changes...) }

func waitPlus(ms float64) change { return func(s *gate.Sample) { s.TTFT += ms } }
func endPlus(ms float64) change  { return func(s *gate.Sample) { s.Gen = new(*s.Gen + ms) } }
func pauseOf(ms float64) change  { return func(s *gate.Sample) { s.Stall = &ms } }

// ofTokens changes the length of the answer, at the same pace.
func ofTokens(n int) change {
	return func(s *gate.Sample) { s.Gen, s.Chunks, s.OutputTokens = new(*s.Gap*float64(n-1)), n, n }
}

// cutInto spreads the same stream evenly over so many chunks.
func cutInto(chunks int) change {
	return func(s *gate.Sample) {
		gap := *s.Gen / float64(chunks-1)
		s.Chunks, s.Gap, s.Stall = chunks, &gap, &gap
	}
}

// fannedOut spreads the waits of 30 runs evenly on a log scale, and keeps their median.
func fannedOut(step float64) change {
	return func(s *gate.Sample) { s.TTFT *= math.Exp(step * (float64(s.Run*7%30) - 14.5)) }
}

// A condition is what must hold of the result of a probe.
type condition func(gate.ProbeResult) bool

func passing(r gate.ProbeResult) bool    { return r.Verdict == gate.Pass }
func recordable(r gate.ProbeResult) bool { return r.Recordable }

func keptOut(r gate.ProbeResult) bool { return r.Verdict == gate.Pass && !r.Recordable }

func failingFor(reason gate.Reason) condition {
	return func(r gate.ProbeResult) bool { return r.Verdict == gate.Regression && r.Reason == reason }
}

func withStatus(key metric.Key, status gate.Status) condition {
	return func(r gate.ProbeResult) bool { return r.Metrics[key].Status == status }
}

func repeatingTTFT(key metric.Key) condition {
	return func(r gate.ProbeResult) bool { return r.Metrics[key].Repeats == metric.TTFT }
}

func withOutlook(outlook gate.Outlook) condition {
	return func(r gate.ProbeResult) bool { return r.Outlook == outlook }
}

func inconclusiveFor(reason gate.Reason) condition {
	return func(r gate.ProbeResult) bool { return r.Verdict == gate.Inconclusive && r.Reason == reason }
}

func lostAt(side gate.Where) condition {
	return func(r gate.ProbeResult) bool { return r.Verdict == gate.Regression && r.Where == side }
}

// saying wants a cause whose clauses are of the kinds of these, in their order.
func saying(kinds ...finding.Clause) condition {
	return func(r gate.ProbeResult) bool {
		clauses, _ := r.Cause.Finding.(finding.Slower)
		return slices.EqualFunc(clauses, kinds, func(a, b finding.Clause) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) })
	}
}

func noting[Kind finding.Finding](r gate.ProbeResult) bool {
	return slices.ContainsFunc(r.Notes, func(note finding.Sentence) bool {
		_, is := note.Finding.(Kind)
		return is
	})
}

func not(unwanted condition) condition {
	return func(r gate.ProbeResult) bool { return !unwanted(r) }
}

func holds(t *testing.T, name string, probe gate.Probe, wanted ...condition) {
	t.Helper()
	holdsUnder(t, name, gate.DefaultOptions(), probe, wanted...)
}

func holdsUnder(t *testing.T, name string, policy gate.Policy, probe gate.Probe, wanted ...condition) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Helper()
		got := gate.Compare([]gate.Probe{probe}, policy).Probes[0]
		for i, holds := range wanted {
			if !holds(got) {
				t.Errorf("condition %d: got %s (%s at %q: %s), recordable %v, outlook %v, with %q and %+v",
					i+1, got.Verdict, got.Reason, got.Where, got.Cause, got.Recordable, got.Outlook, finding.Words(got.Notes), got.Metrics)
			}
		}
	})
}

// policyWith returns the default policy after a change.
func policyWith(change func(*gate.Policy)) gate.Policy {
	policy := gate.DefaultOptions()
	change(&policy)
	return policy
}
