package view

import (
	"encoding/json"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/finding"
)

// jsonVersion is the format of the results written for programs. Keys may be added to them, but none removed.
const jsonVersion = 1

// CheckJSON is a check as programs read it.
type CheckJSON struct {
	V        int                `json:"v"`
	Verdict  gate.Verdict       `json:"verdict"`
	Headline string             `json:"headline"`
	Error    string             `json:"error,omitempty"`
	Tag      string             `json:"tag,omitempty"`
	Round    string             `json:"round,omitempty"`
	Probes   []gate.ProbeResult `json:"probes"`
	Budget   *budget.Result     `json:"budget,omitempty"`
	Limits   []gate.LimitResult `json:"limits,omitempty"`
	Edits    []check.Edit       `json:"edits,omitempty"`
	Goodput  []gate.Goodput     `json:"goodput,omitempty"`
	// Advisory marks a check whose regression does not fail the job.
	Advisory bool     `json:"advisory,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Next     []Step   `json:"next_steps,omitempty"`
}

// MarshalJSON writes what JSON returns.
func (c Check) MarshalJSON() ([]byte, error) { return json.Marshal(c.JSON()) }

// JSON returns the check as programs read it.
func (c Check) JSON() CheckJSON {
	encoded := CheckJSON{
		V: jsonVersion, Verdict: c.Verdict, Headline: c.Headline(), Tag: c.Round.Tag, Round: c.Round.ID,
		Probes: append([]gate.ProbeResult{}, c.Probes...),
		Budget: c.Budget, Limits: c.Limits, Goodput: c.Goodput, Edits: c.Edits(), Advisory: c.Policy.Advisory,
		Notes: slices.Concat(c.attribution(), c.Notices, c.onsets(), c.Notes, finding.Words(c.Findings), c.roundNotes()),
		Next:  c.NextSteps(),
	}
	if c.Verdict == gate.Inconclusive {
		encoded.Error = c.Obstacle
	}
	return encoded
}
