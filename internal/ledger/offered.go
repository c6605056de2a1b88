package ledger

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// maxLag is the p95 dispatch lag, in milliseconds, beyond which the generator is called the limit.
// An idle machine stays near 1 ms.
const maxLag = 20.0

// GeneratorLimited reports whether requests left too late, or not at all, for the offered load to be the stated one.
func GeneratorLimited(sortedLags []float64, unsent int) bool {
	return stats.Quantile(sortedLags, 0.95) > maxLag || unsent > 0
}

// keptUp reports whether a sweep's first step, which is short and leaves the server room, was offered in full:
// its requests left before the next ones were due.
func (l *Load) keptUp(sortedLags []float64, unsent int) bool {
	return l.Sweep != "" && unsent == 0 && stats.Quantile(sortedLags, 0.95) <= 1000/l.Rate
}

// Window is the time that a whole step's rates are taken over.
func (l *Load) Window(lastSent, lastEnd float64) float64 {
	if l.Rate == 0 {
		return max(lastEnd, 1)
	}
	return max(lastSent, l.Duration, 1)
}

// An offer is how one attempt at one step of a load test went, over all its probes.
type offer struct {
	gate.Load
	generatorLimited bool
}

type offerKey struct {
	step    int
	confirm bool
	base    bool
}

func offerOf(row *Row) offerKey {
	return offerKey{row.Load.Step, !row.inFirstAttempt(), row.Arm == ArmBase}
}

// offersOf leaves out a second attempt that is not whole or that the generator limited, so that the first one stands.
func offersOf(rows []Row) map[offerKey]offer {
	members := map[offerKey][]*Row{}
	for i := range rows {
		if row := &rows[i]; !row.Cold && !row.Load.isLaterStep() && row.Error != ErrorResent {
			members[offerOf(row)] = append(members[offerOf(row)], row)
		}
	}
	offers := map[offerKey]offer{}
	for key, rows := range members {
		var count ShardCount
		var lastSent, lastEnd float64
		lags, unsent := make([]float64, len(rows)), 0
		for i, row := range rows {
			count.Add(row)
			sent := row.Load.Due + row.Load.Lag
			lags[i], lastSent, lastEnd = row.Load.Lag, max(lastSent, sent), max(lastEnd, sent+row.Total.Value)
			if row.Error == ErrorGenerator {
				unsent++
			}
		}
		slices.Sort(lags)
		load := rows[0].Load
		window := stats.Round(load.Window(lastSent, lastEnd), 3)
		made := offer{gate.Load{Window: window, Concurrency: load.Concurrency}, GeneratorLimited(lags, unsent)}
		if made.generatorLimited && load.keptUp(lags, unsent) {
			made.generatorLimited, made.Late = false, true
		}
		if !key.confirm || count.Shortfall() == "" && !made.generatorLimited {
			offers[key] = made
		}
	}
	return offers
}

// describeLoad tells the gate of the step that a row belongs to, on one arm.
func (r Round) describeLoad(row *Row, arm Arm, first, second *gate.Round) {
	made := r.offers[offerKey{row.Load.Step, false, arm == ArmBase}]
	first.Load, second.Load = made.Load, r.offers[offerKey{row.Load.Step, true, arm == ArmBase}].Load
	if r.GeneratorLimited() && r.Ending != HeadDied && r.Ending != BaseDied {
		first.Ending = gate.GeneratorLimited
	}
}

// GeneratorLimited reports whether the round is a load test that its own machine could not keep up with.
func (r Round) GeneratorLimited() bool {
	for _, made := range r.offers {
		if made.generatorLimited {
			return true
		}
	}
	return false
}

// confirmedUnderLoad holds for all the probes or none, since they were offered together.
func (r Round) confirmedUnderLoad() bool {
	for key := range r.offers {
		if key.confirm && !key.base {
			return true
		}
	}
	return false
}

// UnderLoad reports whether the round is a load test.
func (r Round) UnderLoad() bool { return len(r.Rows) > 0 && r.Rows[0].Load != nil }

// IsSweep reports whether the round is a search for the capacity.
func (r Round) IsSweep() bool { return r.UnderLoad() && r.Rows[len(r.Rows)-1].Load.Sweep != "" }
