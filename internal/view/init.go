package view

import (
	"fmt"
	"path"
	"slices"

	"github.com/tokenlag/tokenlag/internal/action/scaffold"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// An Init is what init wrote, what a check will spend and what is left to do.
type Init struct {
	V     int                `json:"v"`
	Files []scaffold.Written `json:"files"`
	// Cost is nil when the suite cannot be read.
	Cost *Cost  `json:"cost,omitempty"`
	Next []Step `json:"next_steps"`
}

// NewInit sums up a setup.
func NewInit(setup scaffold.Setup) Init {
	result := Init{V: jsonVersion, Files: setup.Files}
	if setup.Unreadable != nil {
		result.Next = []Step{{Text: "Mend the suite: " + setup.Unreadable.Error()}}
		return result
	}
	hasWorkflow := func(name string) bool {
		return slices.ContainsFunc(setup.Files, func(f scaffold.Written) bool { return path.Base(f.Path) == name })
	}
	paired, baselined := hasWorkflow(scaffold.PairedWorkflow), hasWorkflow(scaffold.BaselineWorkflow)
	result.Cost = new(NewCost(setup.Suite, setup.Suite.ProbesToSend(), paired && !baselined))

	add := func(applies bool, text, command string) {
		if applies {
			result.Next = append(result.Next, Step{Text: fmt.Sprintf("%d. %s", len(result.Next)+1, text), Command: command})
		}
	}
	// withCLI gives a step its gh command or, where that does not work, the way on the server's pages.
	withCLI := func(applies bool, text, command, byHand string) {
		if setup.Server.HasCLI() {
			add(applies, text+":", command)
		} else {
			add(applies, text+". "+byHand, "")
		}
	}
	start := "To do so, start " + safe.Code(scaffold.BaselineWorkflow) + " on the repository's Actions page"
	key := setup.Suite.Endpoint.APIKeyEnv
	add(setup.IsExample(), fmt.Sprintf("Put your endpoint's `url` and `model` in %s.", safe.Code(setup.SuitePath)), "")
	add(setup.Suite.Endpoint.IsLocal() && baselined, "The endpoint is on this machine, where `tokenlag record` and `tokenlag check` can reach it and GitHub's runners cannot. "+
		"Give the workflows one that they can reach, or have the job start it: `tokenlag init --for paired`.", "")
	add(paired, fmt.Sprintf("Say how your application starts, at the top of %s.", safe.Code(scaffold.PairedWorkflow)), "")
	withCLI(key != "", "Store the endpoint's key as a secret", "gh secret set "+key, "Name it "+safe.Code(key)+", in the repository's settings for Actions.")
	for _, other := range setup.Suite.OtherKeyVariables() {
		withCLI(other != key, fmt.Sprintf("Store %s as a secret. A workflow that was kept must pass it in the step's `env`", safe.Code(other)), "gh secret set "+other, "Secrets are in the repository's settings for Actions.")
	}
	add(!baselined, "Commit the files and open a pull request.", "")
	withCLI(baselined, "Get the files onto the default branch. Then record the baseline where it is checked, and merge the pull request that this opens",
		"gh workflow run "+scaffold.BaselineWorkflow, start+" and follow the link that its last step prints.")
	withCLI(hasWorkflow(scaffold.NightlyWorkflow), "On another day, add three more rounds. With fewer than five, the nightly check raises more false alarms",
		"gh workflow run "+scaffold.BaselineWorkflow+" -f reset=false", start+" with `reset` turned off.")
	return result
}

// Document lays the result out.
func (i Init) Document() render.Document {
	var files render.List
	written := 0
	for _, file := range i.Files {
		if file.Kept {
			files = append(files, safe.Code(file.Path)+" exists, and was kept as it is")
		} else {
			files = append(files, safe.Code(file.Path))
			written++
		}
	}
	document := render.Document{Tone: render.Good, Headline: "Wrote " + words.Plural(written, "file") + ".", Blocks: []render.Block{files}}
	if written == 0 {
		document.Tone, document.Headline = render.Neutral, "Wrote nothing: the files are there already."
	}
	if i.Cost != nil {
		document.Add(render.Paragraph(fmt.Sprintf("A check sends %s, with about %s input tokens and at most %s output tokens. %s "+
			"It measures a slow probe once more before it fails.", words.Plural(i.Cost.Requests, "request"), words.Count(i.Cost.InputTokens), words.Count(i.Cost.OutputTokens), i.Cost.timeSentence())))
	}
	document.Add(stepBlocks(i.Next)...)
	return document
}
