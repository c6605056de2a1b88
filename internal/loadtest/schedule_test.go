package loadtest

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func dueTimes(plan *Plan) []time.Duration {
	var times []time.Duration
	for _, due := range plan.arrivals(plan.Rate) {
		times = append(times, due.Round(time.Microsecond))
	}
	return times
}

func TestPoissonGapsAreExponential(t *testing.T) {
	plan := newPlan(100, 200*time.Second)
	times := dueTimes(plan)
	var gaps []float64
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, millis(times[i]-times[i-1]))
	}
	mean, spread := stat.MeanStdDev(gaps, nil)
	if len(times) != 20_000 || !slices.IsSorted(times) || times[len(times)-1] > plan.Duration || math.Abs(mean-10) > 0.1 || math.Abs(spread-10) > 0.3 {
		t.Errorf("%d arrivals with gaps of %.2f ± %.2f ms, want 20000 with 10 ± 10", len(times), mean, spread)
	}
	plan.Seed++
	if slices.Equal(times, dueTimes(plan)) {
		t.Error("another seed gave the same arrivals")
	}
}

func TestBurstsKeepTheRate(t *testing.T) {
	plan := newPlan(2, 4*time.Second)
	plan.Arrivals, plan.Burst = suite.ArrivalsBurst, 3
	want := []time.Duration{0, 0, 0, 1500 * ms, 1500 * ms, 1500 * ms, 3000 * ms, 3000 * ms}
	if got := dueTimes(plan); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryShardGetsTheWeightedMix(t *testing.T) {
	mix := newMix([]suite.Probe{{Weight: 1}, {Weight: 3}})
	for shards := 1; shards <= 8; shards++ {
		heavy := 0
		for i := range 200 {
			heavy += mix.pick(i * shards)
		}
		if heavy < 145 || heavy > 155 {
			t.Errorf("one of %d shards sent the heavy probe %d times in 200, want 150", shards, heavy)
		}
	}
}

func TestShardsAndStartTimesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]Shard{"1/4": {1, 4}, "4/4": {4, 4}, "0/4": {4, 4}, "1/1": {1, 1}, "5/4": {}, "-1/4": {}, "0/0": {}, "2": {}, "a/b": {}} {
		if got, err := ParseShard(text); got != want || (err != nil) != (want == Shard{}) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"1798174800", "2026-12-25T05:00:00Z", "2026-12-25T06:00:00+01:00"} {
		if got, err := ParseStart(text); err != nil || got.Unix() != 1798174800 {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	if got, err := ParseStart("1798174800000"); err == nil {
		t.Errorf("milliseconds were read as %v", got)
	}
}

func TestShardsWithOtherSettingsDoNotMerge(t *testing.T) {
	id := func(number int, rate float64, tag string) string {
		plan := newPlan(rate, time.Minute)
		plan.Shard, plan.StartAt, plan.Tag = Shard{number, 2}, time.Unix(1798174800, 0), tag
		return plan.roundID()
	}
	if first := id(1, 10, "eu"); first != id(2, 10, "eu") || first == id(2, 11, "eu") || first == id(2, 10, "us") {
		t.Errorf("round IDs: %s, %s, %s, %s", first, id(2, 10, "eu"), id(2, 11, "eu"), id(2, 10, "us"))
	}
}
