package scaffold

import (
	"fmt"
	"path"
	"slices"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

// Summary says what was written, what a check will spend and what is left to do.
func (s Setup) Summary() view.Init {
	if s.Unreadable != nil {
		return view.NewInit(s.Files, nil, []view.Step{{Text: "Mend the suite: " + s.Unreadable.Error()}})
	}
	served := s.Suite.Serve != nil
	cost := view.NewCheckCost(s.Suite, s.Suite.ProbesToSend(), served && s.has(PullWorkflow))
	steps := slices.Concat(s.appSteps(), s.endpointSteps(), s.secretSteps(), s.lastSteps())
	for i := range steps {
		steps[i].Text = fmt.Sprintf("%d. %s", i+1, steps[i].Text)
	}
	summary := view.NewInit(s.Files, &cost, steps)
	if !served {
		summary.Note = "The check will time whatever answers at the suite's address, and not the code of a pull request. " +
			"To judge that code, the suite needs `[serve]`, which `tokenlag init --start COMMAND` writes."
	}
	return summary
}

// appSteps say what still keeps the app from being started.
func (s Setup) appSteps() (steps []view.Step) {
	path, serve := safe.Code(s.SuitePath), s.Suite.Serve
	switch {
	case serve == nil && s.App.Start == "":
		return nil
	case serve == nil:
		steps = append(steps, view.Step{
			Text:    fmt.Sprintf("Add this to %s, which was kept, and begin its `url` with `%s`:", path, servedOrigin),
			Command: s.App.tables(),
		})
	case serve.Start == exampleStart:
		steps = append(steps, view.Step{Text: fmt.Sprintf("Say how your app starts, in `[serve]` of %s.", path)})
	}
	if s.App.Start != "" && slices.ContainsFunc(s.Files, func(file view.InitFile) bool { return file.Kept && file.Path != s.Files[0].Path }) {
		steps = append(steps, view.Step{Text: "A workflow that was written without `--start` cannot start the app. " +
			"Delete any such, and run this command again."})
	}
	if serve != nil && serve.Build == "" {
		steps = append(steps, view.Step{Text: "If the app needs packages installed or code built, set `build` in `[serve]`. " +
			"Each side starts from a fresh checkout."})
	}
	if serve != nil && s.Suite.Upstream == nil {
		steps = append(steps, view.Step{Text: "Pass the app its secrets, such as its model's key, in the workflow's `env`. " +
			"With `[upstream]` in the suite, it needs no such key."})
	}
	return steps
}

func (s Setup) has(workflow string) bool {
	return slices.ContainsFunc(s.Files, func(file view.InitFile) bool { return path.Base(file.Path) == workflow })
}

// step gives its gh command or, where that does not work, the way on the server's pages.
func (s Setup) step(text, command, byHand string) view.Step {
	if s.Server.HasCLI() {
		return view.Step{Text: text + ":", Command: command}
	}
	return view.Step{Text: text + ". " + byHand}
}

func (s Setup) endpointSteps() (steps []view.Step) {
	if s.IsExample() && s.Suite.Serve != nil {
		steps = append(steps, view.Step{Text: fmt.Sprintf("See that `[endpoint]` in %s has your app's route, `protocol` and `model`. "+
			"For an app on the AI SDK, delete the suite and run this command again with `--protocol ai-sdk`.", safe.Code(s.SuitePath))})
	} else if s.IsExample() {
		steps = append(steps, view.Step{Text: fmt.Sprintf("Put your endpoint's `url` and `model` in %s.", safe.Code(s.SuitePath))})
	}
	if s.HasExampleQuestions() {
		steps = append(steps, view.Step{Text: fmt.Sprintf("Put questions that your users ask in %s, in place of the examples. "+
			"Only those reach your app's retrieval and tools.", safe.Code(s.SuitePath))})
	}
	if s.Suite.Endpoint.IsLocal() && s.has(BaselineWorkflow) {
		steps = append(steps, view.Step{
			Text: "The endpoint is on this machine, where `tokenlag record` and `tokenlag check` can reach it " +
				"and GitHub's runners cannot. " +
				"Give the workflows one that they can reach, or have the job start it with `[serve]`.",
		})
	}
	return steps
}

func (s Setup) secretSteps() (steps []view.Step) {
	key := s.Suite.Endpoint.APIKeyEnv
	if key != "" {
		byHand := "Name it " + safe.Code(key) + ", in the repository's settings for Actions."
		steps = append(steps, s.step("Store the endpoint's key as a secret", "gh secret set "+key, byHand))
	}
	for _, other := range s.Suite.OtherKeyVariables() {
		if other != key {
			text := fmt.Sprintf("Store %s as a secret. A workflow that was kept must pass it in the step's `env`", safe.Code(other))
			steps = append(steps, s.step(text, "gh secret set "+other, "Secrets are in the repository's settings for Actions."))
		}
	}
	return steps
}

func (s Setup) lastSteps() []view.Step {
	if !s.has(BaselineWorkflow) {
		return []view.Step{{Text: "Commit the files and open a pull request."}}
	}
	const command = "gh workflow run " + BaselineWorkflow
	start := "To do so, start " + safe.Code(BaselineWorkflow) + " on the repository's Actions page"
	steps := []view.Step{s.step(
		"Get the files onto the default branch. Then record the baseline where it is checked, and merge the pull request that this opens",
		command, start+" and follow the link that its last step prints.")}
	if s.has(NightlyWorkflow) {
		steps = append(steps, s.step(
			"On another day, add three more rounds. With fewer than five, the nightly check raises more false alarms",
			command+" -f reset=false", start+" with `reset` turned off."))
	}
	return steps
}
