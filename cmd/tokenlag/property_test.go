package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/harm"
)

// Both properties hold for every entry of ways, and for every harm and disguise in package harm.

var (
	effort   = flag.Int("effort", 1, "multiply the draws of the property tests; 50 makes 20,000 of each")
	drawSeed = flag.Uint64("seed", 1, "the seed of the property tests")
)

func TestNoHarmExitsZero(t *testing.T) {
	forEachDraw(t, func(t *testing.T, s *stage, w way, random *rand.Rand) {
		scene := harm.Draw(random, w.size)
		for !w.shows(scene) {
			scene = harm.Draw(random, w.size)
		}
		if w.prepare(s, scene.Before)(scene.Now) == exit.OK {
			t.Errorf("exit 0 on %s\n%s", scene.Story, &s.output)
		}
	})
}

func TestNothingWorseTurnsARegressionIntoAPass(t *testing.T) {
	forEachDraw(t, func(t *testing.T, s *stage, w way, random *rand.Rand) {
		scene := harm.Draw(random, w.size)
		judge := w.prepare(s, scene.Before)
		if judge(scene.Now) != exit.Failed {
			return
		}
		scene = scene.Worse(random)
		if judge(scene.Now) == exit.OK {
			t.Errorf("exit 0 only after the last change of %s\n%s", scene.Story, &s.output)
		}
	})
}

// Without this, a way that never gets as far as a verdict would keep both properties.
func TestEveryWayPassesAQuietRoundAndFailsASlowOne(t *testing.T) {
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
				s := newStage(t, network)
				quiet := harm.Draw(rand.New(rand.NewPCG(1, 1)), w.size).Before
				judge := w.prepare(s, quiet)
				if code := judge(quiet[0]); code != exit.OK {
					t.Errorf("a quiet round exits %d\n%s", code, &s.output)
				}
				if code := judge(harm.Later(quiet[0], 5000)); code != exit.Failed {
					t.Errorf("a slow round exits %d\n%s", code, &s.output)
				}
			})
		})
	}
}

// forEachDraw makes a subtest of each draw, so that -run repeats one alone.
func forEachDraw(t *testing.T, test func(*testing.T, *stage, way, *rand.Rand)) {
	for _, w := range ways {
		for draw := range w.draws * *effort {
			t.Run(fmt.Sprint(w.name, "/", draw), func(t *testing.T) {
				testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
					test(t, newStage(t, network), w, randomFor(w, draw))
				})
			})
		}
	}
}

func randomFor(w way, draw int) *rand.Rand {
	var seed [32]byte
	copy(seed[:], fmt.Sprint(*drawSeed, draw, w.name))
	return rand.New(rand.NewChaCha8(seed))
}
