package gate_test

import (
	"math/rand/v2"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestSpecialCasesOfTheSide(t *testing.T) {
	holds(t, "a short path explains little", afterThree(behind(300, 20), behind(600, 30)), lostAt(gate.InServer))
	holds(t, "a long control moves as much by itself", afterThree(behind(300, 1000), behind(600, 1150)), lostAt(gate.InServer))

	onAMovingPath := func(trips float64, now gate.Round) gate.Probe {
		probe := gate.Probe{Current: now}
		for _, control := range []float64{100, 300, 200, 150, 250} {
			probe.Baseline = append(probe.Baseline, behind(100+trips*control, control))
		}
		return probe
	}
	holds(t, "each round trip counts", onAMovingPath(4, behind(4100, 1000)), lostAt(gate.OnPath))
	holds(t, "a path that was allowed for is not to blame", onAMovingPath(1, behind(480, 300)), lostAt(gate.InServer))
}

func TestSideBySideTheControlSharpensNothing(t *testing.T) {
	holds(t, "both sides had the same path", beside(behind(300, 100), behind(300, 100)), withStatus(metric.NetTTFT, gate.Unmeasured))
}

func TestUnderLoadALongPromptIsNotBlamedForItsLength(t *testing.T) {
	probeOf := func(tokens int, lost float64, load gate.Load) gate.Probe {
		before := exact(func(s *gate.Sample) { s.InputTokens = tokens })
		before.Load = load
		return afterThree(before, changed(before, waitPlus(lost)))
	}
	for load, want := range map[gate.Load]bool{{}: true, {Window: 3000}: false} {
		report := gate.Compare([]gate.Probe{probeOf(4000, 900, load), probeOf(50, 0, load)}, gate.DefaultOptions())
		if got := report.Probes[0].Length; got.Grows != want {
			t.Errorf("under %+v: %+v", load, got)
		}
	}
}

func TestSpecialCasesOfNamedStages(t *testing.T) {
	before, now := exact(), exact(waitPlus(300))
	before.Stages = map[string]float64{"guard": 20, "lookup": 10, "other": 30}
	now.Stages = map[string]float64{"guard": 300, "lookup": 310, "other": 320}
	policy := policyWith(func(p *gate.Policy) {
		p.Stages = []gate.NamedStage{{Name: "guard", OnPath: true}, {Name: "lookup", Within: "guard"}}
	})
	namesGuard := func(r gate.ProbeResult) bool {
		grown, _ := r.Evidence.Finding.(finding.StageGrew)
		return grown.Name == "guard"
	}
	holdsUnder(t, "the suite's own stage leads, with its side", policy, afterThree(before, now), namesGuard, lostAt(gate.OnPath))

	before, now = changed(before, inApp(20, 280)), changed(now, inApp(320, 280))
	holdsUnder(t, "also behind an app", policy, afterThree(before, now), namesGuard, lostAt(gate.InApp))
}

func TestARerouteThatLeavesTooFewPairsStillShowsLatency(t *testing.T) {
	base := exact(when(func(run int) bool { return run <= 15 }, fails(metric.RateLimited)))
	holds(t, "three pairs", beside(base, exact(after(18, servedBy("m-2")))), withStatus(metric.TTFT, gate.Same))
}

func TestQuickRequestsShowWhatAQueueHides(t *testing.T) {
	queued := func(seed uint64) change {
		random := rand.New(rand.NewPCG(seed, 1))
		return func(s *gate.Sample) {
			s.TTFT *= 1 + 0.02*random.NormFloat64()
			if random.Float64() < 0.6 {
				s.TTFT += 1000 * random.ExpFloat64()
			}
		}
	}
	base := exactRuns(80, queued(1))
	holds(t, "a slowdown", beside(base, exactRuns(80, waitTimes(1.15), queued(3))), withStatus(metric.TTFT, gate.Regressed))
	holds(t, "or that there is none", beside(base, exactRuns(80, queued(2))),
		func(r gate.ProbeResult) bool { return r.Verdict == gate.Pass && r.RuledOut[metric.TTFT] < 1.1 })
}

func TestWhatOnlyShowsWithThePathAllowedForIsSizedSo(t *testing.T) {
	before, now := behind(300, 200), behind(340, 110)
	before.Stages, now.Stages = map[string]float64{"queue": 10}, map[string]float64{"queue": 30}
	holds(t, "20 ms of queue explain too little of it", afterThree(before, now), failingFor(gate.ReasonWait), not(lostAt(gate.InServer)))
}
