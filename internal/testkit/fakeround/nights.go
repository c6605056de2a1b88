package fakeround

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// FirstNight is when the first of any Nights is.
var FirstNight = time.Date(2026, time.November, 1, 3, 23, 0, 0, time.UTC)

// Nights is the script of one round a night. The round of night 17 is "night-17".
type Nights struct {
	// Count is 30 by default.
	Count  int
	Probes []string
	// Drift is the spread of each probe's TTFT and gap from night to night, as a share.
	Drift float64
	Seed  uint64
	// Script, unless nil, alters a probe's round. It finds 200 ms to the first token and gaps of 20 ms.
	Script func(night int, r *Round)
}

// Night returns the rows of one night, counted from 1.
func (n Nights) Night(night int) []ledger.Row {
	if n.Probes == nil {
		n.Probes = []string{"chat"}
	}
	random := rand.New(rand.NewPCG(n.Seed, uint64(night)))
	var rows []ledger.Row
	for _, probe := range n.Probes {
		round := Round{
			Like: ledger.Row{
				Round: fmt.Sprint("night-", night), Time: FirstNight.AddDate(0, 0, night-1), Tag: ledger.DefaultTag,
				Model: "model", ServedModel: "model-a",
			},
			Probes: []string{probe}, TTFT: 200, Gap: 20, Seed: random.Uint64(),
		}
		if n.Script != nil {
			n.Script(night, &round)
		}
		round.TTFT *= math.Exp(n.Drift * random.NormFloat64())
		round.Gap *= math.Exp(n.Drift * random.NormFloat64())
		rows = append(rows, round.Rows()...)
	}
	return rows
}

// Rows returns those of all the nights.
func (n Nights) Rows() []ledger.Row {
	var rows []ledger.Row
	for night := range cmp.Or(n.Count, 30) {
		rows = append(rows, n.Night(night+1)...)
	}
	return rows
}
