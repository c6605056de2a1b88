package check

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Measured is the verdict of a probe that is only shown, since there is nothing to compare it with yet.
const Measured gate.Verdict = "measured"

// An EditPolicy says what becomes of probes whose request was edited.
type EditPolicy struct {
	// Accepted lets a new request be slower than the old one, though not fail more often.
	Accepted bool
	// AwaitBaseline only measures a probe whose baseline is missing or for another request, if others can be compared.
	AwaitBaseline bool
	// AwaitModel does the same where the baseline asked for another model.
	AwaitModel bool
}

// An Edit is what a probe's request costs before and after a change to the suite.
type Edit struct {
	Probe string `json:"probe"`
	// Changes are as in suite.Edit, or Unrecorded.
	Changes []string `json:"changes"`
	// Before or After is nil where that side has no such probe.
	Before *Side `json:"before,omitempty"`
	After  *Side `json:"after,omitempty"`
	// Accepted marks a slowdown that would have failed the check.
	Accepted bool `json:"accepted,omitempty"`
	// Input is the probe's place in Outcome.Inputs.
	Input int `json:"-"`
}

// Unrecorded is the change of a probe that was edited earlier, and whose baseline has not followed.
const Unrecorded = "unrecorded"

// A Side holds the medians of one version of a request.
type Side struct {
	Model     string `json:"model,omitempty"`
	MaxTokens int    `json:"max_tokens"`
	// Requests counts the warm ones, Failed included.
	Requests        int     `json:"requests"`
	Failed          int     `json:"failed"`
	InputTokens     float64 `json:"input_tokens"`
	OutputTokens    float64 `json:"output_tokens"`
	TokensEstimated bool    `json:"tokens_estimated"`
	TTFT            float64 `json:"ttft_ms"`
	Total           float64 `json:"total_ms"`
}

// sound reports whether a probe that nothing is compared with still plainly works.
func (s *Side) sound() bool {
	const mostFailed = 0.1
	return s.Requests-s.Failed >= gate.MinRuns && float64(s.Failed) <= mostFailed*float64(s.Requests)
}

// weighEdits describes the edited probes, and applies the policy to the gate's verdict.
func (j Job) weighEdits(o *Outcome) {
	edits := map[[2]string]map[string][]string{}
	for i := range o.Inputs {
		round, name := o.Origin(i)
		key := [2]string{round.ID, round.Tag}
		if edits[key] == nil {
			edits[key] = round.Edits()
		}
		changes, result := edits[key][name], &o.Result.Probes[i]
		switch {
		case o.Inputs[i].Against != nil && (changes == nil || changes[0] == suite.Added || changes[0] == suite.Removed):
			// Two URLs were sent the same request.
		case o.Inputs[i].Against != nil:
			o.Edits = append(o.Edits, j.pairedEdit(i, result, round, name, changes))
		case j.hasNoMatch(*result, changes) && len(round.Rows) > 0 && round.Incomplete == "":
			o.Edits = append(o.Edits, loneEdit(i, result, round, name, changes))
		}
	}
	if len(o.Edits) > 0 {
		j.setAside(o)
	}
}

func (j Job) pairedEdit(input int, result *gate.ProbeResult, round ledger.Round, name string, changes []string) Edit {
	second := result.FirstAttempt != nil
	edit := Edit{
		Probe: result.Name, Changes: changes, Input: input,
		Before: sideOf(round, name, ledger.ArmBase, second), After: sideOf(round, name, ledger.ArmHead, second),
	}
	// The gate's figures come from the whole pairs, and one report must not give two.
	if ttft := result.Metrics[metric.TTFT]; ttft.Ratio > 0 {
		edit.Before.TTFT, edit.After.TTFT = ttft.Baseline, ttft.Current
		edit.Before.Total, edit.After.Total = max(edit.Before.Total, ttft.Baseline), max(edit.After.Total, ttft.Current)
	}
	if j.Edits.Accepted && result.Verdict == gate.Regression && result.Reason != gate.ReasonErrors {
		edit.Accepted, result.Verdict = true, gate.Pass
	}
	return edit
}

// hasNoMatch reports whether a probe is one that an edit left without anything to compare it with.
func (j Job) hasNoMatch(result gate.ProbeResult, changes []string) bool {
	if result.Reason == gate.ReasonNoBaseline || result.Reason == gate.ReasonRequestChanged {
		return changes != nil || j.Edits.AwaitBaseline
	}
	return j.Edits.AwaitModel && result.Verdict == gate.Reroute && !result.Silent
}

func loneEdit(input int, result *gate.ProbeResult, round ledger.Round, name string, changes []string) Edit {
	edit := Edit{Probe: result.Name, Changes: changes, Input: input, After: sideOf(round, name, ledger.ArmHead, false)}
	if changes == nil {
		edit.Changes = []string{Unrecorded}
	}
	if edit.Is(suite.Removed) {
		edit.Before, edit.After = edit.After, nil
	}
	return edit
}

// Is reports whether the edit has that change.
func (e Edit) Is(change string) bool { return slices.Contains(e.Changes, change) }

// Paired reports whether both requests were sent.
func (e Edit) Paired() bool { return e.Before != nil && e.After != nil }

// removed reports whether one of the Inputs is a probe that the suite no longer has.
func (o Outcome) removed(input int) bool {
	return slices.ContainsFunc(o.Edits, func(edit Edit) bool { return edit.Input == input && edit.After == nil })
}

// setAside takes the probes without a match out of the verdict, unless they fail or nothing else was compared.
func (j Job) setAside(o *Outcome) {
	lone := slices.DeleteFunc(slices.Clone(o.Edits), Edit.Paired)
	for _, edit := range lone {
		switch result := &o.Result.Probes[edit.Input]; {
		case edit.After != nil && !edit.After.sound():
			result.Verdict, result.Reason = gate.Inconclusive, gate.ReasonTooFewRuns
			result.Cause = fmt.Sprintf("There is nothing to compare it with, and only %d of its %d requests were answered.",
				edit.After.Requests-edit.After.Failed, edit.After.Requests)
		case len(lone) < len(o.Inputs):
			*result = onlyMeasured(*result)
		case !j.Edits.AwaitBaseline:
			result.Reason, result.Cause = "", "No probe has the same name in both suites, so nothing was compared. Give a probe's old and new request one name."
		}
	}
	o.Result.Verdict = gate.Pass
	for _, verdict := range []gate.Verdict{gate.Reroute, gate.Inconclusive, gate.Regression} {
		if len(o.Probes(verdict)) > 0 {
			o.Result.Verdict = verdict
		}
	}
}

func sideOf(round ledger.Round, name string, arm ledger.Arm, second bool) *Side {
	sent := round.Gate(name, arm)
	samples := sent.Samples
	if second {
		samples = sent.Confirmation
	}
	samples = slices.DeleteFunc(samples, metric.Excused)
	side := &Side{Model: sent.Model, MaxTokens: sent.Request.MaxTokens, Requests: len(samples)}
	answers := slices.DeleteFunc(samples, func(s gate.Sample) bool { return !metric.Answered(s) })
	if side.Failed = side.Requests - len(answers); len(answers) == 0 {
		return side
	}
	side.TTFT, side.Total = stats.Round(metric.Wait.Typical(answers), 6), stats.Round(metric.End.Typical(answers), 6)
	// Samples leave out the counts that are only estimates.
	var in, out []float64
	for i := range round.Rows {
		row := &round.Rows[i]
		if row.OK && !row.Cold && row.ProbeKey() == name && (row.Arm == ledger.ArmBase) == (arm == ledger.ArmBase) {
			in, out = append(in, float64(row.InputTokens.Value)), append(out, float64(row.OutputTokens.Value))
			side.TokensEstimated = side.TokensEstimated || row.TokensEstimated
		}
	}
	side.InputTokens, side.OutputTokens = stats.Median(in), stats.Median(out)
	return side
}

// blindSpots says what the pairs cannot show, because both of their requests met it.
func (j Job) blindSpots(o Outcome, accepted *baseline.File) (notes []string) {
	var moved []string
	for _, edit := range o.Edits {
		input := o.Inputs[edit.Input]
		if !edit.Paired() || j.Settings.Choices.Against.URL != "" {
			continue
		}
		if slices.ContainsFunc(j.Settings.Probes, func(p suite.Probe) bool { return p.Name == edit.Probe && p.Edit != nil && p.Edit.Moved }) {
			moved = append(moved, edit.Probe)
		}
		input.Current, input.Against, input.Edited = *input.Against, nil, false
		input.Baseline = accepted.Rounds(o.Round.Tag, edit.Probe)
		if old := gate.Compare([]gate.Probe{input}, j.options()).Probes[0]; old.Verdict == gate.Regression {
			notes = append(notes, fmt.Sprintf("The old request of %s is itself slower than its baseline, which the edit does not explain and the verdict leaves out. %s",
				safe.Code(edit.Probe), old.Cause))
		}
	}
	if len(moved) > 0 {
		notes = append(notes, fmt.Sprintf("The endpoint of %s has another URL, other headers or another body in the earlier suite. "+
			"Both requests went to today's, so that change was not measured.", safe.CodeList(moved)))
	}
	return notes
}
