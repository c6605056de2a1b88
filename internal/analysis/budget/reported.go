package budget

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// attributeReported fills the parts that are still unmeasured from a row's
// stages_ms, and returns how much of the wait they add to what was traced.
func (p *plan) attributeReported(reported map[string]float64, ttft, traced float64, spent []float64) float64 {
	if len(reported) == 0 {
		return 0
	}
	times := p.reportedTimes(reported)
	// Stages in one lane run side by side, so only the longest holds the request up.
	lanes := make([]float64, len(p.Stages))
	var outlasting []int
	for i, stage := range p.stages() {
		switch {
		case known(spent[i]) || !known(times[i]):
		case times[i] > ttft+roundingSlack:
			outlasting = append(outlasting, i)
		default:
			spent[i] = times[i]
			lanes[stage.lane] = max(lanes[stage.lane], times[i])
		}
	}
	var added float64
	for _, lane := range lanes {
		added += lane
	}
	// A duration above the whole TTFT ran on past the first token: it has what the others leave.
	left := max(ttft-traced-added, 0)
	for _, i := range outlasting {
		spent[i] = left
	}
	if len(outlasting) > 0 {
		added += left
	}
	for i := len(p.Stages); i < len(spent); i++ {
		if !known(spent[i]) {
			spent[i] = times[i]
		}
	}
	return added
}

// reportedTimes gives each part the entry of its own name, or else the sum of
// its spans' entries, or else the sum of its sub-stages.
func (p *plan) reportedTimes(reported map[string]float64) []float64 {
	own, times := unmeasured(len(p.parts)), unmeasured(len(p.parts))
	for name, duration := range reported {
		folded := p.fold(name)
		if folded == ledger.StageGeneration || !(duration >= 0) {
			continue
		}
		p.noteIfUnclaimed(name)
		stage := p.stageOf(folded)
		for i, part := range p.parts {
			if part.foldedName == folded {
				own[i] = plus(own[i], duration)
			} else if i == stage || i >= len(p.Stages) && part.spans.matches(folded) {
				times[i] = plus(times[i], duration)
			}
		}
	}
	for i := len(p.parts) - 1; i >= 0; i-- {
		if known(own[i]) {
			times[i] = own[i]
		} else if !known(times[i]) {
			for _, sub := range p.parts[i].substages {
				times[i] = plus(times[i], times[sub])
			}
		}
	}
	return times
}

// plus adds two times, of which either may be unmeasured.
func plus(a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	default:
		return a + b
	}
}
