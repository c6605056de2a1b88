package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
)

// addFingerprints gives the last row the fingerprint of each model, and a second one where the judge sees a swap.
func (s *runs) addFingerprints(ctx context.Context) error {
	last := &s.rows[len(s.rows)-1]
	for _, model := range s.models() {
		tell := func(step FingerprintStep) {
			event := Fingerprinting{Model: model.Head.Model(), Step: step}
			if step == FingerprintRefused || step == FingerprintOutOfTime {
				s.events.NoFingerprints = append(s.events.NoFingerprints, event)
			}
			s.Watcher.Fingerprint(event)
		}
		tell(FingerprintBegun)
		taken := s.takeFingerprints(ctx, model)
		last.Fingerprints = append(last.Fingerprints, taken...)
		if len(taken) > 0 && s.looksSwapped(taken[0].Probes) {
			tell(FingerprintRepeated)
			last.Fingerprints = append(last.Fingerprints, s.takeFingerprints(ctx, model)...)
		}
		switch {
		case pastDeadline(ctx):
			tell(FingerprintOutOfTime)
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case len(taken) == 0:
			tell(FingerprintRefused)
		}
	}
	return nil
}

func (s *runs) looksSwapped(probes []string) bool {
	report := s.Judge(Question{Round: s.sent(), Probes: probes, AlphaShare: 1})
	return slices.ContainsFunc(report.Probes, func(p gate.ProbeResult) bool { return p.Swap != nil })
}

// models returns a part for each endpoint and model that has a fingerprint to take, with all its probes.
func (s *runs) models() (models []probe.Plan) {
	for _, part := range s.plan.Parts() {
		if !s.Settings.TwoServers() {
			part.Base = nil // The old request of an edited probe goes to the same server.
		}
		i := slices.IndexFunc(models, func(known probe.Plan) bool {
			return known.Probes[0].Endpoint == part.Probes[0].Endpoint && known.Head.Model() == part.Head.Model()
		})
		switch {
		case !part.Head.CanFingerprint(), part.Head.Scripted():
		case i >= 0:
			models[i].Probes = append(models[i].Probes, part.Probes...)
		default:
			models = append(models, part)
		}
	}
	return models
}

func (s *runs) takeFingerprints(ctx context.Context, part probe.Plan) (taken []ledger.Fingerprint) {
	var names []string
	for _, p := range part.Probes {
		names = append(names, p.Name)
	}
	take := func(client *probe.Client, arm ledger.Arm) {
		if s.Settings.TakesTurns() && s.turnTo(ctx, cmp.Or(arm, ledger.ArmHead)) != nil {
			return
		}
		if fingerprint := client.Fingerprint(ctx); !fingerprint.Empty() {
			taken = append(taken, ledger.Fingerprint{Probes: names, Arm: arm, Fingerprint: fingerprint})
		}
	}
	if part.Base == nil {
		take(part.Head, "")
	} else {
		take(part.Base, ledger.ArmBase)
		take(part.Head, ledger.ArmHead)
	}
	return taken
}
