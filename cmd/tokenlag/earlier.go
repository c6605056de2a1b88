package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// earlierFlags name the suite whose requests are the "before" of a check.
type earlierFlags struct {
	ref, suite string
	given      bool
}

func (e *earlierFlags) add(command *cobra.Command) {
	flag := func(into *string, name, usage string) {
		command.Flags().Func(name, usage, func(text string) error {
			// An unset variable in a script must not turn this into another kind of check.
			if *into, e.given = strings.TrimSpace(text), true; *into == "" {
				return errors.New("it is empty")
			}
			return nil
		})
	}
	flag(&e.ref, "against-ref", "compare side by side with the requests, and the [serve] app, of this Git `ref`; no baseline is needed")
	flag(&e.suite, "against-suite", "compare side by side with this suite `file`; no baseline is needed")
}

// pair gives the job's probes their earlier requests, if a flag asks for that.
func (e earlierFlags) pair(ctx context.Context, job check.Job, suitePath string) (check.Job, error) {
	var err error
	switch {
	case !e.given:
		return job, nil
	case e.ref != "" && e.suite != "":
		err = errors.New("give --against-ref or --against-suite, not both")
	case len(job.Ledgers) > 0:
		err = errors.New("--ledger sends nothing, so there are no requests to pair; " +
			"the rows of such a check hold both sides, so leave out --against-ref and --against-suite")
	case e.ref != "":
		job, err = job.AgainstRef(ctx, cmp.Or(suitePath, suite.DefaultFile), e.ref)
	default:
		earlier, err := suite.Source{}.ReadRequests(e.suite)
		if err != nil {
			return job, fmt.Errorf("--against-suite: %w", err)
		}
		job.Settings = job.Settings.Beside(suite.Base{Suite: earlier, Ref: e.suite})
	}
	for _, note := range job.Settings.UnsentNotes() {
		job.Meter.Say(note)
	}
	return job, err
}
