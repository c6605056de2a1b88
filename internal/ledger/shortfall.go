package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// progress is how far one probe got, in one arm and attempt.
type progress struct {
	key                        Series
	plannedRuns, plannedProbes int
	warmRuns                   map[int]bool
}

func (p *progress) short() bool { return len(p.warmRuns) < p.plannedRuns }

// progressOf follows the rows that keep picks, in the order in which their series first appear.
func progressOf(rows []Row, keep func(Series) bool) []*progress {
	var all []*progress
	bySeries := map[Series]*progress{}
	// lastRuns holds where a check had enough of a probe, for both its arms.
	lastRuns := map[Series]int{}
	for i := range rows {
		row := &rows[i]
		key := SeriesOf(row)
		if !keep(key) {
			continue
		}
		series := bySeries[key]
		if series == nil {
			series = &progress{key: key, warmRuns: map[int]bool{}}
			bySeries[key], all = series, append(all, series)
		}
		series.plannedRuns = max(series.plannedRuns, row.PlannedRuns)
		series.plannedProbes = max(series.plannedProbes, row.PlannedProbes)
		if row.Run > 0 && row.TakenUp() && row.Stopped != StoppedDeadline {
			series.warmRuns[row.Run] = true
		}
		if row.endsItsProbe() {
			lastRuns[eitherArm(key)] = row.Run
		}
	}
	for _, series := range all {
		series.plannedRuns = cmp.Or(lastRuns[eitherArm(series.key)], series.plannedRuns)
	}
	return all
}

func eitherArm(key Series) Series {
	key.arm = ""
	return key
}

// An Ending is how the first attempt of a round ended.
type Ending int

// The values of Ending.
const (
	Whole Ending = iota
	// CutShort lacks some runs or probes, as when an endpoint stopped answering.
	CutShort
	// Canceled was interrupted, and none of it is judged.
	Canceled
	// AtDeadline ran into a check's deadline, and is judged on what it has.
	AtDeadline
	// HeadDied and BaseDied met the end of an app that tokenlag had started, in either attempt.
	HeadDied
	BaseDied
)

var gateEndings = map[Ending]gate.Ending{
	Whole: gate.Whole, CutShort: gate.CutShort, Canceled: gate.CutShort, AtDeadline: gate.OutOfTime,
	HeadDied: gate.HeadDied, BaseDied: gate.BaseDied,
}

func endingOf(rows []Row) (ending Ending, clause string) {
	died := slices.IndexFunc(rows, func(row Row) bool { return row.Stopped == StoppedDied })
	switch {
	case died >= 0 && rows[died].Arm == ArmBase:
		return BaseDied, "the base died"
	case died >= 0:
		return HeadDied, "the app died"
	case rows[0].Load != nil:
		clause = LoadShortfall(rows)
	case slices.ContainsFunc(rows, func(row Row) bool { return row.endsFirstAttemptAtDeadline() }):
		return AtDeadline, "the check's deadline ended it"
	case slices.ContainsFunc(rows, func(row Row) bool { return row.Error == ErrorCanceled && row.inFirstAttempt() }):
		return Canceled, "a request was canceled"
	default:
		clause = shortfall(rows)
	}
	if clause == "" {
		return Whole, ""
	}
	return CutShort, clause
}

// shortfall says how the first attempt falls short of what it set out to send, if it does.
func shortfall(rows []Row) string {
	all := progressOf(rows, func(key Series) bool { return !key.confirm })
	probesBegun := map[Arm]int{}
	for _, series := range all {
		probesBegun[series.key.arm]++
	}
	if slices.ContainsFunc(rows, func(row Row) bool { return row.Edit != "" }) {
		// Such a round pairs only some of its probes.
		alone := probesBegun[""]
		head, base := alone+probesBegun[ArmHead], alone+probesBegun[ArmBase]
		probesBegun = map[Arm]int{"": head, ArmHead: head, ArmBase: base}
	}
	for _, series := range all {
		place := ""
		if series.key.arm != "" {
			place = " on the " + string(series.key.arm) + " arm"
		}
		if series.short() {
			return fmt.Sprintf("probe %s has %d of %d runs%s", safe.Code(series.key.probe), len(series.warmRuns), series.plannedRuns, place)
		}
		if begun := probesBegun[series.key.arm]; begun < series.plannedProbes {
			return fmt.Sprintf("it has %d of %d probes%s", begun, series.plannedProbes, place)
		}
	}
	return ""
}

// Finished reports whether a probe sent all its runs, even if a later probe stopped the round.
// In a round that was interrupted, and in an incomplete load test, none did.
func (r Round) Finished(probe string) bool {
	return r.Ending == Whole || r.Ending != Canceled && r.Rows[0].Load == nil && r.finishedAttempt(probe, false)
}

// Confirmed is false for a probe whose second attempt was cut short.
func (r Round) Confirmed(probe string) bool {
	if r.offers != nil {
		return r.confirmedUnderLoad()
	}
	return r.Remaining != nil || r.finishedAttempt(probe, true)
}

func (r Round) finishedAttempt(probe string, confirm bool) bool {
	// A conversation's run may end at its first turn, so both its series tell how far it got.
	byProbe, first := r.indexed().byProbe, turns.Probe(probe)
	members := slices.Sorted(slices.Values(slices.Concat(byProbe[first], byProbe[turns.Later(first)])))
	arms := progressOf(pick(r.Rows, members), func(key Series) bool { return key.confirm == confirm })
	return !slices.ContainsFunc(arms, (*progress).short)
}
