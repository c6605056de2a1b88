package ledger

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/identity"
)

func TestFingerprintsReadBackForTheirProbesAndArm(t *testing.T) {
	head := identity.Fingerprint{
		Model: "m", Listed: map[string]string{"bytes": "9"}, Template: 8, Tokens: map[string]int{"code": 30}, Remote: true,
		Logprobs: identity.Logprobs{Top: map[string]identity.Top{"x": {"0a1b2c": 0, "3d4e5f": -1.25}}, Spread: 0.5, Coarse: true},
	}
	row := Row{V: Version, Round: "r", Probe: "b", Run: 1, OK: true, TTFT: Some(1.0), Fingerprints: []Fingerprint{
		{Probes: []string{"a", "b"}, Arm: ArmBase, Fingerprint: identity.Fingerprint{Model: "base"}},
		{Probes: []string{"a", "b"}, Arm: ArmHead, Fingerprint: head},
		{Probes: []string{"c"}, Fingerprint: identity.Fingerprint{Model: "other"}},
	}}
	text := jsonLines(t, row)
	if diff := cmp.Diff([]identity.Fingerprint{head}, Rounds(mustScan(t, text))[0].Gate("a", ArmHead).Fingerprints); diff != "" {
		t.Error(diff)
	}
	if _, _, err := scanText(strings.Replace(text, "-1.25", "-1e300", 1)); err == nil || !strings.Contains(err.Error(), "delete the row's fingerprints") {
		t.Errorf("a logprob out of range gives %v", err)
	}
}
