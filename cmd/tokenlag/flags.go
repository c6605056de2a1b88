package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

var protocolUsage = "the `API`: " + protocol.Choices() + " (default: from the URL)"

// sharedFlags are the flags that several commands take. A command adds the groups that it uses.
type sharedFlags struct {
	suite    string
	baseline string
	ledgers  []string
	traces   []string
	round    string
	out      string
	results  string
	dryRun   bool
	choices  suite.Choices
	// keys are those that a printed command must not show.
	keys []string
}

func (f *sharedFlags) addSuite(command *cobra.Command) {
	command.Flags().Func("suite", "the suite `file` (default "+suite.DefaultFile+", if it is there)", func(path string) error {
		if f.suite != "" && path != f.suite {
			return errors.New("a command takes one suite: run it once for each, " +
				"or put their probes in one file, with [endpoints.NAME] for each further endpoint")
		}
		f.suite = path
		return nil
	})
}

func (f *sharedFlags) addBaseline(command *cobra.Command) {
	command.Flags().StringVar(&f.baseline, "baseline", suite.DefaultBaseline, "the baseline `file`")
}

func (f *sharedFlags) addLedgers(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.ledgers, "ledger", nil, "read rows from this ledger `file` (repeatable)")
}

func (f *sharedFlags) addTraces(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.traces, "traces", nil, "take the times of the suite's stages from this `file` of traces (repeatable)")
}

// noBareLedger refuses arguments, which are most likely a ledger without its flag.
func noBareLedger(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s needs a flag before it, such as --ledger", safe.Code(args[0]))
	}
	return nil
}

func (f *sharedFlags) addRound(command *cobra.Command) {
	command.Flags().StringVar(&f.round, "round", "", "take only the round of this `ID` from --ledger")
}

// addSending adds the suite and all that says where requests go and where their rows are kept.
func (f *sharedFlags) addSending(command *cobra.Command, defaultOut string) {
	f.addSuite(command)
	flags := command.Flags()
	flags.StringVar(&f.choices.URL, "url", "", "the endpoint, or its base `URL` (default: the suite's, or $CHAT_URL)")
	flags.StringVar(&f.choices.Model, "model", "", "the model `ID` to ask for (default: the suite's, or $MODEL_ID)")
	flags.StringVar(&f.choices.Protocol, "protocol", "", protocolUsage)
	flags.StringVar(&f.choices.Tag, "tag", "", "the `name` of this vantage point (default: $TAG, or local)")
	addProbeFlag(command, &f.choices.Probes)
	flags.StringToStringVar(&f.choices.Labels, "label", nil, "label each row with `key=value`, for report --by (repeatable)")
	flags.StringVar(&f.out, "out", defaultOut, "append a row for each request to this ledger `file`")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the requests, tokens and time that this would spend, and send nothing")
}

func (f *sharedFlags) addRuns(command *cobra.Command) {
	const usage = "`count` of warm runs a probe, after one cold run (default: the suite's, or 30)"
	command.Flags().Func("runs", usage, func(text string) (err error) {
		if f.choices.Runs, err = strconv.Atoi(text); err != nil || f.choices.Runs < 1 {
			return errors.New("it must be a whole number, 1 or more")
		}
		return nil
	})
}

func (f *sharedFlags) addLoad(command *cobra.Command) {
	command.Flags().BoolVar(&f.choices.Load, "load", false, "offer the suite's [load] as the round; with --ledger, take only load tests")
	command.Flags().BoolVar(&f.choices.Sweep, "sweep", false, "as --load, but raise the rate until the target is missed, for the capacity")
}

func (f *sharedFlags) addAgainst(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.choices.Against.URL, "against", "", "send side by side to this base `URL` too; no baseline is needed")
	flags.StringVar(&f.choices.Against.Model, "against-model", "", "the base's model `ID` (default: the same)")
	flags.StringVar(&f.choices.Against.KeyEnv, "against-key-env", "", "the `variable` that holds the base's key (default: the same key)")
}

// resolve reads the suite and applies the flags and the environment to it.
func (a *app) resolve(f *sharedFlags) (suite.Settings, error) {
	file, err := suite.ReadOrDefault(f.suite)
	if err != nil {
		return suite.Settings{}, err
	}
	f.keys = []string{a.getenv(suite.DefaultKeyVariable), a.getenv(f.choices.Against.KeyEnv)}
	for _, variable := range file.KeyVariables() {
		f.keys = append(f.keys, a.getenv(variable))
	}
	return suite.Resolve(file, f.choices, a.getenv)
}

// job returns the source of rounds that the flags describe.
func (a *app) job(f *sharedFlags) (check.Job, error) {
	if f.round != "" && len(f.ledgers) == 0 {
		return check.Job{}, errors.New("--round picks a round of a ledger, so it needs --ledger")
	}
	if len(f.ledgers) > 0 && f.out != "" {
		a.meter.Warn("--ledger supplies the rows, so nothing is sent and nothing is appended to --out")
	}
	resolved, err := a.resolve(f)
	return check.Job{
		Settings: resolved, Ledgers: f.ledgers, Traces: f.traces,
		RoundID: f.round, Out: f.out, Meter: a.meter, ClientOptions: a.clientOptions,
		LoadWatcher: view.LoadProgress(a.meter.Say),
	}, err
}
