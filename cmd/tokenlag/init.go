package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/action/scaffold"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) initCommand() *cobra.Command {
	var options scaffold.Options
	var shown output
	command := &cobra.Command{
		Use:     "init",
		GroupID: groupStart,
		Short:   "Write a suite and GitHub workflows",
		Long: `Write a commented suite and the GitHub workflows that check it. Run it at the top of
the repository. A file that exists is kept as it is, and nothing is sent.

With --start, each pull request's app is built and started beside its base's, and no
baseline is needed. Without it, a check times an address, and not a pull request's code.

--for picks workflows: pr, nightly and release. Those that need a baseline come with one
that records it. paired is pr with a stand-in for --start.

--server enterprise and --server gitea write them without the artifact actions, which
refuse GitHub Enterprise Server and Gitea.`,
		Example: `  tokenlag init --build "npm ci" --start "npm start" --upstream --protocol ai-sdk --url /api/chat
  tokenlag init --url https://api.example.com/v1 --model example-large --for pr,nightly`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			options.URL = strings.TrimSpace(cmp.Or(options.URL, a.getenv("CHAT_URL")))
			options.Model = strings.TrimSpace(cmp.Or(options.Model, a.getenv("MODEL_ID")))
			options.Key = a.getenv("API_KEY")
			setup, err := scaffold.Write(options)
			if err != nil {
				return err
			}
			return a.print(shown, setup.Summary())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.App.Start, "start", "", "the `command` that runs your app on $PORT")
	flags.StringVar(&options.App.Build, "build", "", "the `command` that makes a fresh checkout ready for --start")
	flags.BoolVar(&options.App.Upstream, "upstream", false, "have tokenlag play the model behind the app, so that a check needs no key")
	flags.StringSliceVar(&options.Uses, "for", nil, "the `uses` to write workflows for (default pr,nightly,release; with --start, pr)")
	flags.StringVar(&options.Action, "action-ref", scaffold.DefaultAction,
		"the `action` that the workflows use: OWNER/REPO@REF, OWNER/REPO/runner@REF, ./PATH or a version")
	flags.StringVar(&options.Server, "server", string(scaffold.GitHub),
		"the `kind` of server that runs the workflows: github, enterprise or gitea")
	flags.StringVar(&options.URL, "url", "",
		"the endpoint, or its base `URL`; with --start, its route will do (default: $CHAT_URL, or an example)")
	flags.StringVar(&options.Model, "model", "", "the model `ID` to ask for (default: $MODEL_ID, or an example)")
	flags.StringVar(&options.Protocol, "protocol", "", protocolUsage)
	flags.StringArrayVar(&options.Questions, "question", nil, "for an app: a `question` that its users ask; repeat it for the later turns")
	flags.StringVar(&options.Suite, "suite", suite.DefaultFile, "the suite `file` to write")
	flags.StringVar(&options.Baseline, "baseline", suite.DefaultBaseline, "the baseline `file` that the workflows use")
	shown.add(command, view.Init{})
	return command
}
