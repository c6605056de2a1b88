package history

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

// fingerprinted gives each night a fingerprint, which from one night to another is that of other weights.
func fingerprinted(nights fakeround.Nights, first, last int) []ledger.Row {
	var rows []ledger.Row
	for night := 1; night <= 30; night++ {
		taken := identity.Fingerprint{Model: "model-a", Tokens: map[string]int{"digits": 20}}
		if first <= night && night <= last {
			taken.Tokens["digits"] = 31
		}
		rows = append(rows, nights.Night(night)...)
		rows[len(rows)-1].Fingerprints = []ledger.Fingerprint{{Probes: []string{"chat"}, Fingerprint: taken}}
	}
	return rows
}

func TestASwapUnderOneIDIsAChangeOfModel(t *testing.T) {
	otherDigest := func(night int, r *fakeround.Round) { r.Like.ModelDigest = fmt.Sprint("sha256:", night/20) }
	for name, c := range map[string]struct {
		first, last int
		script      func(int, *fakeround.Round)
		want        string
	}{
		"none":                 {},
		"for good":             {17, 30, nil, "model night-17 model-a"},
		"and back":             {11, 15, nil, "model night-11 model-a; model night-16 model-a"},
		"for two nights":       {11, 12, nil, "(model night-11 for 2)"},
		"last night":           {30, 30, nil, "(model night-30 for 1, ongoing)"},
		"slower too":           {17, 30, between(17, 30, slower(1.5)), "model night-17 model-a; ttft night-17 with model"},
		"told by a new digest": {20, 30, otherDigest, "model night-20 model-a@1"},
	} {
		log := logOf(fingerprinted(fakeround.Nights{Script: c.script}, c.first, c.last))
		var file strings.Builder
		for _, round := range log.Rounds() {
			line, err := round.Line()
			testkit.Must(t, err)
			file.WriteString(line)
		}
		var branch Log
		testkit.Must(t, branch.AddKept("rounds.jsonl", []byte(file.String())))
		if read, kept := story(log.Analyse(defaults).Series[0]), story(branch.Analyse(defaults).Series[0]); read != c.want || kept != c.want {
			t.Errorf("%s: found %q in the rows and %q on the branch, want %q", name, read, kept, c.want)
		}
	}
}

func TestACheckTracesItsSwapToTheNightItBegan(t *testing.T) {
	rounds := ledger.Rounds(fingerprinted(fakeround.Nights{}, 17, 30))
	probe := gate.Probe{Name: "chat", Current: rounds[29].Gate("chat", ledger.ArmHead)}
	probe.Baseline = []gate.Round{rounds[0].Gate("chat", ledger.ArmHead)}
	result := gate.Compare([]gate.Probe{probe}, defaults).Probes[0]
	past := Past{Options: defaults}
	past.AddRounds(rounds[:29])
	onset := past.Of(ledger.DefaultTag, probe, result.Verdict).OnsetOf(result)
	if result.Swap == nil || len(onset.Changes) != 1 || onset.Changes[0].Round != "night-17" || onset.Changes[0].Swap == nil {
		t.Errorf("the check found %+v, and its onset is %+v", result.Swap, onset)
	}
}
