package view

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// rejudged is threeProbes, so many milliseconds slower, after a change to each probe.
func rejudged(slower float64, change func(*gate.Probe)) string {
	c := threeProbes(func(p *phases) { p.hop = slower }, false, false)
	c.rejudge(change)
	return beforeTheFold(c)
}

func TestTheCommentOnASwap(t *testing.T) {
	swapped := func(before, now identity.Fingerprint) func(*gate.Probe) {
		before.Model, now.Model = "m-1", "m-1"
		return func(p *gate.Probe) {
			p.Baseline[0].Fingerprints, p.Current.Fingerprints = []identity.Fingerprint{before}, []identity.Fingerprint{now}
		}
	}
	listed := swapped(identity.Fingerprint{Listed: map[string]string{"parameters": "8000"}}, identity.Fingerprint{Listed: map[string]string{"parameters": "4000"}})
	counted := swapped(identity.Fingerprint{Tokens: map[string]int{"code": 30}}, identity.Fingerprint{Tokens: map[string]int{"code": 41}})

	testkit.WantIn(t, rejudged(0, listed), "Silent reroute in `short`, `middle` and `long`: other weights answer as `m-1`.",
		"the server lists 4,000 parameters, against 8,000 in the baseline", "Next step: Find out what is served as `m-1`")
	unlisted := rejudged(0, counted)
	testkit.WantIn(t, unlisted, "`m-1` behaves differently under the same ID.", "counts as 41 tokens, against 30")
	testkit.WantNotIn(t, unlisted, "other weights", "Other weights")
	testkit.WantIn(t, rejudged(200, listed), "Regression in", "in `short`, and other weights answer as `m-1`.", "4,000 parameters", "Next step: Find out")
}

func TestADryRunCountsAFingerprintForEachModelAndArm(t *testing.T) {
	const text = "[endpoint]\nurl = 'http://127.0.0.1:1/v1'\nmodel = 'm'\n[identity]\nfingerprint = true\n" +
		"[[probe]]\nshape = 'long-answer'\n[[probe]]\nshape = 'long-prompt'\n[[probe]]\nshape = 'tool-call'\nmodel = 'n'\n"
	file, err := suite.Parse("suite", []byte(text), nil)
	testkit.Must(t, err)
	for paired, want := range map[bool]int{false: 3*31 + 2*34, true: 2 * (3*31 + 2*34)} {
		if got := NewCost(file, file.Probes, paired).Requests; got != want {
			t.Errorf("paired %v: %d requests, want %d", paired, got, want)
		}
	}
}

func TestAMuchSlowerRerouteSaysSoInItsHeadline(t *testing.T) {
	renamed := func(p *gate.Probe) {
		for i := range p.Current.Samples {
			p.Current.Samples[i].Model = "m-2"
		}
	}
	testkit.WantIn(t, rejudged(200, renamed), "the requested model is unchanged. It is also much slower: ", "rose from 64.0 ms to 264 ms")
	testkit.WantNotIn(t, rejudged(15, renamed), "much slower")
}
