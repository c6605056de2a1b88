package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/demo"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/upstream"
	"github.com/tokenlag/tokenlag/internal/view"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		GroupID: groupStart,
		Short:   "See a pass, two regressions, a reroute and a swap, with no key",
		Long: `Record a baseline from a simulated endpoint, then check it four times: unchanged, slower,
with another model answering, and with other weights under the same ID. Then play the model
behind two versions of an app, and say what the change did.
It needs no key or network and writes no file.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			job := check.Job{Meter: a.meter, ClientOptions: a.clientOptions}
			if !progress.IsTerminal(a.stderr) {
				job.Meter = progress.New(io.Discard)
			}
			return demo.Demo{
				Job: job, Network: upstream.Network{Listen: a.listen, Dial: a.dial}, Out: a.stdout, Style: render.TextStyle{Color: a.colors()},
				Remedies: func(outcome check.Outcome) view.Remedies { return shellRemedies{outcome: outcome} },
			}.Run(command.Context())
		},
	}
}
