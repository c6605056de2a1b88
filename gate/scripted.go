package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
)

// scriptedAgainstReal finds a round behind the scripted model whose baseline had no model of ours behind it.
// The script is quicker than most real models, and would hide any slowdown.
func (t trial) scriptedAgainstReal() *obstacle {
	scripted := slices.ContainsFunc(t.Current.Samples, func(s Sample) bool { return s.App.Scripted && s.App.Calls != nil })
	witnessed := slices.ContainsFunc(slices.Concat(t.reference(false)...), func(s Sample) bool { return s.App.Calls != nil })
	if t.paired() || len(t.rounds) == 0 || !scripted || witnessed {
		return nil
	}
	return &obstacle{ReasonRequestChanged, finding.NowScripted{}}
}
