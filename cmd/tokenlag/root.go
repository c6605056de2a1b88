package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

// The groups of the command list.
const (
	groupStart   = "start"
	groupGate    = "gate"
	groupExplain = "explain"
	groupOther   = "other"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "tokenlag",
		Long: `tokenlag gates CI on the latency of streaming LLM endpoints.

It times fixed prompts, compares them with a committed baseline, and says that
nothing changed, that the same model got slower, or that another model answers.

Exit codes: 0 pass, 1 regression, 2 inconclusive or an error, 3 reroute (if set to fail).`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddGroup(
		&cobra.Group{ID: groupStart, Title: "Get started:"},
		&cobra.Group{ID: groupGate, Title: "Gate:"},
		&cobra.Group{ID: groupExplain, Title: "Find where the time went:"},
		&cobra.Group{ID: groupOther, Title: "Other:"},
	)
	root.SetHelpCommandGroupID(groupOther)
	root.SetCompletionCommandGroupID(groupOther)
	root.AddCommand(
		a.demoCommand(), a.initCommand(),
		a.probeCommand(), a.recordCommand(), a.checkCommand(), a.calibrateCommand(),
		a.reportCommand(), a.historyCommand(), a.diffCommand(), a.budgetCommand(), a.alertCommand(), a.loadCommand(),
		a.simulateCommand(), a.actionCommand(),
	)
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "dev"
}
