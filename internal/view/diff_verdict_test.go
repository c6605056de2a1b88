package view

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/diff"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// diffAfter compares a round of two probes with the same round after a change to each row.
func diffAfter(t *testing.T, change func(*ledger.Row)) Diff {
	t.Helper()
	side := func(name string, change func(*ledger.Row)) diff.Side {
		rows := make([]ledger.Row, 60)
		for i := range rows {
			rows[i] = ledger.Row{
				Round: name, Tag: ledger.DefaultTag, Probe: []string{"p", "q"}[i/30], Run: i%30 + 1, OK: true, Model: "m",
				TTFT: ledger.Some(200 + float64(i%7)), Gen: ledger.Some(600.0),
				Stages: map[string]float64{ledger.StagePrefill: 100},
			}
		}
		weights := identity.Fingerprint{Model: "m", Listed: map[string]string{identity.FactParameters: "7"}}
		rows[59].Fingerprints = []ledger.Fingerprint{{Probes: []string{"p", "q"}, Fingerprint: weights}}
		for i := range rows {
			change(&rows[i])
			rows[i].Derive()
		}
		return diff.Side{Name: name, Rows: rows}
	}
	result, err := diff.Compare(side("a", func(*ledger.Row) {}), side("b", change), gate.DefaultOptions())
	testkit.Must(t, err)
	return NewDiff(result)
}

func TestADiffReadsNoMilderThanItsVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*ledger.Row)
		verdict gate.Verdict
		want    diff.Movement
	}{
		"unchanged": {func(*ledger.Row) {}, gate.Pass, diff.Held},
		"half fail": {func(r *ledger.Row) { r.OK = r.Run%2 == 0 }, gate.Regression, worse},
		"buffered":  {func(r *ledger.Row) { r.TTFT, r.Gen = ledger.Some(800.0), ledger.Some(1.0) }, gate.Regression, worse},
		"other weights": {func(r *ledger.Row) {
			for _, taken := range r.Fingerprints {
				taken.Listed[identity.FactParameters] = "3"
			}
		}, gate.Reroute, rerouted},
	} {
		for _, probe := range diffAfter(t, c.change).Probes {
			if probe.Verdict != c.verdict || overall(probe) != c.want {
				t.Errorf("%s, %s: the verdict is %s and reads as %s", name, probe.Name, probe.Verdict, overall(probe))
			}
		}
	}
}

func TestADiffOfOneTagNamesThePathWhereTheGateDoes(t *testing.T) {
	probe := diffAfter(t, func(r *ledger.Row) { r.TTFT = ledger.Some(900.0) }).Probes[0]
	if probe.Where != gate.OnPath || strings.Contains(probe.Summary, "prefill") {
		t.Errorf("the side is %q, and the summary says: %s", probe.Where, probe.Summary)
	}
}
