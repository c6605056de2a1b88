package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
)

type listedRemedies struct{}

func (listedRemedies) Record(probes []string) Step {
	return Step{Text: "run:", Command: "record " + strings.Join(probes, ",")}
}

func (listedRemedies) Replace(probes []string) Step {
	return Step{Text: "run:", Command: "replace " + strings.Join(probes, ",")}
}

// checkOf judges so many probes whose 30 runs at about 200 ms were changed as given.
func checkOf(probes int, change func(sample *gate.Sample)) Check {
	roundOf := func(change func(*gate.Sample)) gate.Round {
		round := gate.Round{Model: "asked"}
		for run := range 30 {
			sample := gate.Sample{Run: run + 1, Model: "m-1", TTFT: 193 + float64(run%15)}
			change(&sample)
			round.Samples = append(round.Samples, sample)
		}
		return round
	}
	inputs := make([]gate.Probe, probes)
	for i := range inputs {
		name := fmt.Sprint("p", i)
		inputs[i] = gate.Probe{Name: name, Key: name, Baseline: []gate.Round{roundOf(func(*gate.Sample) {})}, Current: roundOf(change)}
	}
	outcome := check.Outcome{Report: gate.Compare(inputs, gate.DefaultOptions())}
	return Check{Outcome: outcome, Remedies: listedRemedies{}}
}

func TestHeadlineNamesWhatHappened(t *testing.T) {
	for want, change := range map[string]func(*gate.Sample){
		"Pass: no significant slowdown in `p0` (the rise below": func(s *gate.Sample) { s.TTFT *= 1.15 },
		"Regression in `p0`: the share of very late first tokens rose from 0% to 23%": func(s *gate.Sample) {
			if s.Run%4 == 0 {
				s.TTFT *= 5
			}
		},
		"Regression in `p0`: the share of failed requests rose from 0% to 33%": func(s *gate.Sample) {
			if s.Run%3 == 0 {
				*s = gate.Sample{Run: s.Run, Failure: metric.Failed}
			}
		},
		"Silent reroute in `p0`: `m-2` answered 20% of the requests instead of `m-1`": func(s *gate.Sample) {
			if s.Run%5 == 0 {
				s.Model = "m-2"
			}
		},
		"Inconclusive for `p0`: ": func(s *gate.Sample) { s.Failure = metric.RateLimited },
	} {
		if got := checkOf(1, change).Headline(); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want it to start %q", got, want)
		}
	}
}

func TestFailingRequestsAreNotOfferedAsTheNewBaseline(t *testing.T) {
	steps := checkOf(1, func(s *gate.Sample) {
		if s.Run%2 == 0 {
			s.Failure = metric.Failed
		}
	}).NextSteps()
	if len(steps) != 1 || steps[0].Command != "" || !strings.Contains(steps[0].Text, "failed requests") {
		t.Errorf("got %+v", steps)
	}
}

func TestCommentOnHundredsOfProbesKeepsTheVerdictAndTheNextStep(t *testing.T) {
	const commentLimit = 65_536
	document := checkOf(400, func(s *gate.Sample) { s.TTFT *= 4 }).Document()
	if whole := render.Markdown(document, 0); len(whole) <= commentLimit {
		t.Fatalf("the whole report has only %d bytes, so nothing needs dropping", len(whole))
	}
	comment := render.Markdown(document, commentLimit)
	for _, want := range []string{"### ❌ Regression in `p0`, `p1`, `p2`, `p3` and 396 more", "395 regression", "Next step: ", "replace p0,", ",p399\n"} {
		if len(comment) > commentLimit || !strings.Contains(comment, want) {
			t.Errorf("the comment of %d bytes lacks %q", len(comment), want)
		}
	}
}
