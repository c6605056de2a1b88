package view

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
)

// cannotAttribute reports whether a pull request failed against the baseline alone.
func (c Check) cannotAttribute() bool {
	failed := c.ProbesWith(gate.Regression)
	ranBeside := func(probe gate.ProbeResult) bool { return probe.Input.Against != nil }
	return c.OnPullRequest && len(failed) > 0 && !slices.ContainsFunc(failed, ranBeside)
}

// attribution says what such a check cannot know.
func (c Check) attribution() []string {
	if !c.cannotAttribute() {
		return nil
	}
	return []string{"This check compared the endpoint with its baseline, and did not run this pull request's code beside its base. " +
		"The endpoint or its provider may be the cause, and not the change."}
}

// attributionSteps come before any hunt for the cause, and before a new baseline.
func (c Check) attributionSteps() []Step {
	if !c.cannotAttribute() {
		return nil
	}
	return []Step{{Text: "To check the change itself, run it side by side with its base: add `[serve]` to the suite, " +
		"so that both are started, or give the base's address as the input `against`. If the base is as slow, the change is not the cause."}}
}
