package check

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// mixedPrompts returns a prompts_file of 30 prompts from 20 to 4,000 tokens long, in no order.
func mixedPrompts() string {
	var text strings.Builder
	for _, rank := range rand.New(rand.NewPCG(1, 2)).Perm(30) {
		fmt.Fprintf(&text, "{\"prompt\": %q}\n", strings.Repeat("cat ", int(20*math.Pow(200, float64(rank)/29))))
	}
	return text.String()
}

func TestAMixOfShortAndLongPromptsDoesNotBlindTheGate(t *testing.T) {
	slowedBy := func(ratio float64, seed uint64) upstream.Config {
		scaled := func(d time.Duration) time.Duration { return time.Duration(float64(d) * ratio) }
		return upstream.Config{Model: "m-1", TTFT: scaled(100 * time.Millisecond), PerPromptToken: scaled(time.Millisecond), Chunks: 2, Jitter: 0.05, Seed: seed}
	}
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		tm.files = map[string]string{"sample.jsonl": mixedPrompts()}
		tm.edit("[gate]\ndrift = 0.03\n[[probe]]\nname = 'real'\nprompts_file = 'sample.jsonl'")
		tm.script(slowedBy(1, 1))
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		_, err = Record(tm.accepted, rounds, nil, true, gate.DefaultOptions())
		testkit.Must(t, err)
		for _, row := range rounds[0].Rows {
			if first := rounds[0].Rows[0]; row.PromptLine != max(row.Run, 1) || row.PromptSHA != first.PromptSHA || row.RequestSHA != first.RequestSHA {
				t.Errorf("run %d sent prompt %d as %s %s", row.Run, row.PromptLine, row.PromptSHA, row.RequestSHA)
			}
		}

		tm.script(slowedBy(1, 2))
		tm.expect(tm.job, exit.OK)
		tm.script(slowedBy(1.3, 3))
		slower := tm.expect(tm.job, exit.Failed).Probes[0].Input

		// The same requests, had they not said which prompt they sent.
		forget := func(round gate.Round) gate.Round {
			round.Samples, round.Second = slices.Clone(round.Samples), nil
			for i := range round.Samples {
				round.Samples[i].Line = 0
			}
			return round
		}
		slower.Current, slower.Baseline = forget(slower.Current), []gate.Round{forget(slower.Baseline[0])}
		if blind := gate.Compare([]gate.Probe{slower}, tm.job.Settings.Policy()); blind.Verdict != gate.Pass {
			t.Errorf("the mix hides nothing, so this test shows nothing: %s", blind.Verdict)
		}
	})
}

func TestPromptsAreNamedByTheirLinesAndMatchedWhateverTheLayout(t *testing.T) {
	prompts := strings.Split(strings.TrimSpace(mixedPrompts()), "\n")
	script := func(perToken time.Duration) upstream.Config {
		return upstream.Config{Model: "m-1", TTFT: time.Second, PerPromptToken: perToken, Chunks: 2}
	}
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		save := func(text string) {
			tm.files = map[string]string{"sample.jsonl": text}
			tm.edit("[[probe]]\nname = 'real'\nprompts_file = 'sample.jsonl'")
		}
		save("[" + strings.Join(prompts, ",") + "]")
		tm.script(script(time.Millisecond))
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		_, err = Record(tm.accepted, rounds, nil, true, gate.DefaultOptions())
		testkit.Must(t, err)
		tm.script(script(5 * time.Millisecond))
		places := tm.expect(tm.job, exit.Failed).Probes[0].SlowerPrompts
		if len(places) == 0 || len(places) == len(prompts) {
			t.Fatalf("want some of the prompts to be slower: %v", places)
		}

		for _, text := range []string{"\n" + strings.Join(prompts, "\n\n"), "[\n" + strings.Join(prompts, "\n,\n") + "]"} {
			save(text)
			tm.script(script(5 * time.Millisecond))
			lines := tm.expect(tm.job, exit.Failed).Probes[0].SlowerPrompts
			if !slices.EqualFunc(places, lines, func(place, line int) bool { return line == 2*place }) {
				t.Errorf("the prompts %v are on every other line, and named as %v", places, lines)
			}
			tm.script(script(time.Millisecond))
			tm.expect(tm.job, exit.OK)
		}
	})
}
