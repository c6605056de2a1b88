package loadtest

import (
	"fmt"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Source names finished tests by the ledgers of all their shards.
type Source struct {
	Ledgers []string
	// Round and Tag, where given, pick rows.
	Round, Tag string
	// Retarget may change what a row is judged by.
	Retarget func(*gate.LoadTargets)
}

// Last works out the result of the source's latest test.
func (s Source) Last(warn func(string)) (Result, error) {
	var collector Collector
	err := ingest.ScanAll(s.Ledgers, warn, func(row ledger.Row) error {
		if row.Load != nil && (s.Round == "" || row.Round == s.Round) && (s.Tag == "" || row.Tag == s.Tag) {
			row.Load = new(*row.Load)
			s.Retarget(&row.Load.LoadTargets)
			collector.Add(&row)
		}
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	results := collector.Results()
	if len(results) == 0 {
		return Result{}, fmt.Errorf("found no such load test in %s; `tokenlag load --rate R --out FILE` writes one", safe.CodeList(s.Ledgers))
	}
	if len(results) > 1 {
		warn(fmt.Sprintf("this is the last of %d load tests; "+
			"choose another with --round or --tag, or see all with `tokenlag report`", len(results)))
	}
	return results[len(results)-1], nil
}
