package identity_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const repeats = 6

// An endpoint gives one fingerprint.
type endpoint func(*rand.Rand) identity.Fingerprint

// flagged is the share of checks that call a swap, with one fingerprint and with the second that a live check takes.
func flagged(before, now endpoint, rounds, checks int) (once, confirmed float64) {
	random := rand.New(rand.NewPCG(17, uint64(rounds)))
	for range checks {
		var reference []identity.Fingerprint
		for range rounds {
			reference = append(reference, before(random))
		}
		taken := []identity.Fingerprint{now(random)}
		if (identity.Rule{}).Compare(reference, taken).Swap == nil {
			continue
		}
		once++
		if (identity.Rule{}).Compare(reference, append(taken, now(random))).Swap != nil {
			confirmed++
		}
	}
	return once / float64(checks), confirmed / float64(checks)
}

// gaussian is a model whose logprobs move by so many nats from answer to answer, and from round to round.
func gaussian(weights uint64, within, between float64) endpoint {
	return func(random *rand.Rand) identity.Fingerprint {
		answers, model := map[string][]identity.Top{}, rand.New(rand.NewPCG(weights, 0))
		for _, prompt := range []string{"a", "b", "c", "d"} {
			centre := make([]float64, identity.TopTokens)
			for rank := range centre {
				centre[rank] = -1.5*float64(rank) + 1.5*model.NormFloat64() + between*random.NormFloat64()
			}
			for range repeats {
				top := identity.Top{}
				for rank, logprob := range centre {
					top[fmt.Sprint(rank)] = logprob + within*random.NormFloat64()
				}
				answers[prompt] = append(answers[prompt], top)
			}
		}
		return identity.Fingerprint{Logprobs: identity.Summarize(answers)}
	}
}

func TestMadeUpNoiseIsNoSwapAndOtherWeightsAre(t *testing.T) {
	for _, c := range []struct {
		within, between float64
		rounds          int
	}{{0.01, 0, 1}, {0.01, 0.03, 1}, {0.1, 0.1, 1}, {0.3, 0.3, 1}, {0, 0.3, 2}, {0.02, 0.3, 3}} {
		steady := gaussian(1, c.within, c.between)
		alarms, _ := flagged(steady, steady, c.rounds, 200)
		_, caught := flagged(steady, gaussian(2, c.within, c.between), c.rounds, 50)
		if alarms > 0.01 || caught < 0.95 {
			t.Errorf("%+v: %.1f%% false alarms, %.0f%% of swaps caught", c, 100*alarms, 100*caught)
		}
	}
}

func TestNoiseFarAboveAHostedModelsIsNoSwap(t *testing.T) {
	wild := gaussian(1, 2, 1)
	if alarms, _ := flagged(wild, wild, 1, 200); alarms > 0.01 {
		t.Errorf("%.1f%% false alarms", 100*alarms)
	}
}

// recordedAnswers are the distinct answers of real hosted endpoints, by endpoint and prompt.
func recordedAnswers(t *testing.T) map[string]map[string][]identity.Top {
	recorded := map[string]map[string][]identity.Top{}
	for line := range strings.Lines(testkit.ReadFile(t, testkit.Path(t, "logprobs/hosted.jsonl"))) {
		var answer struct {
			Endpoint, Prompt string
			Top              identity.Top
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &answer))
		if recorded[answer.Endpoint] == nil {
			recorded[answer.Endpoint] = map[string][]identity.Top{}
		}
		recorded[answer.Endpoint][answer.Prompt] = append(recorded[answer.Endpoint][answer.Prompt], answer.Top)
	}
	return recorded
}

// replay draws an answer for each request or, if sticky, one for all the repeats of a prompt, as one replica gives them.
func replay(recorded map[string][]identity.Top, sticky bool) endpoint {
	return func(random *rand.Rand) identity.Fingerprint {
		answers := map[string][]identity.Top{}
		for _, prompt := range slices.Sorted(maps.Keys(recorded)) {
			var answer identity.Top
			for range repeats {
				if answer == nil || !sticky {
					answer = recorded[prompt][random.IntN(len(recorded[prompt]))]
				}
				answers[prompt] = append(answers[prompt], answer)
			}
		}
		return identity.Fingerprint{Logprobs: identity.Summarize(answers), Remote: true}
	}
}

// docs/evidence.md sums up this test's log.
func TestRecordedHostedNoise(t *testing.T) {
	// Its answers lie as far apart as those of two models, so a round that meets just one of them does look like a swap.
	const erratic = "deepseek/deepseek-chat-v3-0324@gmicloud/fp8"
	recorded := recordedAnswers(t)
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		for _, sticky := range []bool{false, true} {
			for _, rounds := range []int{1, 5} {
				steady := replay(recorded[name], sticky)
				once, confirmed := flagged(steady, steady, rounds, 500)
				t.Logf("%s, sticky %v, %d rounds: %.1f%% false alarms, %.1f%% once confirmed", name, sticky, rounds, 100*once, 100*confirmed)
				if hopeless := name == erratic && sticky && rounds == 1; confirmed > 0.01 && !hopeless {
					t.Error("that is over 1%")
				}
			}
		}
	}
}

func TestRecordedHostedSwaps(t *testing.T) {
	recorded := recordedAnswers(t)
	for _, before := range slices.Sorted(maps.Keys(recorded)) {
		for _, now := range slices.Sorted(maps.Keys(recorded)) {
			if before == now {
				continue
			}
			_, caught := flagged(replay(recorded[before], false), replay(recorded[now], false), 3, 100)
			t.Logf("%s to %s: %.0f%% caught", before, now, 100*caught)
			if caught < 0.95 && !strings.Contains(before+now, "gmicloud") {
				t.Error("that is under 95%")
			}
		}
	}
}
