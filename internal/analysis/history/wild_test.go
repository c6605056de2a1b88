// These replays share nothing between goroutines, and the race detector makes them take minutes.

//go:build !race

package history

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

// plainSteps returns where three rounds of ten answers or more all wait three times as long as the three
// before them, or a third as long. A step that fits in neighbouring rounds has all of them.
func plainSteps(s Series) [][]int {
	var places []int
	var waits []float64
	for at, round := range s.Rounds {
		if round.Answered >= 10 {
			places, waits = append(places, at), append(waits, round.Metrics[metric.TTFT].Value)
		}
	}
	var steps [][]int
	for i, previous := 3, 0; i+3 <= len(waits); i++ {
		before, after := waits[i-3:i], waits[i:i+3]
		if slices.Min(after) < 3*slices.Max(before) && 3*slices.Max(after) > slices.Min(before) {
			continue
		}
		if previous != i-1 {
			steps = append(steps, nil)
		}
		steps[len(steps)-1], previous = append(steps[len(steps)-1], places[i]), i
	}
	return steps
}

func datedAt(s Series, places ...int) bool {
	return slices.ContainsFunc(s.Changes, func(c Change) bool {
		return c.Metric == metric.TTFT && slices.ContainsFunc(places, func(at int) bool { return near(c.At, at) })
	})
}

// shuffledWithAStep is the share of the series that show a step in any metric once their rounds have changed places.
func shuffledWithAStep(all []Series, shuffles int) float64 {
	random, stepped := rand.New(rand.NewPCG(5, 6)), 0
	for _, s := range all {
		for range shuffles {
			shuffled := Series{Rounds: make([]Round, len(s.Rounds))}
			for to, from := range random.Perm(len(s.Rounds)) {
				shuffled.Rounds[to] = s.Rounds[from]
				shuffled.Rounds[to].Time = s.Rounds[to].Time
			}
			shuffled.follow(defaults)
			if len(shuffled.Changes) > 0 {
				stepped++
			}
		}
	}
	return float64(stepped) / float64(len(all)*shuffles)
}

// queued is 45 nights of a shared service: a wait that wanders widely, one night in ten several times worse, and one long overload.
func queued(seed uint64) (s Series, start, end int) {
	random := rand.New(rand.NewPCG(seed, 7))
	start = 5 + random.IntN(20)
	end = start + 6 + random.IntN(8)
	overload, wander := 6+14*random.Float64(), 0.0
	for night := range 45 {
		wander = 0.5*wander + 0.4*random.NormFloat64()
		wait := 1000 * math.Exp(wander)
		if random.Float64() < 0.1 {
			wait *= 3 + 12*random.Float64()
		}
		if start <= night && night < end {
			wait *= overload
		}
		s.Rounds = append(s.Rounds, Round{
			Time: fakeround.FirstNight.AddDate(0, 0, night), Runs: 24, Answered: 24, Metrics: map[metric.Key]Figure{metric.TTFT: {Value: wait}},
		})
	}
	s.follow(defaults)
	return s, start, end
}

func TestOverloadsInWildNoise(t *testing.T) {
	var all []Series
	dated := 0
	for seed := range uint64(200) {
		s, start, end := queued(seed)
		all = append(all, s)
		for _, at := range []int{start, end} {
			if datedAt(s, at) {
				dated++
			}
		}
	}
	invented := shuffledWithAStep(all, 20)
	t.Logf("%d of 400 starts and ends are dated within a night, and %.2f%% of shuffled series show a step", dated, 100*invented)
	if dated < 300 || invented > 0.015 {
		t.Error("want at least 300, and at most 1.5%")
	}
}

func TestPlainStepsOfARealQueue(t *testing.T) {
	all := logOf(realRows(t, "nim")).Analyse(defaults).Series
	plainOnes, dated := 0, 0
	for _, s := range all {
		for _, places := range plainSteps(s) {
			plainOnes++
			if datedAt(s, places...) {
				dated++
				continue
			}
			t.Logf("%s: the step on %s is not dated: %s", s.Probe, s.Rounds[places[0]].ID, story(s))
			if s.State(s.Rounds[len(s.Rounds)-1].Time).Gravity == Steady {
				t.Errorf("%s is called steady", s.Probe)
			}
		}
	}
	invented := shuffledWithAStep(all, 200)
	t.Logf("%d of %d plain steps are dated within a day, and %.2f%% of shuffled series show a step", dated, plainOnes, 100*invented)
	if plainOnes != 16 || dated < 14 || invented > 0.015 {
		t.Error("want at least 14 of 16, and at most 1.5%")
	}
}
