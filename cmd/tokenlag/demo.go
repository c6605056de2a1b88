package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/sim"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		GroupID: groupStart,
		Short:   "See a pass, a regression and a reroute on a simulated endpoint",
		Long: `Record a baseline from a simulated endpoint, then check it three times: unchanged,
slower, and with another model answering. It needs no key or network and writes no file.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.demo(command.Context()) },
	}
}

const (
	// demoRuns is half the usual number, to keep the demo short.
	demoRuns  = 15
	demoModel = "example-large-2026-08-06"
	demoTTFT  = 50 * time.Millisecond
)

// A demoScene is one change to the endpoint and the verdict that it calls for.
type demoScene struct {
	title   string
	model   string
	ttft    time.Duration
	verdict gate.Verdict
	comment string
}

var demoScenes = []demoScene{
	{"Nothing changed", demoModel, demoTTFT, gate.Pass,
		"The job passes. It would stay silent, or edit an earlier comment to read:"},
	{"The same model takes longer to start", demoModel, 130 * time.Millisecond, gate.Regression,
		"The job fails, and would post this comment:"},
	{"A gateway swaps in another model", "example-mini-2026-07-18", 30 * time.Millisecond, gate.Reroute,
		"The job warns, and would post this comment:"},
}

func (s demoScene) script(seed int) sim.Config {
	return sim.Config{Model: s.model, TTFT: s.ttft, Gap: 5 * time.Millisecond, Chunks: 8, Jitter: 0.08, Seed: uint64(seed)}
}

func (a *app) demo(ctx context.Context) error {
	endpoint := sim.New(demoScenes[0].script(0))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("the demo cannot listen on loopback: %w", err)
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	go func() { _ = endpoint.Serve(serving, listener) }() // If it fails, so does the first request.

	job, err := a.demoJob(sim.URL(listener))
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "This endpoint is simulated: no model is behind it. The requests, timings and verdicts are real.")
	accepted, err := a.demoRecord(ctx, job)
	if err != nil {
		return err
	}
	for i, scene := range demoScenes {
		endpoint.Set(scene.script(i + 1))
		fmt.Fprintf(a.stdout, "\n%d. %s (tokenlag check)\n\n", i+2, scene.title)
		if err := a.demoCheck(ctx, job, accepted, scene); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(a.stdout, "\nTo gate your own endpoint: tokenlag init --url URL --model MODEL")
	return err
}

// demoJob reads no suite and no environment, so that the user's own endpoint and key stay out of it.
func (a *app) demoJob(url string) (check.Job, error) {
	choices := suite.Choices{URL: url, Model: "example-large", Tag: "demo", Runs: demoRuns}
	resolved, err := suite.Resolve(suite.Default(), choices, func(string) string { return "" })
	meter := a.meter
	if !progress.IsTerminal(a.stderr) {
		meter = progress.New(io.Discard)
	}
	return check.Job{Settings: resolved, Meter: meter}, err
}

func (a *app) demoRecord(ctx context.Context, job check.Job) (*baseline.File, error) {
	fmt.Fprint(a.stdout, "\n1. Record a baseline (tokenlag record)\n\n")
	accepted := new(baseline.File)
	rounds, err := job.Rounds(ctx, accepted)
	if err != nil {
		return nil, err
	}
	recording, err := check.Record(accepted, rounds, nil, false)
	if err != nil {
		return nil, err
	}
	document := render.Document{
		Tone:     render.Good,
		Headline: fmt.Sprintf("Recorded one round: a cold run and %d warm ones.", demoRuns),
		Blocks:   []render.Block{view.NewRecord(recording, "").Table()},
	}
	return accepted, render.WriteText(a.stdout, document, render.TextStyle{Color: a.colors()})
}

func (a *app) demoCheck(ctx context.Context, job check.Job, accepted *baseline.File, scene demoScene) error {
	outcome, err := job.Check(ctx, accepted)
	if err != nil {
		return err
	}
	comment := view.Check{Outcome: outcome, Remedies: shellRemedies{outcome: outcome}}.Document()
	verdict := render.Document{Tone: comment.Tone, Headline: fmt.Sprintf("Verdict: %s, exit code %d.", outcome.Result.Verdict, outcome.ExitCode())}
	if outcome.Result.Verdict == scene.verdict {
		verdict.Headline += " " + scene.comment
	} else {
		verdict.Headline += fmt.Sprintf(" The script calls for %s, so this machine's own load must have moved the timings:", scene.verdict)
	}
	verdict.Add(render.Preview(comment))
	return render.WriteText(a.stdout, verdict, render.TextStyle{Color: a.colors()})
}
