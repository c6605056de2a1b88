package ingest

import (
	"cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// maxHeld bounds the rows that wait for later ones to tell where they belong.
const maxHeld = 2000

// neighbours gives a bare failed row the round, tag, probe and model of the rows
// around it: the row before if it carries on that row's run numbers, else the row after.
type neighbours struct {
	next func(*ledger.Row) error
	// previous is the last row passed on, before it was given any default.
	previous    ledger.Row
	hasPrevious bool
	// held are failed rows that start a sequence of runs.
	held []ledger.Row
}

func (n *neighbours) add(row *ledger.Row) error {
	if row.OK || row.Round != "" && row.Tag != "" && row.Probe != "" {
		if err := n.flush(row); err != nil {
			return err
		}
		return n.pass(row)
	}
	if len(n.held) == 0 && n.hasPrevious && follows(&n.previous, row) {
		inherit(row, &n.previous)
		return n.pass(row)
	}
	if len(n.held) >= maxHeld {
		if err := n.flush(nil); err != nil {
			return err
		}
	}
	n.held = append(n.held, *row)
	return nil
}

func (n *neighbours) isEmpty() bool { return !n.hasPrevious && len(n.held) == 0 }

// flush passes on the held rows, now that the row after them is known or there is none.
func (n *neighbours) flush(after *ledger.Row) error {
	joined := len(n.held)
	for successor := after; successor != nil && joined > 0 && follows(&n.held[joined-1], successor); joined-- {
		inherit(&n.held[joined-1], successor)
		successor = &n.held[joined-1]
	}
	for i := range n.held {
		if i < joined {
			n.adoptStray(&n.held[i], after)
		}
		if err := n.pass(&n.held[i]); err != nil {
			return err
		}
	}
	n.held = n.held[:0]
	return nil
}

// adoptStray places a row that leads up to no good row: its whole round failed, or it was written late.
func (n *neighbours) adoptStray(row, after *ledger.Row) {
	switch {
	case n.hasPrevious && agree(row, &n.previous):
		startsRound := row.Run == 0 && row.Round == ""
		inherit(row, &n.previous)
		if startsRound {
			row.Round = ""
		}
	case after != nil && agree(row, after):
		round := row.Round
		inherit(row, after)
		row.Round = round
	}
}

func (n *neighbours) pass(row *ledger.Row) error {
	n.previous, n.hasPrevious = *row, true
	return n.next(row)
}

// follows reports whether b can be the request after a in one round. A refused run may be sent again.
func follows(a, b *ledger.Row) bool {
	return agree(a, b) && (b.Run > a.Run || b.Run == a.Run && a.TurnedAway())
}

// agree reports whether two rows give no different names.
func agree(a, b *ledger.Row) bool {
	same := func(x, y string) bool { return x == "" || y == "" || x == y }
	return same(a.Round, b.Round) && same(a.Tag, b.Tag) && same(a.Probe, b.Probe) && same(a.PromptSHA, b.PromptSHA)
}

func inherit(row, from *ledger.Row) {
	row.Round = cmp.Or(row.Round, from.Round)
	row.Tag = cmp.Or(row.Tag, from.Tag)
	row.Probe = cmp.Or(row.Probe, from.Probe)
	row.Model = cmp.Or(row.Model, from.Model)
	row.PromptSHA = cmp.Or(row.PromptSHA, from.PromptSHA)
	row.MaxTokens = cmp.Or(row.MaxTokens, from.MaxTokens)
	row.Arm = cmp.Or(row.Arm, from.Arm)
	row.Attempt = cmp.Or(row.Attempt, from.Attempt)
	if row.Labels == nil {
		row.Labels = from.Labels
	}
}

// A probeNamer gives rows their default tag and probe. A tag's first prompt is
// DefaultProbe whatever its hash, so that a changed prompt is found out against
// the baseline. Further prompts get names of their own, so that they are not pooled.
type probeNamer struct {
	firstPrompts map[string]string
	warn         func(string)
	warned       bool
}

func (p *probeNamer) name(row *ledger.Row) {
	row.Tag = cmp.Or(row.Tag, ledger.DefaultTag)
	if row.Probe != "" {
		return
	}
	row.Probe = ledger.DefaultProbe
	if row.PromptSHA == "" {
		return
	}
	first, known := p.firstPrompts[row.Tag]
	if !known {
		p.firstPrompts[row.Tag] = row.PromptSHA
	} else if first != row.PromptSHA {
		row.Probe += "-" + row.PromptSHA
		if !p.warned {
			p.warned = true
			p.warn(`rows without a "probe" hold more than one prompt_sha, ` +
				"so each further prompt counts as a probe of its own, such as " + safe.Code(row.Probe))
		}
	}
}

func hasDefaultProbe(r *ledger.Row) bool {
	return r.Probe == ledger.DefaultProbe || r.Probe == ledger.DefaultProbe+"-"+r.PromptSHA
}
