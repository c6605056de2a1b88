package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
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
		return a.print(flags.shown, view.LoadSpend(plan))
	}
	sending, err := probe.NewPlan(job.Settings)
	if err != nil {
		return err
	}
	defer sending.Head.Close()
	result, err := a.offer(ctx, plan, sending.Head, cmp.Or(flags.out, suite.DefaultLedger))
	if err != nil {
		return err
	}
	if result.Stopped == loadtest.LimitInterrupt || result.Answered() == 0 {
		a.code = exit.Inconclusive
	}
	return a.printLoad(flags.shown, result)
}

// progressEvery spaces the lines that show a long test to be alive.
const progressEvery = 5 * time.Second

func (a *app) offer(ctx context.Context, plan *loadtest.Plan, client *probe.Client, path string) (loadtest.Result, error) {
	out, err := ledger.OpenWriter(path)
	if err != nil {
		return loadtest.Result{}, err
	}
	a.meter.Say(fmt.Sprintf("Loading %s: %s", client.URL(), view.LoadPlan(plan)))
	rows, failed, lastLine := 0, 0, time.Now()
	result, err := loadtest.Runner{
		Send:      loadtest.NewSender(client, func(why string) { a.meter.Say("  a request failed: " + why) }),
		StepEnded: func(step loadtest.Step) { a.meter.Say("  " + view.LoadProgress(step)) },
		Write: func(row ledger.Row) error {
			if rows++; !row.OK && row.Error != ledger.ErrorCanceled {
				failed++
			}
			if time.Since(lastLine) > progressEvery {
				lastLine = time.Now()
				a.meter.Say(fmt.Sprintf("    %s ended, %d failed", words.Plural(rows, "request"), failed))
			}
			return out.Append(row)
		},
	}.Run(ctx, plan)
	if err := errors.Join(err, out.Close()); err != nil {
		return loadtest.Result{}, err
	}
	a.meter.Say(fmt.Sprintf("Appended %s to %s", words.Plural(rows, "row"), path))
	return result, nil
}

func (a *app) printLoad(shown output, result loadtest.Result) error {
	if !shown.format.Terminal {
		// Whoever watches the log must see these even when the result goes to a file.
		for _, warning := range view.LoadWarnings(result) {
			a.meter.Warn(warning)
		}
	}
	return a.print(shown, view.Load(result))
}
