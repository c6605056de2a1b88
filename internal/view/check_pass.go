package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// ruledOutClause says what holds for all the probes, of the first token and of the pace. It is empty where nothing was tested.
func ruledOutClause(probes []gate.ProbeResult) string {
	var parts []string
	for _, key := range []metric.Key{metric.TTFT, metric.Gap} {
		weakest := 0.0
		for _, probe := range probes {
			weakest = max(weakest, probe.RuledOut[key])
		}
		if weakest > 0 {
			// Rounded up, so that no more is claimed than was shown.
			percent := int(max(1, math.Ceil(100*(weakest-1))))
			parts = append(parts, fmt.Sprintf("%s%% in %s", words.Count(percent), metric.Of(key).Subject))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "; this check rules out a rise of more than " + strings.Join(parts, ", and of more than ")
}

// ruleOutAdvice says what makes a check sharper.
func (p judged) ruleOutAdvice() string {
	if p.Input.Against != nil {
		return "Raise `runs`, since four times the pairs halve the interval, or raise `rule_out`."
	}
	return "A baseline leaves the noise between rounds in the interval, and more runs do not remove it. " +
		"Check side by side, record more rounds, or raise `rule_out`."
}
