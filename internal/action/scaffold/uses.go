package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// paired is the use that checks pull requests by starting their app.
const paired = "paired"

var workflowOfUse = map[string]string{
	"pr": "pr", "pull-request": "pr", "pull-requests": "pr", "pull_request": "pr", paired: "pr",
	"nightly": "nightly", "night": "nightly", "nights": "nightly",
	"release": "release", "releases": "release",
}

// workflowsFor names the templates for some uses, with the one that records the
// baseline where a use needs it.
func workflowsFor(uses []string, served bool) ([]string, error) {
	if len(uses) == 0 && served {
		uses = []string{"pr"}
	} else if len(uses) == 0 {
		uses = []string{"pr", "nightly", "release"}
	}
	var workflows []string
	for _, use := range uses {
		name, known := workflowOfUse[strings.ToLower(strings.TrimSpace(use))]
		if !known {
			return nil, fmt.Errorf("--for %q is not pr, nightly, release or paired", use)
		}
		if !slices.Contains(workflows, name) {
			workflows = append(workflows, name)
		}
	}
	if !served || !slices.Equal(workflows, []string{"pr"}) {
		workflows = append(workflows, "baseline")
	}
	return workflows, nil
}

func asksForPaired(uses []string) bool {
	return slices.ContainsFunc(uses, func(use string) bool { return strings.EqualFold(strings.TrimSpace(use), paired) })
}

var (
	// remoteAction matches a repository, a folder in it and a ref. Gitea takes a server's address before them.
	remoteAction = regexp.MustCompile(`^((?:https?://[\w.:-]+/)?[\w.-]+/[\w.-]+)((?:/[\w./-]*)?)@([\w./+-]+)$`)
	bareRef      = regexp.MustCompile(`^@?(\w[\w.+-]*)$`)
)

// onRunner returns the folder of the composite entry point, given that of either.
func onRunner(folder string) string {
	return strings.TrimSuffix(strings.TrimSuffix(folder, "/"), "/runner") + "/runner"
}

// entryPoints returns the "uses:" that was asked for, and that of the composite action.
func entryPoints(action string) (chosen, runner string, err error) {
	action = cmp.Or(strings.TrimSpace(action), DefaultAction)
	repository, _, _ := strings.Cut(DefaultAction, "@")
	if match := bareRef.FindStringSubmatch(action); match != nil {
		action = repository + "@" + match[1]
	}
	if match := remoteAction.FindStringSubmatch(action); match != nil {
		return action, match[1] + onRunner(match[2]) + "@" + match[3], nil
	}
	if strings.HasPrefix(action, "./") {
		return action, onRunner(action), nil
	}
	return "", "", fmt.Errorf("--action-ref %q is not OWNER/REPO@REF, ./PATH or a version such as v1", action)
}
