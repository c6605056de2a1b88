// Package lifelike makes up rounds with the kinds of noise that hosted models show, so that
// the gate's error rates are guarded in a clone that has no outside data.
package lifelike

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tokenlag/tokenlag/gate"
)

// An Endpoint says how much of each kind of noise there is. Spreads are standard deviations of a log.
type Endpoint struct {
	// Path is the network's time in milliseconds, which a control request shows too. It is 0 without a control.
	Path float64
	// Routes is the spread of the path between routes. A route lasts for a few rounds.
	Routes float64
	// Server is the server's part of the wait, and Gap the time for each token, in milliseconds.
	Server, Gap float64
	// Wander is the spread of the server between rounds, of which each keeps half of the last one's.
	Wander float64
	// Daily is how far the server swings each way over 24 rounds.
	Daily float64
	// Scatter is the spread of the requests in a round. It leans to the slow side, as a queue's does.
	Scatter float64
	// Spells is the chance that a request begins a spell of a few that are two to four times slower.
	Spells float64
	// Stretches is the chance that a round begins a stretch of a few that are up to three times slower.
	Stretches float64
}

// The kinds of endpoint.
var (
	// FarAway is a calm server that is far from its clients, so that most of its drift is the path's.
	FarAway = Endpoint{Path: 190, Routes: 0.14, Server: 80, Wander: 0.12, Scatter: 0.08, Spells: 0.005}
	// LongAnswers is a steady provider with busy and quiet hours.
	LongAnswers = Endpoint{Server: 1100, Gap: 21, Wander: 0.04, Daily: 0.09, Scatter: 0.14, Spells: 0.005}
	// LargeProvider scatters widely, within a round and from one to the next.
	LargeProvider = Endpoint{Server: 600, Gap: 10, Wander: 0.15, Scatter: 0.35, Spells: 0.015}
	// Unsteady is overloaded for hours at a time.
	Unsteady = Endpoint{Path: 190, Routes: 0.14, Server: 150, Wander: 0.1, Scatter: 0.2, Spells: 0.02, Stretches: 0.05}
)

const (
	// endsNow is the chance that a route, a spell or a stretch ends with each step.
	endsNow = 0.4
	tokens  = 200
)

// Rounds returns so many rounds of so many runs, the same for the same seed.
func (e Endpoint) Rounds(seed uint64, count, runs int) []gate.Round {
	random := rand.New(rand.NewPCG(seed, 1))
	wander := func(last float64) float64 { return last/2 + e.Wander*math.Sqrt(0.75)*random.NormFloat64() }
	route, wait, pace, stretch := 0.0, 0.0, 0.0, 1.0
	rounds := make([]gate.Round, count)
	for i := range rounds {
		if random.Float64() < endsNow {
			route = e.Routes * random.NormFloat64()
		}
		wait, pace = wander(wait), wander(pace)
		stretch = slowness(random, stretch, e.Stretches, 1)
		hour := e.Daily * math.Sin(2*math.Pi*float64(i)/24)

		now := e
		now.Path *= math.Exp(route)
		now.Server *= math.Exp(wait+hour) * stretch
		now.Gap *= math.Exp(pace/2 + hour)
		rounds[i] = gate.Round{ID: fmt.Sprint("r", i+1), Samples: now.requests(random, runs)}
	}
	return rounds
}

// slowness ends a slow period, keeps it, or begins one of from least to two more times the usual.
func slowness(random *rand.Rand, last, begins, least float64) float64 {
	switch {
	case last > 1 && random.Float64() >= endsNow:
		return last
	case random.Float64() < begins:
		return least + 2*random.Float64()
	}
	return 1
}

func (e Endpoint) requests(random *rand.Rand, runs int) []gate.Sample {
	scatter := func(spread float64) float64 {
		return math.Exp(spread * (0.6*random.NormFloat64() + 0.8*(random.ExpFloat64()-1)))
	}
	spell := 1.0
	samples := make([]gate.Sample, runs)
	for i := range samples {
		spell = slowness(random, spell, e.Spells, 2)
		sample := gate.Sample{Run: i + 1, TTFT: e.Path*scatter(0.04) + e.Server*spell*scatter(e.Scatter)}
		if e.Path > 0 {
			sample.Control = new(e.Path * scatter(0.04))
		}
		if e.Gap > 0 {
			gap := e.Gap * scatter(e.Scatter/3)
			sample.Gap, sample.Gen, sample.OutputTokens = &gap, new(gap*(tokens-1)), tokens
		}
		samples[i] = sample
	}
	return samples
}
