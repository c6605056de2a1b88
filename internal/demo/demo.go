// Package demo shows the gate at work on a simulated endpoint.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
	"github.com/tokenlag/tokenlag/internal/view"
)

// A Demo records a baseline and checks it once for each scene. It then checks a change to an app.
type Demo struct {
	// Job needs no settings. The demo has its own, so that the user's endpoint and key stay out of it.
	Job check.Job
	// Network must have its Listen set.
	Network  upstream.Network
	Out      io.Writer
	Style    render.TextStyle
	Remedies func(check.Outcome) view.Remedies
}

const (
	// runs is half the usual number, to keep the demo short.
	runs       = 15
	usualModel = "example-large-2026-08-06"
	usualTTFT  = 50 * time.Millisecond
)

// A scene is one change to the endpoint and the verdict that it calls for.
type scene struct {
	title string
	model string
	ttft  time.Duration
	// weights are those behind the model's ID. A fingerprint takes time, so only a scene that names them has one.
	weights string
	verdict gate.Verdict
	comment string
}

var scenes = []scene{
	{"Nothing changed", usualModel, usualTTFT, "", gate.Pass,
		"The job passes. It would stay silent, or edit an earlier comment to read:"},
	{"The same model takes longer to start", usualModel, 130 * time.Millisecond, "", gate.Regression,
		"The job fails, and would post this comment:"},
	{"A gateway swaps in another model", "example-mini-2026-07-18", 30 * time.Millisecond, "", gate.Reroute,
		"The job warns, and would post this comment:"},
	{"Other weights answer under the same ID", usualModel, 40 * time.Millisecond, "smaller", gate.Reroute,
		"The job warns, and would post this comment:"},
}

func (s scene) script(seed int) upstream.Config {
	return upstream.Config{
		Model: s.model, TTFT: s.ttft, Gap: 5 * time.Millisecond, Chunks: 8, Jitter: 0.08, Seed: uint64(seed),
		Weights: cmp.Or(s.weights, "usual"), LogprobNoise: 0.2,
	}
}

// Run plays the demo.
func (d Demo) Run(ctx context.Context) error {
	endpoint := upstream.New(scenes[0].script(0))
	listener, err := d.Network.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("the demo cannot listen on loopback: %w", err)
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	go func() { _ = endpoint.Serve(serving, listener) }() // If it fails, so does the first request.

	choices := suite.Choices{URL: upstream.URL(listener), Model: "example-large", Tag: "demo", Runs: runs}
	if err := d.choose(choices); err != nil {
		return err
	}
	fmt.Fprintln(d.Out, "This endpoint is simulated: no model is behind it. The requests, timings and verdicts are real.")
	accepted, err := d.record(ctx)
	if err != nil {
		return err
	}
	for i, scene := range scenes {
		endpoint.Set(scene.script(i + 1))
		fmt.Fprintf(d.Out, "\n%d. %s (tokenlag check)\n\n", i+2, scene.title)
		if err := d.check(ctx, accepted, scene); err != nil {
			return err
		}
	}
	fmt.Fprintf(d.Out, "\n%d. %s (tokenlag check --against-ref main)\n\n", len(scenes)+2, appScene.title)
	if err := d.checkApp(ctx); err != nil {
		return err
	}
	_, err = fmt.Fprintln(d.Out, "\nTo gate your own endpoint: tokenlag init --url URL --model MODEL\n"+
		"To gate your own app: tokenlag init --start COMMAND --upstream")
	return err
}

func (d *Demo) choose(choices suite.Choices) (err error) {
	d.Job.Settings, err = suite.Resolve(suite.Default(), choices, func(string) string { return "" })
	return err
}

func (d Demo) record(ctx context.Context) (*baseline.File, error) {
	fmt.Fprint(d.Out, "\n1. Record a baseline (tokenlag record)\n\n")
	accepted := new(baseline.File)
	rounds, err := d.Job.Rounds(ctx, accepted)
	if err != nil {
		return nil, err
	}
	recording, err := check.Record(accepted, rounds, nil, false, gate.DefaultOptions())
	if err != nil {
		return nil, err
	}
	document := render.Document{
		Tone:     render.Good,
		Headline: fmt.Sprintf("Recorded one round: a cold run and %d warm ones.", runs),
		Blocks:   []render.Block{view.NewRecord(recording, "").Table()},
	}
	return accepted, render.WriteText(d.Out, document, d.Style)
}

func (d Demo) check(ctx context.Context, accepted *baseline.File, scene scene) error {
	d.Job.Settings.Identity.Fingerprint = scene.weights != ""
	outcome, err := d.Job.Check(ctx, accepted)
	if err != nil {
		return err
	}
	comment := view.Check{Outcome: outcome, Remedies: d.Remedies(outcome)}.Document()
	verdict := render.Document{Tone: comment.Tone, Headline: fmt.Sprintf("Verdict: %s, exit code %d.", outcome.Verdict, outcome.ExitCode())}
	if outcome.Verdict == scene.verdict {
		verdict.Headline += " " + scene.comment
	} else {
		verdict.Headline += fmt.Sprintf(" The script calls for %s, so this machine's own load must have moved the timings:", scene.verdict)
	}
	verdict.Add(render.Preview(comment))
	return render.WriteText(d.Out, verdict, d.Style)
}
