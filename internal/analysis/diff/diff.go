// Package diff compares the same probes from two vantage points or deployments.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Result is what changed from side A to side B. Its JSON is that of a check,
// with A as the baseline, and some more keys.
type Result struct {
	V       int          `json:"v"`
	Verdict gate.Verdict `json:"verdict"`
	A       string       `json:"a"`
	B       string       `json:"b"`
	Probes  []Probe      `json:"probes"`
	// Load is set when both sides have a load test to compare.
	Load  *Load    `json:"load,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// A Probe is the comparison of one probe.
type Probe struct {
	gate.ProbeResult
	Change
	// Summary is the change in words. It is left for the caller, who shows the result, to fill in.
	Summary string        `json:"summary,omitempty"`
	A       summary.Group `json:"a"`
	B       summary.Group `json:"b"`
	// Caveats say what was left out, or what else differs between the sides.
	Caveats []string `json:"caveats,omitempty"`
}

// Compare pools the rounds of each side, and judges B against A as the gate
// would. It refuses sides that did not ask for the same thing.
func Compare(a, b Side, policy gate.Policy) (Result, error) {
	pairs, notes, err := pairUp(seriesOf(a), seriesOf(b))
	load := compareLoads(a, b)
	if err != nil && load == nil {
		return Result{}, err
	}
	var inputs []gate.Probe
	prepared := map[string]Probe{}
	for _, pair := range pairs {
		input, probe, err := prepare(pair[0], pair[1])
		if err != nil {
			return Result{}, err
		}
		inputs = append(inputs, input)
		prepared[input.Name] = probe
	}
	judged := gate.Compare(inputs, policy)
	result := Result{V: 1, Verdict: judged.Verdict, A: a.Name, B: b.Name, Load: load, Notes: notes, Probes: []Probe{}}
	for _, found := range judged.Probes {
		probe := prepared[found.Name]
		probe.ProbeResult = found
		probe.Change = changeOf(probe)
		result.Probes = append(result.Probes, probe)
	}
	return result, nil
}

func prepare(a, b *series) (gate.Probe, Probe, error) {
	var probe Probe
	want := cmp.Or(b.latestQuestion(), a.latestQuestion())
	for _, s := range []*series{a, b} {
		dropped, err := s.keepAsking(want, b)
		if err != nil {
			return gate.Probe{}, probe, err
		}
		if dropped > 0 {
			probe.Caveats = append(probe.Caveats, fmt.Sprintf("Left out %d of the %d rounds of %s, which had another prompt or max_tokens.",
				dropped, dropped+len(s.rounds), safe.Code(s.side)))
		}
	}

	rowsA, rowsB := a.rows(), b.rows()
	probe.A, probe.B = summary.Of(rowsA)[0], summary.Of(rowsB)[0]
	before, now := pooled(rowsA), pooled(rowsB)
	before.Fingerprints, now.Fingerprints = a.allFingerprints(), b.latestFingerprints()
	if before.Request.Differs(now.Request) {
		probe.Caveats = append(probe.Caveats, "The prompt and max_tokens agree, but some other setting of the request differs.")
	}
	before.Request, now.Request = want, want
	name := a.probe
	if name == ledger.DefaultProbe {
		name = b.probe
	}
	if b.underLoad() {
		now.Load = b.tests[len(b.tests)-1].Gate(b.probe, ledger.ArmHead).Load
		if slices.ContainsFunc(slices.Concat(a.tests, b.tests), ledger.Round.GeneratorLimited) {
			now.Ending = gate.GeneratorLimited
		}
	}
	return gate.Probe{Name: name, InSuite: rowsB[0].Probe, Baseline: []gate.Round{before}, Current: now, Pooled: true}, probe, nil
}

// pooled makes one round of all the warm rows of one probe.
func pooled(rows []ledger.Row) gate.Round {
	round := ledger.Round{Rows: rows}.Gate(rows[0].ProbeKey(), ledger.ArmHead)
	round.Samples, round.Second = round.BothAttempts(), nil
	return round
}
