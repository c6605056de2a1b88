package gate_test

import (
	"fmt"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestWhatFailsAndWhy(t *testing.T) {
	slowTimeout := func(s *gate.Sample) { *s = gate.Sample{Run: s.Run, Failure: metric.TimedOut, TTFT: 120_000} }
	longerPrompt := func(s *gate.Sample) { s.InputTokens = 900 }
	shortAnswer := func(s *gate.Sample) { s.Gen, s.Chunks, s.OutputTokens = scaled(s.Gen, 0.1), 5, 5 }
	longAnswer := func(s *gate.Sample) { s.Gen, s.Chunks, s.OutputTokens = scaled(s.Gen, 3), 121, 121 }
	longerAnswer := ofTokens(71)
	slowStart := func(s *gate.Sample) { s.TTFT += 4000 }
	smallerChunksWithJitter := func(s *gate.Sample) { s.Stall = new(*s.Stall + 30) }
	instant := func(s *gate.Sample) { s.Gen = new(float64(s.Run % 2)) }

	lateEnd := func(s *gate.Sample) { s.Gen = new(*s.Gen + 1500) }
	withText := func(s *gate.Sample) { s.TextBytes = new(4 * float64(s.OutputTokens)) }
	noText := func(s *gate.Sample) { s.FirstText, s.TextBytes = nil, new(0.0) }
	bunched := func(s *gate.Sample) { s.Bursts, s.Stall = 4, new(*s.Gen/3) }
	inBatches := func(chunks int) change {
		return func(s *gate.Sample) {
			s.Chunks, s.Gap, s.Stall = chunks, new(*s.Gen/float64(chunks-1)), new(*s.Gen/float64(chunks-1))
		}
	}

	for _, c := range []struct {
		name        string
		before, now []change
		reason      gate.Reason // none for a pass
		metric      metric.Key
		phrase      string
	}{
		{"twice the wait", nil, []change{waitTimes(2)}, gate.ReasonWait, metric.TTFT, "The wait before the first token grew"},
		{"twice the gaps", nil, []change{gapsTimes(2)}, gate.ReasonGeneration, metric.Gap, "Generation slowed"},
		{"twice both", nil, []change{allSlower(2)}, gate.ReasonWait, metric.Gap, ", and generation slowed"},
		{"one in four five times slower", nil, []change{oneIn(4, waitTimes(5))}, gate.ReasonTail, metric.TTFTTail, "23% took"},
		{"two in five 2.5 times slower", nil, []change{after(18, waitTimes(2.5))}, gate.ReasonTail, metric.TTFTTail, "40% took"},
		{"one in three fails", nil, []change{oneIn(3, fails(metric.Failed))}, gate.ReasonErrors, metric.Errors, "10 of 30 requests failed"},
		{"one in three times out", nil, []change{oneIn(3, slowTimeout)}, gate.ReasonErrors, metric.Errors, "10 of 30 requests timed out"},
		{"most time out, at no known time", nil, []change{after(10, fails(metric.TimedOut))}, gate.ReasonErrors, metric.Errors, "20 of 30"},
		{"a pause at the same mean", nil, []change{pauseAtSameMean}, gate.ReasonStall, metric.Stall, "to 300 ms"},
		{"a pause on top", nil, []change{pauseAdded}, gate.ReasonStall, metric.Stall, "The stream stalls"},
		{"a pause in two answers of three", nil, []change{after(10, pauseAtSameMean)}, gate.ReasonStall, metric.Stall, "The stream stalls"},
		{"a pause among larger chunks", nil, []change{largerChunks, func(s *gate.Sample) { s.Stall = new(600.0) }}, gate.ReasonStall, metric.Stall, ""},
		{"larger chunks, slower too", nil, []change{largerChunks, gapsTimes(2)}, gate.ReasonGeneration, metric.Gap, "Chunking changed"},
		{"a buffering proxy", nil, []change{buffered}, gate.ReasonBuffering, metric.TTFT, "one burst"},
		{"buffered into one chunk", nil, []change{inOneChunk}, gate.ReasonBuffering, metric.TTFT, "one burst"},
		{"buffered, in plain rows", []change{plain}, []change{buffered, plain}, gate.ReasonBuffering, metric.TTFT, "one burst"},
		{"buffered after a long wait", []change{slowStart}, []change{slowStart, buffered}, gate.ReasonBuffering, metric.PathTax, "one burst"},
		{"a longer prompt", nil, []change{longerPrompt, waitTimes(2)}, gate.ReasonLonger, metric.TTFT, "The prompt got longer (900 tokens, was 50)"},
		{"a longer buffered answer", []change{buffered}, []change{longAnswer, buffered}, gate.ReasonLonger, metric.TTFT, "got longer (121 tokens, was 41)"},

		{"generation twice as fast", nil, []change{gapsTimes(0.5)}, "", "", "clearly faster"},
		{"generation ten times as fast", nil, []change{gapsTimes(0.1), waitTimes(1.1)}, "", "", ""},
		{"3% slower", nil, []change{allSlower(1.03)}, "", "", ""},
		{"a shorter answer", nil, []change{shortAnswer, waitTimes(1.1)}, "", "", "The answer got shorter: 5 tokens"},
		{"a longer answer", nil, []change{longerAnswer}, "", "", "The answer got longer: 71 tokens"},
		{"one that ends twice as late", nil, []change{longAnswer}, gate.ReasonLonger, metric.Total, "3.0 times as long"},
		{"larger chunks", nil, []change{largerChunks}, "", "", "Chunking changed: a chunk holds 3.7 tokens, was 1.0"},
		{"larger chunks without usage", []change{noUsage}, []change{largerChunks, noUsage}, "", "", "Chunking changed"},
		{"smaller chunks", []change{largerChunks}, []change{smallerChunksWithJitter}, "", "", "Chunking changed"},
		{"the buffering proxy is gone", []change{buffered}, nil, "", "", "now streams"},
		{"one hiccup", nil, []change{oneIn(30, pauseAdded, waitTimes(20))}, "", "", ""},
		{"three hiccups", nil, []change{oneIn(10, pauseAdded)}, "", "", ""},
		{"one failure", nil, []change{oneIn(30, fails(metric.Failed))}, "", "", "1 of 30 requests failed"},
		{"half are rate limited", nil, []change{oneIn(2, fails(metric.RateLimited))}, "", "", "15 requests met a rate limit"},
		{"answers that take no time", []change{plain, instant}, []change{plain, func(s *gate.Sample) { s.Gen = new(0.0) }}, "", "", ""},
		{"timer noise", []change{allSlower(0.005)}, []change{allSlower(0.015)}, "", "", ""},
		{"slower generation in plain rows", []change{plain}, []change{plain, gapsTimes(2)}, gate.ReasonGeneration, metric.Total, "its length does not explain"},

		{"longer reasoning", []change{thinking(5)}, []change{thinking(400)}, gate.ReasonWait, metric.FirstText, "first visible text grew"},
		{"reasoning that uses up the limit", []change{thinking(5)}, []change{thinking(40), noText}, gate.ReasonWait, metric.FirstText, "30 of 30 answers ended without any visible text"},
		{"half generate ten times slower", nil, []change{oneIn(2, gapsTimes(10))}, gate.ReasonTail, metric.SlowAnswers, "50% of them"},
		{"longer reasoning in a third", []change{thinking(5)}, []change{thinking(5), oneIn(3, thinking(200))}, gate.ReasonTail, metric.SlowAnswers, "33% of them"},
		{"shorter reasoning", []change{thinking(40)}, []change{thinking(30)}, "", "", ""},
		{"first text that the baseline lacks", nil, []change{thinking(1)}, "", "", ""},
		{"four in ten generate ten times slower", nil, []change{after(18, gapsTimes(10))}, gate.ReasonTail, metric.SlowAnswers, "40% of them"},
		{"one in three pauses", nil, []change{oneIn(3, pauseAdded)}, gate.ReasonTail, metric.SlowAnswers, "33% of them"},
		{"one in three ends late", nil, []change{oneIn(3, lateEnd)}, gate.ReasonTail, metric.SlowAnswers, "33% of them"},
		{"a late end", nil, []change{lateEnd}, gate.ReasonGeneration, metric.Total, "The stream ends late"},
		{"a late end of a longer answer", nil, []change{longAnswer, lateEnd, lateEnd}, gate.ReasonGeneration, metric.Total, "The stream ends late"},
		{"more steps for the same text", []change{withText}, []change{withText, longAnswer}, gate.ReasonGeneration, metric.Total, "its length does not explain"},
		{"more text", []change{withText}, []change{longerAnswer, withText}, "", "", "The answer got longer"},
		{"a longer answer without usage", []change{noUsage}, []change{longerAnswer, noUsage}, "", "", ""},
		{"one token, then two batches", nil, []change{inBatches(3)}, "", "", "Chunking changed"},
		{"one token, then the rest", []change{gapsTimes(0.6), noUsage}, []change{gapsTimes(0.6), inBatches(2), noUsage}, "", "", "Chunking changed"},
		{"chunks that arrive together", nil, []change{bunched}, "", "", "chunks arrive together"},
		{"a pause among chunks that arrive together", nil, []change{bunched, func(s *gate.Sample) { s.Stall = new(3000.0) }}, gate.ReasonStall, metric.Stall, ""},
		{"a buffer smaller than the answer", nil, []change{bunched, waitTimes(2)}, gate.ReasonBuffering, metric.TTFT, "buffering proxy"},
		{"most fail", nil, []change{after(3, fails(metric.Failed))}, gate.ReasonErrors, metric.Errors, "27 of 30"},
	} {
		for _, rounds := range []int{1, 10} {
			t.Run(fmt.Sprintf("%s, on %d", c.name, rounds), func(t *testing.T) {
				e := quiet(6)
				probe := gate.Probe{Baseline: e.rounds(rounds, c.before...), Current: e.round(c.now...)}
				if c.reason == "" {
					expect(t, probe, gate.Pass, "", c.phrase)
				} else if got := expect(t, probe, gate.Regression, c.reason, c.phrase).Metrics[c.metric]; got.Status != gate.Regressed {
					t.Errorf("%s: %+v", c.metric, got)
				}
			})
		}
	}
}

func TestPairedCauses(t *testing.T) {
	e := quiet(7)
	expect(t, e.paired(gapsTimes(1.2)), gate.Regression, gate.ReasonGeneration)
	expect(t, e.paired(oneIn(4, waitTimes(5))), gate.Regression, gate.ReasonTail, "in the base arm")
	expect(t, e.paired(oneIn(3, fails(metric.Failed))), gate.Regression, gate.ReasonErrors)
	expect(t, e.paired(pauseAtSameMean), gate.Regression, gate.ReasonStall)
	expect(t, e.paired(buffered), gate.Regression, gate.ReasonBuffering)
	expect(t, e.paired(largerChunks), gate.Pass, "", "Chunking changed")
	if got := expect(t, e.paired(allSlower(1.03)), gate.Pass, ""); got.Recordable || got.BaselineRounds != 0 {
		t.Errorf("a paired round has nothing to do with the baseline: %+v", got)
	}
}

func TestFigures(t *testing.T) {
	constant := func(ttft, gen float64) change {
		return func(s *gate.Sample) { s.TTFT, s.Gen, s.Gap, s.Stall = ttft, &gen, new(0.0), nil }
	}
	e := quiet(8)
	got := expect(t, gate.Probe{Baseline: e.rounds(3, constant(200, 800)), Current: e.round(constant(400, 800))}, gate.Regression, gate.ReasonWait)
	for metric, want := range map[metric.Key]gate.MetricResult{
		metric.TTFT:    {Status: gate.Regressed, Baseline: 200, Current: 400, Ratio: 2},
		metric.PathTax: {Status: gate.Regressed, Baseline: 0.2, Current: 0.333333, Ratio: 1.66667, Repeats: metric.TTFT},
		metric.Gap:     {Status: gate.Same, Baseline: 0.1, Current: 0.1, Ratio: 1},
		metric.Stall:   {Status: gate.Unmeasured},
		metric.Errors:  {Status: gate.Same},
	} {
		figures := got.Metrics[metric]
		if figures.Ratio != 0 && (figures.CI[0] >= figures.Ratio || figures.CI[1] <= figures.Ratio) {
			t.Errorf("%s: the interval does not hold the ratio: %+v", metric, figures)
		}
		if want.CI, want.P, want.Detectable = figures.CI, figures.P, figures.Detectable; figures != want {
			t.Errorf("%s is %+v, want %+v", metric, figures, want)
		}
	}
}

func TestStatuses(t *testing.T) {
	for factor, want := range map[float64]gate.Status{0.7: gate.Improved, 1: gate.Same, 1.22: gate.Suspect} {
		got := expect(t, quiet(9).probe(1, waitTimes(factor)), gate.Pass, "")
		if got.Metrics[metric.TTFT].Status != want || got.Recordable != (want != gate.Suspect) {
			t.Errorf("x%v: %s, recordable %v; want %s", factor, got.Metrics[metric.TTFT].Status, got.Recordable, want)
		}
	}
}

func TestNothingWithinToleranceFails(t *testing.T) {
	options := gate.Policy{Tolerance: 3, Drift: 0.02, Alpha: 0.05}
	e := quiet(10)
	for _, probe := range []gate.Probe{e.probe(10, allSlower(3)), e.probe(10, waitTimes(3)), e.paired(allSlower(3))} {
		if got := gate.Compare([]gate.Probe{probe}, options); got.Verdict != gate.Pass {
			t.Errorf("%+v", got)
		}
	}
}

func TestOneWildRoundDoesNotBlind(t *testing.T) {
	for _, rounds := range []int{2, 3, 10} {
		for _, at := range []int{0, rounds - 1} {
			e := quiet(11)
			probe := e.probe(rounds, waitTimes(1.6))
			probe.Baseline[at] = e.round(allSlower(4), oneIn(2, fails(metric.Failed)))
			probe.Baseline[at].ID = "outage"
			expect(t, probe, gate.Regression, gate.ReasonWait, "far from the rest of the baseline: 1 round. In round `outage`")
			probe.Current = e.round(oneIn(3, fails(metric.Failed)))
			expect(t, probe, gate.Regression, gate.ReasonErrors)
			probe.Current = e.round(oneIn(4, waitTimes(5)))
			expect(t, probe, gate.Regression, gate.ReasonTail)
			probe.Current = e.round()
			expect(t, probe, gate.Pass, "")
		}
	}
}

func TestCreepIsMeasuredFromTheFirstRounds(t *testing.T) {
	e := quiet(12)
	baseline := e.rounds(5)
	for i := 1; i <= 15; i++ {
		baseline = append(baseline, e.round(waitTimes(1+0.03*float64(i))))
	}
	got := expect(t, gate.Probe{Baseline: baseline, Current: e.round(waitTimes(1.5))}, gate.Regression, gate.ReasonCreep, "since the baseline's first 5 rounds")
	if creep := got.Creep[metric.TTFT]; creep.Status != gate.Regressed || creep.Ratio < 1.4 || creep.Ratio > 1.6 {
		t.Errorf("creep: %+v", creep)
	}
	if expect(t, gate.Probe{Baseline: baseline, Current: e.round(waitTimes(1.27))}, gate.Pass, "", "may be creeping up").Recordable {
		t.Error("a round that is suspect against the first rounds is recordable")
	}
}

func TestYoungBaselineAsksForItsSlowRounds(t *testing.T) {
	expect(t, quiet(9).probe(1, waitTimes(1.27)), gate.Pass, "", "record one like it: with 1 round")
}

func TestChangedVersionsAskForRevalidation(t *testing.T) {
	probe := quiet(13).probe(2)
	probe.Baseline[1].Versions = map[string]string{"index": "7", "prompt": "a"}
	probe.Current.Versions = map[string]string{"index": "8", "prompt": "a"}
	if got := expect(t, probe, gate.Pass, "", "`index` changed from `7` to `8`: revalidate"); got.Recordable || len(got.Notes) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestFewerSlotsAreNotBlamedOnThePath(t *testing.T) {
	queued := func(s *gate.Sample) { s.TTFT += 0.8 * *s.Gen }
	e := quiet(8)
	underLoad := func(changes ...change) gate.Probe {
		probe := e.paired(changes...)
		for _, round := range []*gate.Round{&probe.Current, probe.Against} {
			round.Load, round.Stages = gate.Load{Window: 10_000, Concurrency: 4}, map[string]float64{"prefill": 50}
		}
		return probe
	}
	if got := expect(t, underLoad(queued, gapsTimes(0.2)), gate.Regression, gate.ReasonWait); got.Where == gate.OnPath {
		t.Errorf("blamed on the path: %s", got.Evidence)
	}
	expect(t, underLoad(inOneChunk), gate.Regression, gate.ReasonBuffering)
}
