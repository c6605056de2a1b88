package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/analysis/diff"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) diffCommand() *cobra.Command {
	var flags sharedFlags
	var shown output
	var tags []string
	command := &cobra.Command{
		Use:     "diff A B",
		GroupID: groupExplain,
		Short:   "Compare two ledgers, or two tags of one",
		Long: `Compare the same probes from two vantage points or deployments, B against A.
Of two load tests it also compares the goodput, and of two sweeps the capacity.

It exits 0 whatever it finds, and 2 when the sides have no probe in common or
asked with a different prompt or max_tokens.`,
		Example: "  tokenlag diff laptop.jsonl ci.jsonl\n  tokenlag diff runs.jsonl --tags laptop,ci",
		RunE: func(_ *cobra.Command, paths []string) error {
			return a.diff(slices.Concat(paths, flags.ledgers), tags, flags.suite, shown)
		},
	}
	flags.addLedgers(command)
	flags.addSuite(command)
	command.Flags().StringSliceVar(&tags, "tags", nil, "the tags `a,b` to compare")
	shown.add(command, view.Diff{})
	return command
}

func (a *app) diff(paths, tags []string, suitePath string, shown output) error {
	file, err := suite.ReadOrDefault(suitePath)
	if err != nil {
		return err
	}
	first, second, err := diff.ReadSides(paths, tags, a.meter.Warn)
	if err != nil {
		return err
	}
	result, err := diff.Compare(first, second, file.Policy().ComparisonOnly())
	if err != nil {
		return err
	}
	return a.print(shown, view.NewDiff(result))
}
