package summary

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A choice narrows the rows to a tag and some probes. Empty fields take all.
type choice struct {
	tag    string
	probes []string
	// passedOver holds the first few conditions that were not taken.
	passedOver map[condition]bool
}

func (c choice) takes(row *ledger.Row) bool {
	const mostNamed = 10
	taken := (c.tag == "" || row.Tag == c.tag) &&
		(len(c.probes) == 0 || slices.Contains(c.probes, row.Probe) || slices.Contains(c.probes, row.ProbeKey()))
	if !taken && len(c.passedOver) < mostNamed {
		c.passedOver[condition{tag: row.Tag, probe: row.Probe}] = true
	}
	return taken
}

func (c choice) whyNone() error {
	if len(c.passedOver) == 0 {
		return errors.New("the ledger holds no rows; `tokenlag probe` writes some")
	}
	var names []string
	for other := range c.passedOver {
		names = append(names, safe.Code(other.probe)+" at "+safe.Code(other.tag))
	}
	slices.Sort(names)
	return fmt.Errorf("no row has that tag and probe; the rows include %s", strings.Join(names, ", "))
}
