package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// UsualCold is the median of the rounds' cold runs, or 0 if they have none.
func UsualCold(rounds []Round) float64 {
	var colds []float64
	for _, round := range rounds {
		if round.Cold > 0 {
			colds = append(colds, round.Cold)
		}
	}
	if len(colds) == 0 {
		return 0
	}
	return stats.Median(colds)
}

// coldNote names a cold run that is many times slower than it was, and than the warm runs are.
func (t trial) coldNote() finding.Finding {
	cold, warm := finding.Change{Before: UsualCold(t.referenceRounds(false)), Now: t.Current.Cold}, answers(t.Current.Samples)
	if cold.Before == 0 || len(warm) == 0 || cold.Now < severalfold*max(cold.Before, metric.Wait.Typical(warm), noticedWait) {
		return nil
	}
	return finding.ColdRun(cold)
}
