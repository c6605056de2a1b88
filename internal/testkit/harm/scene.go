package harm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A Scene is some rounds of a quiet endpoint, and one after a change.
type Scene struct {
	Before [][]Request
	Now    []Request
	// Story says what was drawn.
	Story string
}

// A Size is what a way of judging can take: up to so many rounds before, of one of these numbers of requests.
type Size struct {
	Rounds   int
	Requests []int
}

// Draw returns a scene with a harm in a share of the requests, and any mix of disguises. The harm may be too small to be Felt.
func Draw(random *rand.Rand, size Size) Scene {
	quiet := endpoint{
		Rand: random, wait: between(random, 20, 2000), streaming: between(random, 50, 4000), noise: between(random, 0.02, 0.1),
		thoughts: pick(random, []int{0, 0, 4}), requests: pick(random, size.Requests),
	}
	var scene Scene
	for range 1 + random.IntN(size.Rounds) {
		scene.Before = append(scene.Before, quiet.round())
	}
	scene.Now = quiet.round()
	scene.Story = fmt.Sprintf("%d rounds of %d requests that wait %.0f ms, stream for %.0f ms and have %d thoughts",
		len(scene.Before), quiet.requests, quiet.wait, quiet.streaming, quiet.thoughts)

	factor := between(random, 1.1, 20)
	scene = scene.with(random, pick(random, harms), factor, min(1, between(random, 6/float64(quiet.requests), 2)))
	for _, disguise := range disguises {
		if random.IntN(4) == 0 {
			scene = scene.with(random, disguise, factor, 1)
		}
	}
	return scene
}

// Worse returns the scene with some more of its requests slower, or failing.
func (s Scene) Worse(random *rand.Rand) Scene {
	return s.with(random, pick(random, harms), between(random, 1.02, 5), between(random, 1/float64(len(s.Now)), 1))
}

// with changes a share of the requests. They are spread evenly, so that a check that stops early meets that share too.
func (s Scene) with(random *rand.Rand, c change, factor, share float64) Scene {
	s.Now = slices.Clone(s.Now)
	phase := random.Float64()
	for i := range s.Now {
		if math.Floor(phase+share*float64(i+1)) > math.Floor(phase+share*float64(i)) {
			c.apply(&s.Now[i], factor)
		}
	}
	s.Story += fmt.Sprintf("; %s (x%.2f in %.0f%%)", c.name, factor, 100*share)
	return s
}

// An endpoint is quiet: its requests differ by its noise, and its rounds by 2%.
type endpoint struct {
	*rand.Rand
	wait, streaming, noise float64
	thoughts, requests     int
}

func (e endpoint) round() []Request {
	const chunks, tokens = 16, 48
	around := func(ms, noise float64) float64 { return ms * math.Exp(noise*e.NormFloat64()) }
	wait, streaming := around(e.wait, 0.02), around(e.streaming, 0.02)
	round := make([]Request, e.requests)
	for i := range round {
		first := around(wait, e.noise)
		round[i] = Request{
			Chunks: spaced(first, first+around(streaming, e.noise), chunks), Thoughts: e.thoughts,
			Tokens: tokens, Bytes: 4 * tokens, Control: around(e.wait/2, e.noise), Provider: "usual",
		}
	}
	return round
}

// between draws evenly on a log scale.
func between(random *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, random.Float64())
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// Later returns a round in which every answer starts later.
func Later(round []Request, by float64) []Request {
	round = slices.Clone(round)
	for i := range round {
		round[i].delay(0, by)
	}
	return round
}
