package budget

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Source names recorded requests: the rows of Ledgers or, without any, the Traces themselves.
type Source struct {
	Ledgers, Traces []string
	// Tag, Round and Probes, where given, pick rows.
	Tag, Round string
	Probes     []string
}

// Read gathers the source's requests.
func (s Source) Read(budget suite.Budget, warn func(string)) (*Requests, error) {
	var traces *trace.Set
	if len(s.Traces) > 0 {
		traces = trace.NewSet(usedAttributes(budget))
		if err := traces.ReadFiles(s.Traces, warn); err != nil {
			return nil, err
		}
	}
	requests := NewRequests(budget, traces)
	if len(s.Ledgers) == 0 {
		requests.addTraces()
		return requests, nil
	}
	return requests, s.readRows(requests, warn)
}

func (s Source) readRows(requests *Requests, warn func(string)) error {
	picked := false
	tags, probes := map[string]bool{}, map[string]bool{}
	err := ingest.ScanAll(s.Ledgers, warn, func(row ledger.Row) error {
		tags[row.Tag], probes[row.Probe] = true, true
		if (s.Tag == "" || row.Tag == s.Tag) && (s.Round == "" || row.Round == s.Round) &&
			(len(s.Probes) == 0 || slices.Contains(s.Probes, row.Probe)) {
			picked = true
			requests.AddRow(row)
		}
		return nil
	})
	if err != nil || picked || len(tags) == 0 {
		return err
	}
	return fmt.Errorf("%w: no row of %s has the chosen tag, round and probe; its tags are %s, and its probes %s", ErrNoRequests,
		strings.Join(s.Ledgers, ", "), safe.CodeList(slices.Sorted(maps.Keys(tags))), safe.CodeList(slices.Sorted(maps.Keys(probes))))
}
