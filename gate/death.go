package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
)

// allowForDeath overrules whatever the samples show where a side died. No test is needed, since chance ends no process.
func (t trial) allowForDeath(result ProbeResult) ProbeResult {
	switch t.Current.Ending {
	case BaseDied:
		return result.blockedBy(&obstacle{ReasonIncomplete, finding.Died{Base: true}})
	case HeadDied:
		result = result.blockedBy(&obstacle{ReasonErrors, finding.Died{}})
		result.Verdict = Regression
	}
	return result
}
