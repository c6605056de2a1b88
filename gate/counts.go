package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Count is one of the things that a request is made of, as the median of each side's answers.
type Count struct {
	Baseline float64 `json:"baseline"`
	Current  float64 `json:"current"`
}

// typical returns a figure's median among the answers of each side, as measured. It is unknown unless both have some.
func (c comparison) typical(f metric.Figure) (change finding.Change, known bool) {
	before, now := f.Of(answers(c.rawReference...)), f.Of(answers(c.rawCurrent))
	if len(before) == 0 || len(now) == 0 {
		return finding.Change{}, false
	}
	return finding.Change{Before: stats.Median(before), Now: stats.Median(now)}, true
}

// typicalCounts returns those of the counts that both sides have.
func (c comparison) typicalCounts() map[metric.Key]Count {
	found := map[metric.Key]Count{}
	for _, m := range metric.Counts {
		if change, known := c.typical(m.Figure); known {
			found[m.Key] = Count{tidy(change.Before), tidy(change.Now)}
		}
	}
	return found
}
