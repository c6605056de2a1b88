package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

// budgetFlags are what budget and alert share.
type budgetFlags struct {
	sharedFlags
	traces []string
	shown  output
}

func (a *app) budgetCommand() *cobra.Command {
	var flags budgetFlags
	var metrics []string
	command := &cobra.Command{
		Use:     "budget",
		GroupID: groupExplain,
		Short:   "Hold TTFT against the suite's budget, and name the stage that has to act",
		Long: `Hold TTFT against the target in the suite's [budget], and each stage against its
allowance. Stage times come from the rows (a Server-Timing header is enough) or
from traces. With neither --ledger nor --traces, it sends a round.

Exit codes: 0 the target holds, 1 it is missed, 2 nothing to judge or an error.`,
		Example: `  tokenlag budget --ledger rows.jsonl --traces traces.jsonl
  tokenlag budget --metrics http://localhost:8000/metrics`,
		RunE: func(command *cobra.Command, _ []string) error { return a.budget(command.Context(), &flags, metrics) },
	}
	flags.addSending(command, "")
	flags.addRuns(command)
	flags.addRound(command)
	flags.addRecorded(command)
	flags.shown.add(command, view.Budget{})
	command.Flags().StringArrayVar(&metrics, "metrics", nil,
		"the engine's metrics: a `URL` to read before and after the round, or twice a file, the earlier first")
	return command
}

func (f *budgetFlags) addRecorded(command *cobra.Command) {
	f.addLedgers(command)
	command.Flags().StringArrayVar(&f.traces, "traces", nil, "read spans from these `files` of OTLP or Jaeger JSON (repeatable)")
	// A shell expands --traces *.json to one value and then arguments.
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && len(f.traces) == 0 {
			return fmt.Errorf("%s needs a flag before it: --ledger or --traces", safe.Code(args[0]))
		}
		f.traces = append(f.traces, args...)
		return nil
	}
}

func (f *budgetFlags) source() budget.Source {
	return budget.Source{Ledgers: f.ledgers, Traces: f.traces, Tag: strings.TrimSpace(f.choices.Tag), Round: f.round, Probes: f.choices.Probes}
}

func (f *budgetFlags) recorded() bool { return len(f.ledgers)+len(f.traces) > 0 }

// budgetJob is job for a suite that must have a budget.
func (a *app) budgetJob(flags *budgetFlags) (check.Job, error) {
	job, err := a.job(&flags.sharedFlags)
	switch {
	case err != nil:
		return job, err
	case job.Settings.Budget == nil:
		return job, fmt.Errorf(`there is no [budget] section in %s; add one with a target = "1200ms", or name another suite with --suite`,
			cmp.Or(flags.suite, suite.DefaultFile))
	case len(flags.ledgers) == 0 && len(flags.traces) > 0 && (flags.choices.Tag != "" || len(flags.choices.Probes) > 0):
		return job, errors.New("--tag and --probe pick rows of a ledger, so with --traces they need --ledger")
	}
	job.Settings.Identity.Fingerprint = false // The engine's metrics would count its requests as runs.
	return job, nil
}

func (a *app) budget(ctx context.Context, flags *budgetFlags, metrics []string) error {
	job, err := a.budgetJob(flags)
	var result budget.Result
	switch {
	case err != nil:
	case flags.dryRun && flags.recorded():
		err = errors.New("--ledger and --traces send no request, so there is nothing for --dry-run to count")
	case flags.dryRun:
		return a.printCost(flags.shown, job, false)
	case flags.recorded():
		result, err = flags.source().Evaluate(ctx, *job.Settings.Budget, metrics, a.meter.Warn)
	default:
		result, err = budget.EvaluateLive(ctx, job.ProbeWithin, *job.Settings.Budget, metrics, a.meter.Warn)
	}
	if err != nil {
		return err
	}
	if result.Fails() {
		a.code = exit.Failed
	}
	return a.print(flags.shown, view.Budget(result))
}
