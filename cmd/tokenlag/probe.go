package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) probeCommand() *cobra.Command {
	var flags sharedFlags
	var shown output
	command := &cobra.Command{
		Use:     "probe",
		GroupID: groupGate,
		Short:   "Time a round of requests and append it to a ledger",
		Long: `Time a round of requests, append a row for each to a ledger, and sum them up.

With a URL and a model and no suite, one built-in probe runs. The key comes from
the variable that the suite names, or from API_KEY.`,
		Example: "  tokenlag probe --url http://localhost:8080/v1 --model my-model --out laptop.jsonl",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.probe(command.Context(), &flags, shown) },
	}
	flags.addSending(command, suite.DefaultLedger)
	flags.addRuns(command)
	flags.addAgainst(command)
	shown.add(command, view.Summary{})
	return command
}

func (a *app) probe(ctx context.Context, flags *sharedFlags, shown output) error {
	flags.out = cmp.Or(flags.out, suite.DefaultLedger)
	job, err := a.job(flags)
	if err != nil {
		return err
	}
	if flags.dryRun {
		return a.printCost(shown, job, false)
	}
	round, err := job.Probe(ctx)
	if err != nil {
		return err
	}
	a.meter.Say(fmt.Sprintf("Appended %s to %s", words.Plural(len(round.Rows), "row"), job.Out))
	figures, err := view.SumUp(round)
	if err != nil {
		return err
	}
	return a.print(shown, figures)
}
