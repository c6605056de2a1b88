// Package fakeround makes rows with seeded timings, so that a test can expect a verdict's exact words.
package fakeround

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"net/http"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// A Round is the script of a cold run and the warm runs of each probe. Timings have 5% of noise.
type Round struct {
	// Like holds what all rows share, such as Round, Tag, Time and ServedModel.
	Like ledger.Row
	// Probes are "chat" alone by default.
	Probes []string
	// Runs counts the warm runs, 30 by default.
	Runs int
	// TTFT and Gap are medians in milliseconds, 200 and 20 by default.
	TTFT, Gap float64
	Seed      uint64
}

const chunks = 10

// Rows returns the round's rows, all of them answered.
func (r Round) Rows() []ledger.Row {
	random := rand.New(rand.NewPCG(r.Seed, 0))
	noisy := func(ms float64) float64 { return ms * math.Exp(0.05*random.NormFloat64()) }
	if r.Probes == nil {
		r.Probes = []string{"chat"}
	}
	var rows []ledger.Row
	for _, probe := range r.Probes {
		for run := range cmp.Or(r.Runs, 30) + 1 {
			row := r.Like
			row.V, row.OK, row.Status, row.Probe, row.Run, row.Cold = ledger.Version, true, http.StatusOK, probe, run, run == 0
			first, gap := noisy(cmp.Or(r.TTFT, 200)), noisy(cmp.Or(r.Gap, 20))
			for chunk := range chunks {
				row.Chunks = append(row.Chunks, first+float64(chunk)*gap)
			}
			row.Total = ledger.Some(first + chunks*gap)
			row.Derive()
			rows = append(rows, row)
		}
	}
	return rows
}

// Append adds rows to the ledger at path, which need not exist.
func Append(path string, rows []ledger.Row) error {
	out, err := ledger.OpenWriter(path)
	if err != nil {
		return err
	}
	for _, row := range rows {
		err = errors.Join(err, out.Append(row))
	}
	return errors.Join(err, out.Close())
}
