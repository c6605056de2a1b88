package ledger

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/safe"
)

// progress is how far one probe got, in one arm and attempt.
type progress struct {
	key                        seriesKey
	plannedRuns, plannedProbes int
	warmRuns                   map[int]bool
}

// shortfall says how the rows fall short of what they set out to send, if they do.
func shortfall(rows []Row) string {
	var all []*progress
	bySeries := map[seriesKey]*progress{}
	probesBegun := map[seriesKey]int{}
	for i := range rows {
		row := &rows[i]
		if row.Error == ErrorCanceled {
			return "a request was canceled"
		}
		key := seriesOf(row)
		series := bySeries[key]
		if series == nil {
			series = &progress{key: key, warmRuns: map[int]bool{}}
			bySeries[key], all = series, append(all, series)
			probesBegun[key.withoutProbe()]++
		}
		series.plannedRuns = max(series.plannedRuns, row.PlannedRuns)
		series.plannedProbes = max(series.plannedProbes, row.PlannedProbes)
		if row.Run > 0 {
			series.warmRuns[row.Run] = true
		}
	}
	for _, series := range all {
		if sent := len(series.warmRuns); sent < series.plannedRuns {
			return fmt.Sprintf("probe %s has %d of %d runs%s", safe.Code(series.key.probe), sent, series.plannedRuns, series.key.place())
		}
		if begun := probesBegun[series.key.withoutProbe()]; begun < series.plannedProbes {
			return fmt.Sprintf("it has %d of %d probes%s", begun, series.plannedProbes, series.key.place())
		}
	}
	return ""
}

func (k seriesKey) withoutProbe() seriesKey {
	k.probe = ""
	return k
}

func (k seriesKey) place() string {
	place := ""
	if k.arm != "" {
		place = " on the " + string(k.arm) + " arm"
	}
	if k.confirm {
		place += " in the confirmation"
	}
	return place
}
