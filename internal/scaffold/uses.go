package scaffold

import (
	"fmt"
	"slices"
	"strings"
)

var workflowOfUse = map[string]string{
	"pr": "pr", "pull-request": "pr", "pull-requests": "pr", "pull_request": "pr",
	"nightly": "nightly", "night": "nightly", "nights": "nightly",
	"release": "release", "releases": "release",
	"paired": "paired",
}

// workflowsFor names the templates for some uses, with the one that records the
// baseline where a use needs it.
func workflowsFor(uses []string) ([]string, error) {
	if len(uses) == 0 {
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
	if !slices.Equal(workflows, []string{"paired"}) {
		workflows = append(workflows, "baseline")
	}
	return workflows, nil
}
