package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) loadCommand() *cobra.Command {
	var flags loadFlags
	command := &cobra.Command{
		Use:     "load",
		GroupID: groupExplain,
		Short:   "Offer a load, and measure goodput or find the capacity",
		Long: `Send a weighted mix of the suite's probes at a rate that a slow server does not
change, or at a fixed concurrency. Goodput is the requests a second that are
answered within both targets. With --ledger nothing is sent: the result is worked
out from the rows, which merges shards.

It exits 0 when it has measured, whether or not the target was met, and 2 when it
was interrupted, got no answer or lacks a shard's rows.`,
		Example: `  tokenlag load --rate 10 --duration 1m --ttft-target 800ms --gap-target 50ms
  tokenlag load --sweep --ttft-target 800ms --format html > capacity.html
  tokenlag load --ledger shard-1.jsonl --ledger shard-2.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if len(flags.ledgers) > 0 {
				return a.mergeLoad(&flags)
			}
			return a.load(command.Context(), &flags)
		},
	}
	flags.add(command)
	return command
}

func (a *app) load(ctx context.Context, flags *loadFlags) error {
	job, err := a.job(&flags.sharedFlags)
	if err != nil {
		return err
	}
	plan, err := flags.plan(job.Settings)
	if err != nil {
		return err
	}
	if flags.dryRun {
		if err := probe.Vet(job.Settings); err != nil {
			return err
		}
		return a.print(flags.shown, view.LoadSpend(job.Settings.Suite, plan, false, false))
	}
	result, err := job.Load(ctx, plan)
	if err != nil {
		return err
	}
	return a.printLoad(flags.shown, result)
}

func (a *app) mergeLoad(flags *loadFlags) error {
	source, err := flags.source()
	if err != nil {
		return err
	}
	result, err := source.Last(a.meter.Warn)
	if err != nil {
		return err
	}
	return a.printLoad(flags.shown, result)
}

func (a *app) printLoad(shown output, result loadtest.Result) error {
	if !result.Measured() {
		a.code = exit.Inconclusive
	}
	if !shown.format.Terminal {
		// Whoever watches the log must see these even when the result goes to a file.
		for _, warning := range view.LoadWarnings(result) {
			a.meter.Warn(warning)
		}
	}
	return a.print(shown, view.Load(result))
}
