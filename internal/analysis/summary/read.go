package summary

import (
	"context"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// Rows returns the rows of the ledgers that the options choose.
func Rows(paths []string, options Options, warn func(string)) ([]ledger.Row, error) {
	rows, err := ingest.Read(paths, warn)
	if err != nil {
		return nil, err
	}
	chosen := choice{tag: options.Tag, probes: options.Probes, passedOver: map[condition]bool{}}
	if rows = slices.DeleteFunc(rows, func(row ledger.Row) bool { return !chosen.takes(&row) }); len(rows) == 0 {
		return nil, chosen.whyNone()
	}
	return rows, nil
}

// Read sums up ledgers in one pass. It shows each chosen row to also, which must not keep it.
func Read(ctx context.Context, paths []string, options Options, warn func(string), also func(*ledger.Row)) (Summary, error) {
	groups, err := NewCollector(options)
	if err != nil {
		return Summary{}, err
	}
	// One row serves for all, which saves an allocation for each.
	row := new(ledger.Row)
	err = ingest.ScanAll(paths, warn, func(next ledger.Row) error {
		*row = next
		if groups.Add(row) {
			also(row)
		}
		return ctx.Err()
	})
	if err != nil {
		return Summary{}, err
	}
	return groups.Summary()
}
