package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/analysis/calibrate"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) calibrateCommand() *cobra.Command {
	var flags sharedFlags
	var shown output
	var replay calibrate.Settings
	command := &cobra.Command{
		Use:     "calibrate LEDGER...",
		GroupID: groupGate,
		Short:   "Replay recorded rounds to measure false alarms and what is caught",
		Long: `Check each recorded round against the rounds before it, as it is and with
slowdowns injected. Print how often the gate raises a false alarm on this
endpoint, what it catches, and the drift and runs that suit it.

Use rounds from a time when nothing was changed. It sends no requests, and
takes tolerance, drift and alpha from the suite's [gate] section.`,
		Example: "  tokenlag calibrate nightly.jsonl\n  tokenlag calibrate --tag github-ubuntu --baseline-rounds 20 nightly-*.jsonl",
		RunE: func(_ *cobra.Command, paths []string) error {
			result, err := a.calibrate(&flags, append(paths, flags.ledgers...), replay)
			if err != nil {
				return err
			}
			return a.print(shown, view.Calibration(result))
		},
	}
	flags.addSuite(command)
	flags.addLedgers(command)
	flags.addRuns(command)
	command.Flags().StringVar(&replay.Tag, "tag", "", "only the rounds of this `name` (default: every tag)")
	addProbeFlag(command, &replay.Probes)
	command.Flags().IntSliceVar(&replay.BaselineSizes, "baseline-rounds", calibrate.DefaultBaselineSizes(),
		"replay with baselines of these `counts` of rounds")
	shown.add(command, view.Calibration{})
	return command
}

func (a *app) calibrate(flags *sharedFlags, paths []string, replay calibrate.Settings) (calibrate.Result, error) {
	if len(paths) == 0 {
		return calibrate.Result{}, errors.New("name a ledger of several rounds, as `tokenlag probe --out LEDGER` writes it")
	}
	resolved, err := a.resolve(flags)
	if err != nil {
		return calibrate.Result{}, err
	}
	replay.Policy, replay.Runs = resolved.Policy().ComparisonOnly(), resolved.Gate.Runs
	rows, err := ingest.Read(paths, a.meter.Warn)
	if err != nil {
		return calibrate.Result{}, err
	}
	return calibrate.Run(ledger.Rounds(rows), replay)
}
