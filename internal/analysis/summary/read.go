package summary

import (
	"context"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// Read sums up ledgers in one pass. It shows each chosen row to also, which must not keep it.
func Read(ctx context.Context, paths []string, options Options, warn func(string), also func(*ledger.Row)) (Summary, error) {
	groups, err := NewCollector(options)
	if err != nil {
		return Summary{}, err
	}
	// One row serves for all, which saves an allocation for each.
	row := new(ledger.Row)
	err = ledger.ScanAll(paths, warn, func(next ledger.Row) error {
		if *row = next; groups.Add(row) {
			also(row)
		}
		return ctx.Err()
	})
	if err != nil {
		return Summary{}, err
	}
	return groups.Summary()
}
