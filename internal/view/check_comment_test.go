package view

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
)

// A phases value is what one request of a probe takes, in milliseconds.
type phases struct{ control, hop, queue, prefill float64 }

// threeProbes judges a short, a middling and a long prompt on which change acts. The evidence is what the endpoint tells.
func threeProbes(change func(*phases), withControl, withStages bool) Check {
	var inputs []gate.Probe
	for name, tokens := range []int{20, 400, 4000} {
		roundOf := func(p phases) gate.Round {
			round := gate.Round{Model: "m"}
			if withStages {
				round.Stages = map[string]float64{"queue": p.queue, "prefill": p.prefill}
			}
			for run := range 30 {
				noise := float64(run%15) / 2
				sample := gate.Sample{Run: run + 1, Model: "m-1", InputTokens: tokens, TTFT: p.control + p.hop + p.queue + p.prefill + noise}
				sample.Gap, sample.Gen, sample.Stall, sample.Chunks = new(20.0), new(400.0), new(25.0), 21
				if withControl {
					sample.Control = new(p.control + noise/4)
				}
				round.Samples = append(round.Samples, sample)
			}
			return round
		}
		before := phases{control: 40, queue: 20, prefill: float64(tokens) / 40}
		now := before
		change(&now)
		key := []string{"short", "middle", "long"}[name]
		input := gate.Probe{Name: key, Key: key, Baseline: []gate.Round{roundOf(before)}, Current: roundOf(now)}
		input.Current.Second = new(input.Current)
		inputs = append(inputs, input)
	}
	return Check{Outcome: check.Outcome{Report: gate.Compare(inputs, gate.DefaultOptions())}, Remedies: listedRemedies{}}
}

func beforeTheFold(c Check) string {
	open, _, _ := strings.Cut(render.Markdown(c.Document(), 0), "<details>")
	return strings.TrimSpace(open)
}

func TestOneCauseInThreeProbesIsSaidOnceInTwentyLines(t *testing.T) {
	open := beforeTheFold(threeProbes(func(p *phases) { p.control += 150 }, true, true))
	// The Action puts a hidden marker above it.
	if lines := strings.Count(open, "\n") + 2; lines > 20 {
		t.Errorf("%d lines before the fold:\n%s", lines, open)
	}
	for phrase, want := range map[string]int{
		"lost on the path": 1, "Next step": 1, "**regression**": 3, "```": 2,
		"first attempt": 0, "cold run": 0, "path tax": 0, "TTFT": 0, "heavier model": 0,
	} {
		if got := strings.Count(open, phrase); got != want {
			t.Errorf("%q stands %d times, want %d:\n%s", phrase, got, want, open)
		}
	}
}

func TestTheNextStepFollowsFromTheEvidence(t *testing.T) {
	hop := func(p *phases) { p.hop = 150 }
	for name, c := range map[string]struct {
		change          func(*phases)
		control, stages bool
		want, never     string
	}{
		"a hop outside the server's timings": {hop, true, true, "a new hop, an auth step, a gateway", "heavier"},
		"a hop seen by two prompts alone":    {hop, false, false, "(prefill) is not the cause", "heavier"},
		"a step that the control skips":      {hop, true, false, "only model calls pass", "heavier"},
		"a queue":                            {func(p *phases) { p.queue += 150 }, true, true, "fills the server's queue", "a new hop"},
		"prefill by the server's timings":    {func(p *phases) { p.prefill *= 4 }, true, true, "slower to read", "its queue went"},
		"prefill by the prompts' lengths":    {func(p *phases) { p.prefill *= 4 }, false, false, "follows the prompt's length", "a new hop"},
	} {
		if open := beforeTheFold(threeProbes(c.change, c.control, c.stages)); !strings.Contains(open, c.want) || strings.Contains(open, c.never) {
			t.Errorf("%s: want %q and not %q in:\n%s", name, c.want, c.never, open)
		}
	}
}

func TestAnAdvisoryRegressionSaysThatItDoesNotFail(t *testing.T) {
	c := threeProbes(func(p *phases) { p.hop = 150 }, false, false)
	c.Policy.Advisory = true
	_, tests := c.Tests()
	if open := beforeTheFold(c); !strings.Contains(open, "Regression in") || !strings.Contains(open, "does not fail the job") || tests[0].Status == render.Failed {
		t.Errorf("the first test is %+v, and the comment:\n%s", tests[0], open)
	}
}

func TestTheServersTimingsAreThoseOfTheAttemptShown(t *testing.T) {
	c := threeProbes(func(p *phases) { p.queue += 150 }, false, true)
	c.rejudge(func(p *gate.Probe) { p.Current.Second.Stages = map[string]float64{"queue": 333} })
	if comment := render.Markdown(c.Document(), 0); !strings.Contains(comment, "| 333 ms |") {
		t.Error(comment)
	}
}

// rejudge judges the check again, after alter has had each input.
func (c *Check) rejudge(alter func(*gate.Probe)) {
	var inputs []gate.Probe
	for _, probe := range c.Probes {
		alter(&probe.Input)
		inputs = append(inputs, probe.Input)
	}
	c.Report = gate.Compare(inputs, gate.DefaultOptions())
}
