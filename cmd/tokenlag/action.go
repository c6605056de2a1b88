package main

import (
	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/action"
)

func (a *app) actionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "action",
		GroupID: groupOther,
		Short:   "Run as a step of a GitHub workflow",
		Long: `Run as a step of a GitHub workflow. This is what the Action's container runs.

It takes no flags: the inputs arrive in the runner's INPUT_* variables. It writes
the outputs and the job summary, and keeps the pull request's comment or the
nightly issue. See docs/action.md.`,
		Args: cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			a.code = action.Run(command.Context(), a.getenv, a.stdout, a.clientOptions...)
		},
	}
}
