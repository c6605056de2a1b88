package gate_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// An endpoint makes up rounds with log-normal noise within and between them.
type endpoint struct {
	*rand.Rand
	within, between float64
	runs            int
}

func quiet(seed uint64) endpoint {
	return endpoint{Rand: rand.New(rand.NewPCG(seed, 1)), within: 0.08, between: 0.02, runs: 30}
}

// noisy moves between rounds as much as a steady hosted model does.
func noisy(seed uint64) endpoint {
	e := quiet(seed)
	e.within, e.between = 0.15, 0.10
	return e
}

// restless moves so much between rounds that a baseline is of little use.
func restless(seed uint64) endpoint {
	e := noisy(seed)
	e.between = 0.30
	return e
}

func (e endpoint) noise(spread float64) float64 { return math.Exp(spread * e.NormFloat64()) }

// round has answers of 41 chunks, 25 ms apart, from 300 ms on.
func (e endpoint) round(changes ...change) gate.Round {
	round := gate.Round{Model: "m", Request: gate.Request{PromptSHA: "p", RequestSHA: "r", MaxTokens: 64}}
	ttft, gap := 300*e.noise(e.between), 25*e.noise(e.between)
	for run := 1; run <= e.runs; run++ {
		gap := gap * e.noise(e.within)
		round.Samples = append(round.Samples, gate.Sample{
			Run: run, Model: "m-1", TTFT: ttft * e.noise(e.within),
			Gen: new(40 * gap), Gap: &gap, Stall: new(gap * (1 + 0.2*e.noise(0.5))),
			Chunks: 41, InputTokens: 50, OutputTokens: 41,
		})
	}
	return changed(round, changes...)
}

func (e endpoint) rounds(n int, changes ...change) []gate.Round {
	rounds := make([]gate.Round, n)
	for i := range rounds {
		rounds[i] = e.round(changes...)
	}
	return rounds
}

func (e endpoint) probe(baselineRounds int, changes ...change) gate.Probe {
	return gate.Probe{Name: "p", Baseline: e.rounds(baselineRounds), Current: e.round(changes...)}
}

// paired puts both arms under one drift, which differs from pair to pair by up to 30%.
func (e endpoint) paired(changes ...change) gate.Probe {
	e.between = 0
	drift := make([]float64, e.runs+1)
	for run := range drift {
		drift[run] = 0.7 + 0.6*e.Float64()
	}
	drifting := func(s *gate.Sample) { allSlower(drift[s.Run])(s) }
	return gate.Probe{Name: "p", Against: new(e.round(drifting)), Current: changed(e.round(drifting), changes...)}
}

// A change alters a sample, and leaves alone what the sample points to.
type change func(*gate.Sample)

func changed(round gate.Round, changes ...change) gate.Round {
	round.Samples = slices.Clone(round.Samples)
	for i := range round.Samples {
		for _, change := range changes {
			change(&round.Samples[i])
		}
	}
	return round
}

func when(holds func(run int) bool, changes ...change) change {
	return func(s *gate.Sample) {
		for _, change := range changes {
			if holds(s.Run) {
				change(s)
			}
		}
	}
}

func oneIn(n int, changes ...change) change {
	return when(func(run int) bool { return run%n == 0 }, changes...)
}

func after(n int, changes ...change) change {
	return when(func(run int) bool { return run > n }, changes...)
}

func scaled(ms *float64, factor float64) *float64 {
	if ms == nil {
		return nil
	}
	return new(*ms * factor)
}

func waitTimes(factor float64) change { return func(s *gate.Sample) { s.TTFT *= factor } }

func controlTimes(factor float64) change {
	return func(s *gate.Sample) { s.Control = scaled(s.Control, factor) }
}

func gapsTimes(factor float64) change {
	return func(s *gate.Sample) {
		s.Gen, s.Gap, s.Stall = scaled(s.Gen, factor), scaled(s.Gap, factor), scaled(s.Stall, factor)
	}
}

func allSlower(factor float64) change {
	return func(s *gate.Sample) {
		waitTimes(factor)(s)
		gapsTimes(factor)(s)
	}
}

func fails(failure metric.Failure) change {
	return func(s *gate.Sample) { *s = gate.Sample{Run: s.Run, Failure: failure} }
}

func servedBy(model string) change { return func(s *gate.Sample) { s.Model = model } }
func digest(digest string) change  { return func(s *gate.Sample) { s.Digest = digest } }

// thinking streams so many tokens of reasoning before the text.
func thinking(tokens int) change {
	return func(s *gate.Sample) {
		s.FirstText, s.Gen = new(s.TTFT+float64(tokens)**s.Gap), new(*s.Gen+float64(tokens)**s.Gap)
		s.Chunks, s.OutputTokens = s.Chunks+tokens, s.OutputTokens+tokens
	}
}

func pauseAtSameMean(s *gate.Sample) { s.Stall = new(300.0) }

func pauseAdded(s *gate.Sample) {
	s.Gen, s.Gap, s.Stall = new(*s.Gen+275), new(*s.Gap+275.0/40), new(300.0)
}

func buffered(s *gate.Sample) {
	s.TTFT += *s.Gen
	s.Gen, s.Gap, s.Stall = new(0.4), new(0.01), new(0.1)
}

func inOneChunk(s *gate.Sample) {
	buffered(s)
	s.Gap, s.Stall, s.Chunks = nil, nil, 1
}

func largerChunks(s *gate.Sample) {
	s.Chunks, s.Gap, s.Stall = 11, scaled(s.Gap, 4), scaled(s.Stall, 4)
}

func noUsage(s *gate.Sample) { s.InputTokens, s.OutputTokens = 0, 0 }

// plain leaves what the rows of people's own scripts hold.
func plain(s *gate.Sample) {
	noUsage(s)
	s.Gap, s.Stall, s.Chunks = nil, nil, 0
}

func waitAlone(s *gate.Sample) { *s = gate.Sample{Run: s.Run, TTFT: s.TTFT} }

func verdict(probes ...gate.Probe) gate.Verdict {
	return gate.Compare(probes, gate.DefaultOptions()).Verdict
}

// expect judges one probe, and checks what holds of every result too.
func expect(t *testing.T, probe gate.Probe, want gate.Verdict, reason gate.Reason, phrases ...string) gate.ProbeResult {
	t.Helper()
	return expectUnder(t, gate.DefaultOptions(), probe, want, reason, phrases...)
}

func expectUnder(t *testing.T, policy gate.Policy, probe gate.Probe, want gate.Verdict, reason gate.Reason, phrases ...string) gate.ProbeResult {
	t.Helper()
	result := gate.Compare([]gate.Probe{probe}, policy)
	encoded, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	got := result.Probes[0]
	if result.Verdict != want || got.Verdict != want || got.Reason != reason {
		t.Fatalf("want %s (%s), got %s", want, reason, encoded)
	}
	said := got.Cause.String() + "\n" + strings.Join(finding.Words(got.Notes), "\n")
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, said)
		}
	}
	if want == gate.Pass && got.Metrics[metric.TTFT].Detectable <= 1 {
		t.Errorf("a pass must state what it could have seen: %s", encoded)
	}
	if want != gate.Pass && (got.Cause.IsZero() || got.Recordable) {
		t.Errorf("what does not pass needs a cause and is not recordable: %s", encoded)
	}
	for metric, figures := range got.Metrics {
		if want != gate.Regression && figures.Status == gate.Regressed {
			t.Errorf("%s regressed in a %s", metric, want)
		}
	}
	return got
}
