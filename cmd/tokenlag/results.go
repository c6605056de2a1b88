package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/results"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (f *sharedFlags) addResults(command *cobra.Command) {
	command.Flags().StringVar(&f.results, "results", "", "write the ledger and the report in every format to this `folder`, for a CI system")
}

// openResults refuses a folder that cannot be written before any token is spent, and has a live round measured into it.
func (f *sharedFlags) openResults() (results.Folder, error) {
	if f.results == "" || f.dryRun {
		return "", nil
	}
	folder, err := results.Open(f.results)
	if err != nil {
		return "", fmt.Errorf("--results needs a folder that can be written: %w", err)
	}
	if f.out == "" && len(f.ledgers) == 0 {
		f.out = folder.Ledger()
	}
	return folder, nil
}

// keepResults is also due after an error, or a CI system would show the reports of an earlier run.
func (a *app) keepResults(folder results.Folder, f *sharedFlags, checked view.Check) {
	sources := f.ledgers
	if len(sources) == 0 {
		sources = []string{f.out}
	}
	if !slices.ContainsFunc(sources, func(source string) bool { return sameFile(source, folder.Ledger()) }) {
		if err := folder.Append(checked.Rounds()...); err != nil {
			a.meter.Warn("the rows were not copied to the results: " + err.Error())
		}
	}
	redact := func(text string) string { return safe.Mask(text, f.keys) }
	if _, err := folder.WriteReports(render.Output{Result: checked}, redact); err != nil {
		a.meter.Warn("a report was not written: " + err.Error())
	}
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}
