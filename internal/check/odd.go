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
	// StillFails tells that a check fails it against the baseline that now holds it, too.
	StillFails bool
}

// judgeAdded judges each round that was just added against those before it.
func (p *RecordedProbe) judgeAdded(policy gate.Policy) {
	judge := func(round gate.Round, baseline []gate.Round) gate.ProbeResult {
		return gate.Compare([]gate.Probe{{InSuite: p.inSuite, Current: round, Baseline: baseline}}, policy).Probes[0]
	}
	for i := max(len(p.Rounds)-p.Added, 1); i < len(p.Rounds); i++ {
		round := p.Rounds[i]
		result := judge(round, p.Rounds[:i])
		for _, oddity := range result.Oddities {
			p.Odd = append(p.Odd, OddRound{round.ID, oddity})
		}
		if result.Verdict == gate.Regression {
			p.Slower = append(p.Slower, SlowerRound{round.ID, result.Cause, judge(round, p.Rounds).Verdict == gate.Regression})
		}
	}
}
