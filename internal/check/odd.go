package check

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
)

// An OddRound is no slower than the rounds before it, and too unlike them to join them unseen.
type OddRound struct {
	ID string
	finding.Oddity
}

// A SlowerRound is one that a check would have failed against the rounds before it.
type SlowerRound struct {
	ID    string
	Cause finding.Sentence
	// Capacity takes the place of the Cause where only the capacity of a sweep fell.
	Capacity *gate.LimitResult
	// StillFails tells that a check fails it against the baseline that now holds it, too.
	StillFails bool
}

// judgeAdded judges each round that was just added against those before it.
func (p *RecordedProbe) judgeAdded(policy gate.Policy) {
	judge := func(round gate.Round, baseline []gate.Round) gate.Report {
		probe := gate.Probe{InSuite: p.inSuite, Current: round, Baseline: baseline}
		if round.IsSweep() {
			probe.Offer = new(gate.Offer)
		}
		return gate.Compare([]gate.Probe{probe}, policy)
	}
	for i := max(len(p.Rounds)-p.Added, 1); i < len(p.Rounds); i++ {
		round := p.Rounds[i]
		report := judge(round, p.Rounds[:i])
		result := report.Probes[0]
		for _, oddity := range result.Oddities {
			p.Odd = append(p.Odd, OddRound{round.ID, oddity})
		}
		if report.Verdict != gate.Regression {
			continue
		}
		slower := SlowerRound{ID: round.ID, Cause: result.Cause, StillFails: judge(round, p.Rounds).Verdict == gate.Regression}
		if missed := report.LimitsWith(gate.LimitMissed); len(missed) > 0 && result.Verdict != gate.Regression {
			slower.Capacity = &missed[0]
		}
		p.Slower = append(p.Slower, slower)
	}
}
