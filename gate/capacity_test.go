package gate

import (
	"slices"
	"testing"
)

func sweepRound(capacity, missed float64) Round {
	return Round{Samples: runs(0, Sample{}), Load: Load{Window: 30_000, Sweep: Sweep{Capacity: capacity, Missed: missed, Terms: "t"}}}
}

func TestACapacityFailsWhenItFallsBeyondItsNoise(t *testing.T) {
	one, calm, restless := []float64{100}, slices.Repeat([]float64{100}, 8), []float64{100, 50, 170, 100, 60, 150}
	for name, c := range map[string]struct {
		earlier []float64
		now     Round
		second  *Round
		want    LimitStatus
	}{
		"the same":                       {one, sweepRound(97, 103), nil, LimitWithin},
		"a quarter, after one sweep":     {one, sweepRound(73, 77), nil, LimitInDoubt},
		"a quarter, after calm sweeps":   {calm, sweepRound(73, 77), nil, LimitMissed},
		"a third":                        {one, sweepRound(64, 68), nil, LimitMissed},
		"a third, after restless sweeps": {restless, sweepRound(64, 68), nil, LimitInDoubt},
		"half, however restless":         {restless, sweepRound(44, 47), nil, LimitMissed},
		"met at no rate":                 {one, sweepRound(0, 5), nil, LimitMissed},
		"stopped below the baseline":     {one, sweepRound(40, 0), nil, LimitUnmeasured},
		"stopped between two far rates":  {one, sweepRound(50, 100), nil, LimitUnmeasured},
		"cleared by a second sweep":      {one, sweepRound(40, 42), new(sweepRound(97, 103)), LimitWithin},
		"a second sweep stopped early":   {one, sweepRound(40, 42), new(sweepRound(20, 0)), LimitMissed},
		"only the second could tell":     {one, sweepRound(20, 0), new(sweepRound(20, 21)), LimitMissed},
		"no baseline":                    {nil, sweepRound(40, 42), nil, LimitUnmeasured},
	} {
		probe := Probe{Name: "a", Current: c.now, Offer: &Offer{Step: 1}}
		probe.Current.Second = c.second
		for _, capacity := range c.earlier {
			probe.Baseline = append(probe.Baseline, sweepRound(capacity, 1.05*capacity))
		}
		report := Compare([]Probe{probe}, DefaultOptions())
		ordinary := c.want == LimitWithin && c.second == nil
		if held := report.Limits[0]; held.Status != c.want || report.Verdict != held.Verdict() || report.Probes[0].Recordable != ordinary {
			t.Errorf("%s: got %s and %+v, want %s", name, report.Verdict, held, c.want)
		}
	}
}

func TestACapacityMayFallByTheToleranceHoweverCalmItWas(t *testing.T) {
	policy := DefaultOptions()
	policy.Drift = 0
	probe := Probe{Name: "a", Baseline: slices.Repeat([]Round{sweepRound(100, 105)}, 8), Current: sweepRound(92, 95), Offer: &Offer{Step: 1}}
	if held := Compare([]Probe{probe}, policy).Limits[0]; held.Status != LimitWithin {
		t.Errorf("got %+v", held)
	}
}

func TestALimitOnTheCapacityAllowsForTheDrift(t *testing.T) {
	for _, c := range []struct {
		drift, capacity, missed float64
		want                    LimitStatus
	}{
		{0.1, 100, 105, LimitWithin},
		{0.1, 92, 97, LimitInDoubt},
		{0.1, 85, 90, LimitMissed},
		{0, 92, 97, LimitMissed},
		{0.1, 50, 0, LimitUnmeasured},
	} {
		policy := DefaultOptions()
		policy.Drift, policy.Limits = c.drift, []Limit{{Metric: "capacity", Min: 100}}
		report := Compare([]Probe{{Name: "a", Current: sweepRound(c.capacity, c.missed), Offer: &Offer{Step: 1}}}, policy)
		if held := report.Limits[1]; held.Status != c.want {
			t.Errorf("%+v: got %+v", c, held)
		}
	}
}
