package gate_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func limitedBy(limit gate.Limit) gate.Policy {
	return policyWith(func(p *gate.Policy) { p.Limits = []gate.Limit{limit} })
}

func named(name string, probe gate.Probe) gate.Probe {
	probe.Name = name
	return probe
}

func TestALimitOnProbesThatWereNotSent(t *testing.T) {
	policy := limitedBy(gate.Limit{Metric: metric.TTFT, Max: 1000, Percentile: 95, Probes: []string{"other"}})
	sent := []gate.Probe{named("chat", afterThree(exact(), exact()))}
	if report := gate.Compare(sent, policy); report.Verdict != gate.Inconclusive || !slices.Equal(report.Limits[0].Probes, []string{"other"}) {
		t.Errorf("in a whole check: %s, with %+v", report.Verdict, report.Limits)
	}
	policy.Narrowed = true
	if report := gate.Compare(sent, policy); report.Verdict != gate.Pass || len(report.Limits) > 0 {
		t.Errorf("in a check of some probes: %s, with %+v", report.Verdict, report.Limits)
	}
}

func TestAQuickProbeHidesNoDoubtAboutAnother(t *testing.T) {
	probes := []gate.Probe{
		named("quick", afterThree(exact(), exactRuns(90))), named("slow", afterThree(exact(), exact(after(27, waitTimes(4))))),
	}
	held := gate.Compare(probes, limitedBy(gate.Limit{Metric: metric.TTFT, Max: 1000, Percentile: 95})).Limits[0]
	if held.Status != gate.LimitInDoubt || !slices.Equal(held.Probes, []string{"slow"}) {
		t.Errorf("got %+v", held)
	}
}

func TestALeastShareIsHeldAtItsLowEnd(t *testing.T) {
	cached := func(tokens float64) change { return func(s *gate.Sample) { s.CachedTokens = &tokens } }
	probe := afterThree(exact(), exact(cached(45), after(20, cached(10))))
	held := gate.Compare([]gate.Probe{probe}, limitedBy(gate.Limit{Metric: metric.CachedShare, Min: 0.5, Percentile: 95})).Limits[0]
	if held.Status != gate.LimitMissed || *held.Figure != 0.2 {
		t.Errorf("got %+v at %v", held, *held.Figure)
	}
}

func TestSpecialCasesOfStoppingUnderALimit(t *testing.T) {
	soFar := func(round gate.Round) gate.Probe {
		probe := afterThree(exact(), round)
		probe.Remaining = 15
		return probe
	}
	loose := limitedBy(gate.Limit{Metric: metric.TTFT, Max: 1000, Percentile: 95})
	holdsUnder(t, "no request is over it", loose, soFar(exactRuns(15)), withOutlook(gate.Settled))

	onAStage := limitedBy(gate.Limit{Metric: "stage.rerank", Max: 80, Percentile: 95})
	holdsUnder(t, "the times of its stage have yet to come", onAStage, soFar(exactRuns(15)), withOutlook(gate.Open))

	twice := exact(waitTimes(3))
	twice.Second = new(exactRuns(15, waitTimes(4)))
	holdsUnder(t, "only the second attempt is over it", loose, soFar(twice), withOutlook(gate.Open))
}

// underLoad has the 30 requests of a round leave within three seconds.
func underLoad(round gate.Round) gate.Round {
	round.Load.Window = 3000
	return round
}

func TestSpecialCasesOfGoodput(t *testing.T) {
	offer := gate.Offer{Targets: gate.LoadTargets{TTFT: 500}}
	judge := func(probe gate.Probe, offer gate.Offer) gate.Report {
		probe.Name, probe.Offer = "chat", &offer
		return gate.Compare([]gate.Probe{probe}, limitedBy(gate.Limit{Metric: metric.Goodput, Min: 9}))
	}
	limitIn := func(report gate.Report) gate.LimitResult { return report.Limits[len(report.Limits)-1] }
	good, halfGood := underLoad(exact()), underLoad(exact(oneIn(2, waitTimes(2))))

	if goodput := judge(beside(good, halfGood), offer).Goodput[0]; goodput.Current != 5 || goodput.Baseline == nil || *goodput.Baseline != 10 {
		t.Errorf("side by side: %+v", goodput)
	}
	if held := limitIn(judge(afterThree(good, good), gate.Offer{Untimed: true})); held.Status != gate.LimitUnmeasured {
		t.Errorf("from a file without times: %+v", held)
	}
	halfGood.Second = &good
	if held := limitIn(judge(afterThree(good, halfGood), offer)); held.Status != gate.LimitWithin || len(held.SecondCounted) != 1 {
		t.Errorf("after a second attempt: %+v", held)
	}

	// At a fixed concurrency, a slow stretch also sends fewer requests.
	uneven := underLoad(exact(after(15, gapsTimes(4))))
	uneven.Load.Window = 3500
	atARate := limitIn(judge(afterThree(uneven, uneven), offer))
	uneven.Load.Concurrency = 4
	if closed := limitIn(judge(afterThree(uneven, uneven), offer)); atARate.Status != gate.LimitMissed || closed.Status != gate.LimitInDoubt {
		t.Errorf("at a rate: %+v\nat a concurrency: %+v", atARate, closed)
	}
}

func TestLoadTargetsThatAreNotSet(t *testing.T) {
	own := gate.LoadTargets{TTFT: 500, Percentile: 99}
	if got := (gate.LoadTargets{Percentile: 90}).Over(own); got != own {
		t.Errorf("a suite without targets made them %+v", got)
	}
	if got := (gate.LoadTargets{}).HeldPercentile(); got != 95 {
		t.Errorf("the percentile is %v", got)
	}
}

func TestUnderLoadRequestsAreTakenInOrderOfArrival(t *testing.T) {
	queue := underLoad(exactRuns(60, func(s *gate.Sample) { s.TTFT += 10 * float64(s.Run) }))
	shuffled := changed(queue)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(shuffled.Samples), reflect.Swapper(shuffled.Samples))
	waitIn := func(round gate.Round) gate.MetricResult {
		return gate.Compare([]gate.Probe{afterThree(round, round)}, gate.DefaultOptions()).Probes[0].Metrics[metric.TTFT]
	}
	if got, want := waitIn(shuffled), waitIn(queue); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestUnderLoadScatterIsNotAlsoTakenForDrift(t *testing.T) {
	scattered := exact(fannedOut(0.05))
	detectable := func(round gate.Round) float64 {
		return gate.Compare([]gate.Probe{afterThree(round, round)}, gate.DefaultOptions()).Probes[0].Metrics[metric.TTFT].Detectable
	}
	if queued, alone := detectable(underLoad(scattered)), detectable(scattered); queued >= alone {
		t.Errorf("under load it sees %v, and else %v", queued, alone)
	}
}
