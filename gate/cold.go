package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// coldNote names a cold run that is many times slower than it was, and than the warm runs are.
func (t trial) coldNote() finding.Finding {
	var colds []float64
	for _, round := range t.referenceRounds(false) {
		if round.Cold > 0 {
			colds = append(colds, round.Cold)
		}
	}
	warm := answers(t.Current.Samples)
	if len(colds) == 0 || len(warm) == 0 {
		return nil
	}
	cold := finding.Change{Before: stats.Median(colds), Now: t.Current.Cold}
	if cold.Now < severalfold*max(cold.Before, metric.Wait.Typical(warm), noticedWait) {
		return nil
	}
	return finding.ColdRun(cold)
}
