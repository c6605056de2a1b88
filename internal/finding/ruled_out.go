package finding

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// NotRuledOut is a metric that may have risen by the ratio Bound, where a pass has to rule out the ratio Wanted.
type NotRuledOut struct {
	Metric        metric.Key
	Wanted, Bound float64
}

func (f NotRuledOut) String() string {
	return fmt.Sprintf("No slowdown was shown, but %s may have risen by up to %s, and `rule_out` asks a pass to rule out %s.",
		metric.Of(f.Metric).Subject, words.Percent(f.Bound-1), words.Percent(f.Wanted-1))
}
