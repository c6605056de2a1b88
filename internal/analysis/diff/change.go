package diff

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Change says which phase moved from A to B.
type Change struct {
	Wait       Movement `json:"wait"`
	Generation Movement `json:"generation"`
	// Source is set when the path tax collapsed, or soared, while generation held.
	Source Source `json:"source,omitempty"`
	// PromptResized is set when the server counted clearly more, or fewer, tokens in the same request.
	PromptResized bool `json:"prompt_resized,omitempty"`
}

// A Movement is what became of one phase.
type Movement string

// The movements.
const (
	Faster     Movement = "faster"
	Slower     Movement = "slower"
	Held       Movement = "held"
	Unmeasured Movement = "unmeasured"
)

// A Source is what a change in the wait alone is put down to.
type Source string

// The sources.
const (
	// Vantage is where the client stands, for want of any sign of the others.
	Vantage Source = "vantage_point"
	// Server means that the gate finds the change in the server.
	Server Source = "server"
	// Model means that different models answered, so the vantage point cannot be singled out.
	Model Source = "model"
	// App means that the model behind a served app shows the change to be the app's.
	App Source = "app"
	// Prompt means that the prompt's tokens moved with the wait, as when a server adds context.
	Prompt Source = "prompt"
)

const (
	// heldWithin is the ratio of medians within which a phase that the gate did not judge held.
	heldWithin = 1.2
	// A collapse shortens the wait by collapseRatio, and by collapseShare of the slower call.
	collapseRatio = 1.5
	collapseShare = 0.1
)

func changeOf(p Probe) Change {
	change := Change{
		Wait:       movement(p.Metrics[metric.TTFT].Status, p.A.TTFT, p.B.TTFT),
		Generation: movement(p.Metrics[metric.Gap].Status, p.A.Gen, p.B.Gen),
	}
	if change.Generation == Held {
		// An answer can get longer at the same pace.
		change.Generation = movement(gate.Unmeasured, p.A.Gen, p.B.Gen)
	}
	tokensA, tokensB := p.A.InputTokens.Median(), p.B.InputTokens.Median()
	change.PromptResized = max(tokensA, tokensB) > heldWithin*min(tokensA, tokensB)
	short, long := min(p.A.TTFT.Median(), p.B.TTFT.Median()), max(p.A.TTFT.Median(), p.B.TTFT.Median())
	collapsed := long >= collapseRatio*short && long-short >= collapseShare*(long+p.A.Gen.Median())
	if !collapsed || change.Wait == Held || change.Generation != Held {
		return change
	}
	switch {
	case p.ReroutedShare > 0, p.Swap != nil, len(p.A.Models) > 0 && len(p.B.Models) > 0 && !slices.Equal(p.A.Models, p.B.Models):
		change.Source = Model
	case p.Where == gate.InApp, slices.ContainsFunc(p.Input.Current.Samples, func(s gate.Sample) bool { return s.App.Scripted }):
		change.Source = App
	case change.PromptResized && (tokensB > tokensA) == (change.Wait == Slower):
		change.Source = Prompt
	case p.Side() == gate.InServer:
		change.Source = Server
	default:
		change.Source = Vantage
	}
	return change
}

// movement follows the gate where it judged, and else the medians.
func movement(status gate.Status, a, b *summary.Spread) Movement {
	switch {
	case a == nil || b == nil:
		return Unmeasured
	case status == gate.Regressed || status == gate.Suspect:
		return Slower
	case status == gate.Improved:
		return Faster
	case math.Abs(b.P50-a.P50) < metric.Of(metric.TTFT).Floor:
		return Held
	case b.P50 > a.P50*heldWithin:
		return Slower
	case a.P50 > b.P50*heldWithin:
		return Faster
	default:
		return Held
	}
}

// Side asks the gate for the side of a change in the wait. Its verdict names one only for a regression.
func (p Probe) Side() gate.Where {
	change := gate.WaitChange{By: p.B.TTFT.P50 - p.A.TTFT.P50, Stages: p.SharedStages(), UnderLoad: p.Input.Current.UnderLoad()}
	if p.A.Control != nil && p.B.Control != nil {
		change.Control = finding.Change{Before: p.A.Control.P50, Now: p.B.Control.P50}
	}
	side, _ := change.Side()
	return cmp.Or(p.Where, side)
}

// SharedStages are the server's own timings before the first token that both sides have.
func (p Probe) SharedStages() (stages []finding.Stage) {
	for _, stage := range []struct {
		name string
		a, b *summary.Spread
	}{
		{ledger.StageQueue, p.A.Queue, p.B.Queue}, {ledger.StageLoad, p.A.Load, p.B.Load}, {ledger.StagePrefill, p.A.Prefill, p.B.Prefill},
	} {
		if stage.a != nil && stage.b != nil {
			stages = append(stages, finding.Stage{Name: stage.name, Change: finding.Change{Before: stage.a.P50, Now: stage.b.P50}})
		}
	}
	return stages
}
