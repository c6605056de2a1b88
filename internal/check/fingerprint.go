package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// endAttempt follows the timed runs, which ended with err. It gives a row that was held back the fingerprints.
func (l *liveRound) endAttempt(ctx context.Context, err error) error {
	if l.fingerprintDue = false; err == nil && l.held {
		l.meter.Finish()
		l.rows[len(l.rows)-1].Fingerprints = l.fingerprint(ctx)
		if err = ctx.Err(); pastDeadline(ctx) {
			l.note("The deadline came while the fingerprint was being taken.")
			err = nil
		}
	}
	return cmp.Or(l.release(), err)
}

func (l *liveRound) fingerprint(ctx context.Context) (taken []ledger.Fingerprint) {
	for _, part := range l.models() {
		if ctx.Err() != nil {
			break
		}
		l.meter.Say("Taking the fingerprint of " + part.Head.Model())
		first := takeFingerprints(ctx, part)
		taken = append(taken, first...)
		if len(first) == 0 && ctx.Err() == nil {
			l.note(fmt.Sprintf("The server gave no fingerprint of %s.", safe.Code(part.Head.Model())))
		} else if l.looksSwapped(part, first) {
			l.meter.Say("  It differs, so it is taken once more")
			taken = append(taken, takeFingerprints(ctx, part)...)
		}
	}
	return taken
}

// models returns a part for each endpoint and model that has a fingerprint to take, with all its probes.
func (l *liveRound) models() (models []probe.Plan) {
	for _, part := range l.plan.Parts() {
		if !l.twoURLs {
			part.Base = nil // The old request of an edited probe goes to the same server.
		}
		i := slices.IndexFunc(models, func(known probe.Plan) bool {
			return known.Probes[0].Endpoint == part.Probes[0].Endpoint && known.Head.Model() == part.Head.Model()
		})
		switch {
		case !part.Head.CanFingerprint():
		case i >= 0:
			models[i].Probes = append(models[i].Probes, part.Probes...)
		default:
			models = append(models, part)
		}
	}
	return models
}

func takeFingerprints(ctx context.Context, part probe.Plan) (taken []ledger.Fingerprint) {
	var names []string
	for _, p := range part.Probes {
		names = append(names, p.Name)
	}
	take := func(client *probe.Client, arm ledger.Arm) {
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

// looksSwapped reports whether the gate would call a swap for one of the part's probes.
func (l *liveRound) looksSwapped(part probe.Plan, taken []ledger.Fingerprint) bool {
	round, rule := ledger.Round{Rows: []ledger.Row{{Fingerprints: taken}}}, identity.Rule{IgnoreFolders: part.Base != nil}
	return len(taken) > 0 && slices.ContainsFunc(taken[0].Probes, func(name string) bool {
		reference := round.Fingerprints(name, ledger.ArmBase)
		if part.Base == nil && l.accepted != nil {
			for _, old := range l.accepted.Rounds(part.Tag, name) {
				reference = append(reference, old.Fingerprints...)
			}
		}
		return rule.Compare(reference, round.Fingerprints(name, ledger.ArmHead)).Swap != nil
	})
}
