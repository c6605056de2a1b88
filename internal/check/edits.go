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
	// Verdict is the probe's.
	Verdict gate.Verdict `json:"-"`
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

// Edits describes the probes whose request was edited.
func (o Outcome) Edits() []Edit {
	var edits []Edit
	for _, probe := range o.Probes {
		if edit := o.EditOf(probe); edit != nil {
			edits = append(edits, *edit)
		}
	}
	return edits
}

// AcceptsSlowdown reports whether a probe would have failed if it had not been accepted.
func (o Outcome) AcceptsSlowdown() bool {
	return slices.ContainsFunc(o.Probes, func(probe gate.ProbeResult) bool { return probe.Edit == gate.EditAccepted })
}

// EditOf is nil unless the probe's request was edited.
func (o Outcome) EditOf(probe gate.ProbeResult) *Edit {
	if probe.Edit == gate.Unedited {
		return nil
	}
	edit := &Edit{Probe: probe.Name, Changes: probe.Input.Changes, Accepted: probe.Edit == gate.EditAccepted, Verdict: probe.Verdict}
	rows := o.RoundOf(probe).AttemptOf(probe.Input.Key, probe.SecondCounted)
	edit.After = sideOf(probe.Counted, rows, false)
	switch {
	case probe.Input.Against != nil:
		edit.Before = sideOf(probe.Reference[0], rows, true)
		if edit.Changes == nil {
			edit.Changes = []string{gate.Unchanged}
		}
	case probe.Edit == gate.EditRemoved:
		edit.Before, edit.After = edit.After, nil
	case edit.Changes == nil:
		edit.Changes = []string{Unrecorded}
	}
	// The gate's figures come from the whole pairs, and one report must not give two.
	if ttft := probe.Metrics[metric.TTFT]; edit.Paired() && ttft.Ratio > 0 {
		edit.Before.TTFT, edit.After.TTFT = ttft.Baseline, ttft.Current
		edit.Before.Total, edit.After.Total = max(edit.Before.Total, ttft.Baseline), max(edit.After.Total, ttft.Current)
	}
	return edit
}

// Is reports whether the edit has that change.
func (e Edit) Is(change string) bool { return slices.Contains(e.Changes, change) }

// Paired reports whether both requests were sent.
func (e Edit) Paired() bool { return e.Before != nil && e.After != nil }

func sideOf(sent gate.Round, rows []ledger.Row, base bool) *Side {
	samples := slices.DeleteFunc(slices.Clone(sent.Samples), metric.Excused)
	side := &Side{Model: sent.Model, MaxTokens: sent.Request.MaxTokens, Requests: len(samples)}
	answers := slices.DeleteFunc(samples, func(s gate.Sample) bool { return !metric.Answered(s) })
	side.Failed = side.Requests - len(answers)
	if len(answers) == 0 {
		return side
	}
	side.TTFT, side.Total = stats.Round(metric.Wait.Typical(answers), 6), stats.Round(metric.End.Typical(answers), 6)
	// Samples leave out the counts that are only estimates.
	var in, out []float64
	for _, row := range rows {
		if row.OK && !row.Cold && (row.Arm == ledger.ArmBase) == base {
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
	for _, probe := range o.Probes {
		input := probe.Input
		if input.Against == nil || j.Settings.TwoServers() {
			continue
		}
		edit := j.editOf(probe.Name)
		if edit.Moved {
			moved = append(moved, probe.Name)
		}
		if edit.Lines != nil {
			continue // The baseline is of other prompts.
		}
		input.Current, input.Against, input.Changes = *input.Against, nil, nil
		input.Baseline = accepted.Rounds(o.Round.Tag, probe.Name)
		if old := gate.Compare([]gate.Probe{input}, o.Policy.ComparisonOnly()).Probes[0]; old.Verdict == gate.Regression {
			notes = append(notes, fmt.Sprintf("The old request of %s is itself slower than its baseline, "+
				"which the edit does not explain and the verdict leaves out. %s",
				safe.Code(probe.Name), old.Cause))
		}
	}
	if len(moved) > 0 {
		notes = append(notes, fmt.Sprintf("The endpoint of %s has another URL, other headers or another body in the earlier suite. "+
			"Both requests went to today's, so that change was not measured.", safe.CodeList(moved)))
	}
	return notes
}

func (j Job) editOf(name string) suite.Edit {
	for _, probe := range j.Settings.Probes {
		if probe.Name == name && probe.Edit != nil {
			return *probe.Edit
		}
	}
	return suite.Edit{}
}
