package gate_test

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
)

// listing gives the baseline's rounds and the current one a fingerprint with one listed fact.
func listing(probe gate.Probe, fact, before, now string) gate.Probe {
	for i := range probe.Baseline {
		probe.Baseline[i].Fingerprints = []identity.Fingerprint{{Model: "m-1", Listed: map[string]string{fact: before}}}
	}
	probe.Current.Fingerprints = []identity.Fingerprint{{Model: "m-1", Listed: map[string]string{fact: now}}}
	return probe
}

func TestAFasterSwapIsNoImprovement(t *testing.T) {
	probe := listing(quiet(40).probe(3, allSlower(0.7)), "parameters", "8000000", "4000000")
	got := expect(t, probe, gate.Reroute, "", "Other weights answer as `m-1`: the server lists 4,000,000 parameters, against 8,000,000 in the baseline.")
	if !got.Silent || got.Recordable || len(got.Notes) > 0 {
		t.Errorf("%+v", got)
	}
}

func TestWithAFingerprintAnotherDigestExcusesNoSlowdown(t *testing.T) {
	e := quiet(41)
	digest := func(value string) change { return func(s *gate.Sample) { s.Digest = value } }
	probe := gate.Probe{Baseline: e.rounds(3, digest("aa")), Current: e.round(digest("bb"), waitTimes(3))}
	expect(t, probe, gate.Reroute, "", "not gated")
	expect(t, listing(probe, "digest", "aa", "bb"), gate.Regression, gate.ReasonWait, "lists their digest as `bb`, against `aa`")
}

func TestCheckedSignsTakeThePlaceOfUnverified(t *testing.T) {
	probe := quiet(42).probe(3)
	probe.Current.Model = "m-1"
	if !expect(t, probe, gate.Pass, "").IdentityUnverified {
		t.Error("an echo of the requested model counts as verified")
	}
	got := expect(t, listing(probe, "bytes", "9", "9"), gate.Pass, "", "Checked: the weights that the server lists.")
	if got.IdentityUnverified || !got.Recordable || strings.Contains(strings.Join(finding.Words(got.Notes), ""), "cannot be verified") {
		t.Errorf("%+v", got)
	}
}

func TestArmsAskedForTwoModelsAreNoSwap(t *testing.T) {
	probe := listing(quiet(43).paired(), "bytes", "", "2")
	probe.Against.Fingerprints = []identity.Fingerprint{{Model: "m-1", Listed: map[string]string{"bytes": "1"}}}
	expect(t, probe, gate.Reroute, "", "against 1 in the base arm")
	probe.Against.Model = "other"
	expect(t, probe, gate.Pass, "", "asked for different models")
}

func TestTheSameWeightsUnderANewNameAreNoReroute(t *testing.T) {
	e := quiet(44)
	renamed := func(fact, now string, changes ...change) gate.Probe {
		probe := listing(e.probe(3, servedBy("new"), all(changes...)), fact, "aa", now)
		probe.Current.Fingerprints[0].Model = "new"
		return probe
	}
	expect(t, renamed("digest", "aa"), gate.Pass, "", "`new` answered in place of `m-1`. The fingerprint shows the same weights")
	expect(t, renamed("digest", "aa", waitTimes(3)), gate.Regression, gate.ReasonWait)
	expect(t, renamed("digest", "bb", waitTimes(3)), gate.Reroute, "")
	expect(t, renamed("parameters", "aa", waitTimes(3)), gate.Reroute, "")
}
