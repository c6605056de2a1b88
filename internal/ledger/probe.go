package ledger

import (
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// Probe returns one of the round's probes as the gate takes it, with its base arm if it has one, and no baseline yet.
func (r Round) Probe(key string) gate.Probe {
	probe := gate.Probe{Name: key, Tag: r.Tag, Key: key, Current: r.Gate(key, ArmHead), Remaining: r.Remaining[turns.Probe(key)]}
	first := r.FirstOf(key)
	if first == nil {
		return probe
	}
	probe.InSuite, probe.Endpoint, probe.MostRuns = first.Probe, first.Endpoint, first.PlannedRuns
	hasBase, hasStarts := false, false
	for row := range r.RowsOf(key) {
		hasBase = hasBase || row.Arm == ArmBase
		hasStarts = hasStarts || row.Load != nil && row.Load.Due > 0
		if row.Edit != "" && probe.Changes == nil {
			probe.Changes = strings.Split(row.Edit, ",")
		}
	}
	if turns.IsLater(key) && !hasBase && slices.Contains(probe.Changes, "turns") {
		probe.Changes = []string{gate.Added} // The old request had just one turn.
	}
	// Two addresses pair every probe, and an edit only its own.
	if hasBase || r.Paired() && !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Edit != "" }) {
		probe.Against = new(r.Gate(key, ArmBase))
	}
	if load := first.Load; load != nil {
		probe.Offer = &gate.Offer{Step: load.Step, Targets: load.LoadTargets, Untimed: !load.Stated() && !hasStarts}
	}
	return probe
}

// AttemptOf returns a copy of a probe's rows in the first or the second attempt.
func (r Round) AttemptOf(key string, second bool) []Row {
	var rows []Row
	for row := range r.RowsOf(key) {
		if row.inFirstAttempt() != second {
			rows = append(rows, *row)
		}
	}
	return rows
}
