package main

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// mergeLoad prints the last load test in the ledgers, from the rows of all its shards.
func (a *app) mergeLoad(flags *loadFlags) error {
	for _, name := range slices.Concat(offeringFlags, []string{"sweep", "shard", "start-at", "dry-run", "out", "probe"}) {
		if flags.given(name) {
			return fmt.Errorf("--ledger reads a finished test and sends nothing, so it cannot take --%s; to append rows to a file, use --out", name)
		}
	}
	section, err := flags.over(suite.Suite{})
	if err != nil {
		return err
	}
	var collector loadtest.Collector
	err = ledger.ScanAll(flags.ledgers, a.meter.Warn, func(row ledger.Row) error {
		wanted := (flags.round == "" || row.Round == flags.round) && (flags.choices.Tag == "" || row.Tag == flags.choices.Tag)
		if row.Load != nil && wanted {
			row.Load = flags.rejudged(*row.Load, section)
			collector.Add(&row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	results := collector.Results()
	if len(results) == 0 {
		return fmt.Errorf("found no such load test in %s; `tokenlag load --rate R --out FILE` writes one", safe.CodeList(flags.ledgers))
	}
	if len(results) > 1 {
		a.meter.Warn(fmt.Sprintf("this is the last of %d load tests; choose another with --round or --tag, or see all with `tokenlag report`", len(results)))
	}
	result := results[len(results)-1]
	if result.Incomplete != "" || result.Answered() == 0 {
		a.code = exit.Inconclusive
	}
	return a.printLoad(flags.shown, result)
}

// rejudged puts the targets that flags give in place of a row's own.
func (f *loadFlags) rejudged(offered ledger.Load, section suite.Load) *ledger.Load {
	chosen := loadtest.Targets(section)
	if f.given("ttft-target") {
		offered.TTFT = chosen.TTFT
	}
	if f.given("gap-target") {
		offered.Gap = chosen.Gap
	}
	if f.given("percentile") {
		offered.Percentile = chosen.Percentile
	}
	if f.given("headroom") {
		offered.Headroom = chosen.Headroom
	}
	return &offered
}
