package main

import (
	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// addProbeFlag adds --probe, whose names are appended to chosen.
func addProbeFlag(command *cobra.Command, chosen *[]string) {
	const usage = "only the probes of these `names` (repeatable; put a name with a comma in double quotes)"
	command.Flags().Func("probe", usage, func(list string) error {
		*chosen = append(*chosen, suite.SplitNames(list)...)
		return nil
	})
}
