package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) recordCommand() *cobra.Command {
	var flags sharedFlags
	var shown output
	var reset bool
	command := &cobra.Command{
		Use:     "record",
		GroupID: groupGate,
		Short:   "Add a round to the baseline",
		Long: `Run a round, or take every round in --ledger, and add it to the baseline.

Record where you will check: timings from a laptop do not hold on a runner.
A changed request or another served model is never mixed into old rounds;
--reset starts anew.`,
		Example: "  tokenlag record\n  tokenlag record --reset --probe short-question --ledger slow.jsonl",
		Args:    noBareLedger,
		RunE: func(command *cobra.Command, _ []string) error {
			err := a.record(command.Context(), &flags, shown, reset)
			if refusal, ok := errors.AsType[*check.ResetError](err); ok && !reset {
				return fmt.Errorf("%w\nTo start anew, run:\n    %s", err, flags.recordLine(refusal.Probes, true))
			}
			return err
		},
	}
	flags.addSending(command, "")
	flags.addRuns(command)
	flags.addLoad(command)
	flags.addBaseline(command)
	flags.addLedgers(command)
	flags.addTraces(command)
	flags.addRound(command)
	command.Flags().BoolVar(&reset, "reset", false, "first drop this tag's rounds, or only those of --probe")
	shown.add(command, view.Record{})
	return command
}

func (a *app) record(ctx context.Context, flags *sharedFlags, shown output, reset bool) error {
	job, err := a.job(flags)
	if err != nil {
		return err
	}
	if flags.dryRun {
		if err := job.VetRecord(flags.baseline, reset); err != nil {
			return err
		}
		return a.printCost(shown, job, false)
	}
	recording, err := job.Record(ctx, flags.baseline, reset)
	if err != nil {
		return err
	}
	return a.print(shown, view.NewRecord(recording, flags.baseline))
}
