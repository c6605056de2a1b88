package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) alertCommand() *cobra.Command {
	var flags budgetFlags
	var rule suite.Alert
	var since time.Time
	command := &cobra.Command{
		Use:     "alert",
		GroupID: groupExplain,
		Short:   "Fire when the budget's target is missed in consecutive windows",
		Long: `Fire when the percentile is over the target in the suite's [budget] in three
consecutive five-minute windows that hold at least 200 requests together, and
name the stage with the largest summed excess. Windows come from the rows' own
times and are aligned to the clock; an empty one breaks a streak.

Exit codes: 0 quiet, 1 fired, 2 nothing to judge or an error.`,
		Example: "  tokenlag alert --ledger production.jsonl --since 30m",
		RunE:    func(*cobra.Command, []string) error { return a.alert(&flags, rule, since) },
	}
	flags.addSuite(command)
	flags.addRecorded(command)
	flags.shown.add(command, view.Alert{})
	set := command.Flags()
	set.StringVar(&flags.choices.Tag, "tag", "", "only the rows of the vantage point of this `name`")
	addProbeFlag(command, &flags.choices.Probes)
	set.Var(duration(&rule.Window), "window", "the `length` of a window (default: the suite's, or 5m)")
	set.IntVar(&rule.Windows, "windows", 0, "`count` of consecutive windows that it takes (default: the suite's, or 3)")
	set.IntVar(&rule.MinRequests, "min-requests", 0, "`count` of requests that they must hold together (default: the suite's, or 200)")
	set.Func("since", "only the windows since this `time`: 30m ago as 30m, or 2026-03-01T09:00:00Z", func(text string) (err error) {
		since, err = parseSince(text)
		return err
	})
	command.PreRunE = func(*cobra.Command, []string) error {
		tooShort := set.Changed("window") && rule.Window < time.Second
		tooFew := set.Changed("windows") && rule.Windows < 1 || set.Changed("min-requests") && rule.MinRequests < 1
		if tooShort || tooFew {
			return errors.New("--window must be 1s or more, and --windows and --min-requests 1 or more")
		}
		return nil
	}
	return command
}

func parseSince(text string) (time.Time, error) {
	if ago, err := suite.ParseDuration(text); err == nil && ago > 0 {
		return time.Now().Add(-ago), nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	return time.Time{}, errors.New("it must be a duration such as 30m, or a time such as 2026-03-01T09:00:00Z")
}

func (a *app) alert(flags *budgetFlags, rule suite.Alert, since time.Time) error {
	if !flags.recorded() {
		return errors.New("alert reads recorded requests: give --ledger, --traces or both")
	}
	job, err := a.budgetJob(flags)
	if err != nil {
		return err
	}
	alert, err := flags.source().Alert(*job.Settings.Budget, rule, since, a.meter.Warn)
	if err != nil {
		return err
	}
	if alert.Fired {
		a.code = exit.Failed
	}
	return a.print(flags.shown, view.Alert(alert))
}
