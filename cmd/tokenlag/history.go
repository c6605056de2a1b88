package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/git"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) historyCommand() *cobra.Command {
	var flags sharedFlags
	var shown output
	command := &cobra.Command{
		Use:     "history LEDGER...",
		GroupID: groupExplain,
		Short:   "Follow each probe over time, and date each lasting change",
		Long: `Follow each probe from round to round, and say since when a metric has been
higher or lower, or another model has answered. A change must last three rounds:
a shorter one is listed as an incident.

It reads ledgers, baselines, the files of the Action's history-branch, and folders
that hold any of those. It sends no requests, and exits 0 whatever it finds.
It takes tolerance, rate_limits and same_model from the suite.`,
		Example: "  tokenlag history nightly.jsonl\n  tokenlag history artifacts/ tokenlag.baseline.json --format html > history.html",
		RunE: func(command *cobra.Command, paths []string) error {
			result, err := a.history(command.Context(), slices.Concat(paths, flags.ledgers), &flags)
			if err != nil {
				return err
			}
			return a.print(shown, view.History{Result: result, Repository: git.Folder(".").WebAddress(command.Context())})
		},
	}
	flags.addSuite(command)
	flags.addLedgers(command)
	command.Flags().StringVar(&flags.choices.Tag, "tag", "", "only the rounds of this vantage point's `name` (default: every tag)")
	addProbeFlag(command, &flags.choices.Probes)
	shown.add(command, view.History{})
	return command
}

func (a *app) history(ctx context.Context, paths []string, flags *sharedFlags) (history.Result, error) {
	if len(paths) == 0 {
		return history.Result{}, errors.New("name the ledgers, baselines or folders to follow, as in `tokenlag history artifacts/`")
	}
	file, err := suite.ReadOrDefault(flags.suite)
	if err != nil {
		return history.Result{}, err
	}
	log, err := history.Read(ctx, paths, a.meter.Warn)
	if err == nil {
		err = log.Only(flags.choices.Tag, flags.choices.Probes)
	}
	if err != nil {
		return history.Result{}, err
	}
	return log.Analyse(file.Policy()), nil
}

// recall gives a check the rounds of --history. They only explain its verdict, which therefore stands without them.
func (a *app) recall(ctx context.Context, paths []string, outcome *check.Outcome) {
	if len(paths) == 0 {
		return
	}
	log, err := history.Read(ctx, paths, a.meter.Warn)
	if err != nil {
		a.meter.Warn("--history was left out: " + err.Error())
		return
	}
	outcome.Past.Add(log)
}
