package action

import (
	"cmp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/action/runner"
)

// runnerTag names the kind of runner. It leaves out the image's version and the
// machine's name, which change under a workflow that does not.
func runnerTag(run runner.Context) string {
	host, system := "github", strings.ToLower(cmp.Or(run.RunnerOS, "Linux"))
	if run.SelfHosted {
		host = "self-hosted"
	} else if system == "linux" {
		system = "ubuntu"
	}
	tag := host + "-" + system
	if arch := strings.ToLower(run.RunnerArch); arch != "" && arch != "x64" {
		tag += "-" + arch
	}
	return tag
}

// beforeRelease reports whether a tag, a release or a person started the run.
func beforeRelease(run runner.Context) bool {
	switch run.EventName {
	case "release", "workflow_dispatch":
		return true
	case "push":
		return strings.HasPrefix(run.Ref, "refs/tags/")
	}
	return false
}

// targetsBase reports whether the run has the base repository's secrets whoever opened the pull request.
func targetsBase(run runner.Context) bool { return whereBaseRules(run) != "" }

// whereBaseRules names such a run, to end a sentence. It is "" for any other.
func whereBaseRules(run runner.Context) string {
	switch {
	case run.EventName == "pull_request_target":
		return "on `pull_request_target`"
	case run.Deployment != nil && run.Change != nil && run.Change.Fork:
		return "for the preview of a fork"
	}
	return ""
}

// secretsWithheld names the kind of pull request if GitHub gives its runs no secrets, else "".
func secretsWithheld(run runner.Context) string {
	switch change := run.Change; {
	case change == nil:
		return ""
	case change.Dependabot:
		return "from Dependabot"
	case change.Fork && !targetsBase(run):
		return "from a fork"
	}
	return ""
}

// mayCheckOutAPullRequest reports whether the event is one that runs as the default branch, and often checks a pull request out.
func mayCheckOutAPullRequest(run runner.Context) bool {
	return run.EventName == "workflow_run" || run.EventName == "issue_comment"
}
