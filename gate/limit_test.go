package gate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/internal/metric"
)

var (
	oneSecond  = Limit{Metric: "ttft", Max: 1000, Percentile: 95}
	fivePoints = Limit{Metric: "errors", Max: 0.05}
	rerank     = Limit{Metric: "stage.rerank", Max: 80, Percentile: 95}
	reranked   = Sample{TTFT: 200, Stages: map[string]float64{"rerank": 20}}
	tokens     = Limit{Metric: "input_tokens", Max: 6000, Percentile: 95}
)

// runs are 30 requests, of which so many are odd and the others fast.
func runs(count int, odd Sample) []Sample {
	return slices.Concat(slices.Repeat([]Sample{odd}, count), slices.Repeat([]Sample{{TTFT: 200}}, 30-count))
}

func probeOf(name string, samples []Sample) Probe {
	return Probe{Name: name, Current: Round{Samples: samples}}
}

func TestALimitIsMissedBeyondChance(t *testing.T) {
	slow, failed := Sample{TTFT: 3000}, Sample{Failure: metric.Failed}
	for name, c := range map[string]struct {
		limit   Limit
		samples []Sample
		want    LimitStatus
	}{
		"none over":                {oneSecond, runs(0, slow), LimitWithin},
		"three over":               {oneSecond, runs(3, slow), LimitInDoubt},
		"eight over":               {oneSecond, runs(8, slow), LimitMissed},
		"timeouts are over":        {oneSecond, runs(8, Sample{Failure: metric.TimedOut}), LimitMissed},
		"most failed":              {oneSecond, runs(20, failed), LimitUnmeasured},
		"no request has the end":   {Limit{Metric: "total", Max: 4000, Percentile: 95}, runs(0, slow), LimitUnmeasured},
		"one over a hard maximum":  {Limit{Metric: "ttft", Max: 1000, Percentile: 100}, runs(1, slow), LimitMissed},
		"errors":                   {fivePoints, runs(8, failed), LimitMissed},
		"one error":                {fivePoints, runs(1, failed), LimitWithin},
		"a stage":                  {rerank, slices.Repeat([]Sample{{TTFT: 400, Stages: map[string]float64{"Rerank": 300}}}, 30), LimitMissed},
		"one trace was lost":       {rerank, runs(29, reranked), LimitWithin},
		"a third of them":          {rerank, runs(20, reranked), LimitUnmeasured},
		"all but one":              {rerank, runs(1, reranked), LimitUnmeasured},
		"the rest are over":        {rerank, runs(10, Sample{TTFT: 400, Stages: map[string]float64{"rerank": 300}}), LimitMissed},
		"no request has the stage": {rerank, runs(0, slow), LimitUnmeasured},
		"a count":                  {tokens, slices.Repeat([]Sample{{TTFT: 200, InputTokens: 6001}}, 30), LimitMissed},
		"a timeout has no count":   {tokens, runs(8, Sample{Failure: metric.TimedOut}), LimitUnmeasured},
		"under a min":              {Limit{Metric: "ttft", Min: 100, Percentile: 95}, runs(8, Sample{TTFT: 50}), LimitMissed},
		"over a min":               {Limit{Metric: "ttft", Min: 100, Percentile: 95}, runs(8, slow), LimitWithin},
		"rate limits are excused":  {fivePoints, runs(8, Sample{Failure: metric.RateLimited}), LimitWithin},
	} {
		got, _ := Policy{}.hold(c.limit, []Probe{probeOf("a", c.samples)}, 0.0125)
		if got.Status != c.want || got.Met != (c.want == LimitWithin || c.want == LimitInDoubt) || (got.Figure == nil) != (c.want == LimitUnmeasured) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestProbesWithAStageHideNoneWithoutIt(t *testing.T) {
	probes := slices.Repeat([]Probe{probeOf("traced", runs(30, reranked))}, 30)
	got, _ := Policy{}.hold(rerank, append(probes, probeOf("lost", runs(0, Sample{}))), 0.0125)
	if got.Status != LimitUnmeasured || !slices.Equal(got.Probes, []string{"lost"}) || got.Untimed != 30 {
		t.Errorf("got %+v", got)
	}
}

func TestFastProbesHideNoSlowOne(t *testing.T) {
	probes := slices.Repeat([]Probe{probeOf("fast", runs(0, Sample{}))}, 20)
	got := heldToOneSecond(append(probes, probeOf("slow", runs(15, Sample{TTFT: 3000}))), 0.0125)
	if got.Status != LimitMissed || !slices.Equal(got.Probes, []string{"slow"}) || *got.Figure != 3000 {
		t.Errorf("got %+v", got)
	}
}

func TestAFewOverInEveryProbeAddUp(t *testing.T) {
	got := heldToOneSecond(slices.Repeat([]Probe{probeOf("a", runs(4, Sample{TTFT: 3000}))}, 5), 0.0125)
	if got.Status != LimitMissed || got.Over != 20 {
		t.Errorf("got %+v", got)
	}
}

func TestALimitThatIsJustMetIsSeldomMissed(t *testing.T) {
	const checks, alpha = 4000, 0.0125
	random, missed := rand.New(rand.NewPCG(1, 2)), 0
	for range checks {
		probes := make([]Probe, 3)
		for i := range probes {
			for range 30 {
				probes[i].Current.Samples = append(probes[i].Current.Samples, Sample{TTFT: 1000 * random.Float64() / 0.95})
			}
		}
		if heldToOneSecond(probes, alpha).Status == LimitMissed {
			missed++
		}
	}
	if missed == 0 || missed > checks*alpha {
		t.Errorf("missed in %d of %d checks", missed, checks)
	}
}

func heldToOneSecond(probes []Probe, alpha float64) LimitResult {
	result, _ := Policy{}.hold(oneSecond, probes, alpha)
	return result
}

func TestALimitAndABudgetAgree(t *testing.T) {
	slow := Sample{TTFT: 3000}
	for second, want := range map[int]Verdict{4: Regression, 2: Pass} {
		probe := probeOf("a", runs(8, slow))
		probe.Baseline, probe.Current.Second = []Round{probe.Current}, &Round{Samples: runs(second, slow)}
		asLimit, asBudget := DefaultOptions(), DefaultOptions()
		asLimit.Limits, asBudget.Budget = []Limit{oneSecond}, &oneSecond
		for _, policy := range []Policy{asLimit, asBudget} {
			if got := Compare([]Probe{probe}, policy); got.Verdict != want {
				t.Errorf("8 and then %d of 30 over: %s, want %s, under %+v", second, got.Verdict, want, policy.Objectives)
			}
		}
	}
}
