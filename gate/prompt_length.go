package gate

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// lengthEffect sets the wait that the check's shortest prompt lost beside that of its longest.
func (r Report) lengthEffect(lead ProbeResult) finding.LengthEffect {
	// Under load, short prompts wait behind the reading of long ones.
	if lead.Reason != ReasonWait || !lead.waitsLonger() || lead.Input.Current.UnderLoad() {
		return finding.LengthEffect{}
	}
	peers := slices.DeleteFunc(slices.Clone(r.Probes), func(p ProbeResult) bool {
		sameModel := p.Input.Endpoint == lead.Input.Endpoint && slices.Equal(p.Models, lead.Models)
		return !sameModel || !p.Gated || p.loss().Tokens == 0 || p.Reason == ReasonLonger || p.Reason == ReasonCache || p.Edit != Unedited
	})
	if len(peers) < 2 {
		return finding.LengthEffect{}
	}
	byLength := func(a, b ProbeResult) int {
		return cmp.Or(cmp.Compare(a.loss().Tokens, b.loss().Tokens), cmp.Compare(a.loss().Lost, b.loss().Lost))
	}
	short, long := slices.MinFunc(peers, byLength), slices.MaxFunc(peers, byLength)
	effect := finding.LengthEffect{Short: short.loss(), Long: long.loss()}
	if effect.Long.Tokens >= severalfold*effect.Short.Tokens {
		effect.Fixed = short.waitsLonger() && effect.Long.Lost < doubled*effect.Short.Lost
		effect.Grows = !effect.Fixed && long.waitsLonger() && effect.Long.Lost >= doubled*effect.Short.Lost
	}
	return effect
}

func (r ProbeResult) waitsLonger() bool { return r.Metrics[metric.TTFT].Status == Regressed }

func (r ProbeResult) loss() finding.PromptLoss {
	wait := r.Metrics[metric.TTFT]
	return finding.PromptLoss{Tokens: int(metric.InputTokens.Typical(r.Counted.Samples)), Lost: max(wait.Current-wait.Baseline, 0)}
}
