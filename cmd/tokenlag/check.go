package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/export"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) checkCommand() *cobra.Command {
	var flags sharedFlags
	var shown output
	collector := export.OTLP{Getenv: a.getenv}
	var past []string
	var earlier earlierFlags
	command := &cobra.Command{
		Use:     "check",
		GroupID: groupGate,
		Short:   "Compare a round with the baseline and exit with the verdict",
		Long: `Run a round, or take the last one in --ledger, and compare it with the baseline.
A live check measures a slower probe once more before it fails.
To see what a change costs, use --against-ref: with [serve] in the suite, it builds
and starts that commit beside the working tree.

Exit codes:
  0  pass, or a reroute with on_reroute = "warn"
  1  regression, or a budget missed
  2  inconclusive: it could not measure or could not compare
  3  a reroute with on_reroute = "fail"`,
		Example: `  tokenlag check --out checks.jsonl
  tokenlag check --against-ref main
  tokenlag check --url http://localhost:8001 --against http://localhost:8000`,
		Args: noBareLedger,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.check(command.Context(), &flags, earlier, past, shown, collector)
		},
	}
	flags.addSending(command, "")
	flags.addRuns(command)
	flags.addLoad(command)
	flags.addAgainst(command)
	earlier.add(command)
	command.Flags().BoolVar(&a.bisecting, "bisect", false, "for git bisect run: exit 125 in place of 2, which skips the commit")
	flags.addBaseline(command)
	flags.addLedgers(command)
	flags.addTraces(command)
	flags.addRound(command)
	flags.addResults(command)
	command.Flags().StringVar(&flags.choices.OnReroute, "on-reroute", "",
		"`what` a reroute does: warn or fail (default: the suite's, or warn)")
	command.Flags().StringVar(&flags.choices.Deadline, "deadline", "",
		"stop sending after this `time`, such as 45m, and judge what there is (default: the suite's, or none)")
	command.Flags().StringArrayVar(&past, "history", nil,
		"earlier rounds, to say since when a slowdown has been there: a `path` as for tokenlag history (repeatable)")
	addOTLP(command, &collector, " (default: $OTEL_EXPORTER_OTLP_ENDPOINT)")
	shown.add(command, view.Check{})
	return command
}

func (a *app) check(
	ctx context.Context, flags *sharedFlags, earlier earlierFlags, past []string, shown output, collector export.OTLP,
) error {
	folder, err := flags.openResults()
	if err != nil {
		return err
	}
	var outcome check.Outcome
	defer func() {
		a.keepResults(folder, flags, view.Check{Outcome: outcome, Remedies: shellRemedies{*flags, outcome}})
	}()
	job, err := a.job(flags)
	if a.bisecting {
		job.Settings.Gate.Advisory = false // Git would take a slower commit for a good one.
	}
	if err == nil {
		job, err = earlier.pair(ctx, job, flags.suite)
	}
	if err == nil && flags.dryRun {
		if !earlier.given && flags.choices.Against.URL == "" {
			if _, err := check.LoadBaseline(flags.baseline); err != nil {
				return err
			}
		}
		return a.printCost(shown, job, true)
	}
	if err == nil {
		outcome, err = judge(ctx, job, flags.baseline, earlier.given || flags.choices.Against.URL != "")
	}
	if err != nil {
		outcome = outcome.After(err)
	}
	if collector.Wanted() && ctx.Err() == nil {
		defer a.push(ctx, collector, view.Check{Outcome: outcome}, export.RequestsOf(outcome.Rounds(), job.Settings, len(job.Ledgers) == 0))
	}
	if err != nil && shown.format.Terminal && outcome.Events.GaveUp == nil {
		return err
	}
	if err != nil {
		// Whatever reads the other formats gets a verdict, not an empty file.
		return errors.Join(err, a.print(shown, view.Check{Outcome: outcome, Remedies: shellRemedies{*flags, outcome}}))
	}
	a.code = outcome.ExitCode()
	a.recall(ctx, past, &outcome)
	return a.print(shown, view.Check{Outcome: outcome, Remedies: shellRemedies{*flags, outcome}})
}

func judge(ctx context.Context, job check.Job, baselinePath string, paired bool) (check.Outcome, error) {
	if paired {
		return job.Check(ctx, new(baseline.File))
	}
	accepted, err := check.LoadBaseline(baselinePath)
	if err != nil {
		return check.Outcome{}, err
	}
	return job.Check(ctx, accepted)
}
