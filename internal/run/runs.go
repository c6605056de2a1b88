package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// runs sends one request at a time to each server: alone, or in pairs where a probe has a base.
type runs struct {
	*round
	// stopper is nil where every run is to be sent.
	stopper *stopper
}

func (s *runs) nameOf(probe string) string { return probe }

func (s *runs) needsBaseline() bool {
	edited := slices.ContainsFunc(s.plan.Probes, func(p suite.Probe) bool { return p.Edit != nil })
	limited := slices.ContainsFunc(s.Settings.Limits, func(limit suite.Limit) bool { return !limit.OfLoad() })
	return !edited && !limited && !s.Settings.TwoServers()
}

func (s *runs) send(ctx context.Context, attempt int, suspects []string) error {
	plan := s.plan
	plan.Attempt, plan.Explain, plan.Note = attempt, s.explain, s.remark
	second := attempt == ledger.ConfirmationAttempt
	if second {
		plan.Probes = slices.DeleteFunc(slices.Clone(plan.Probes), func(p suite.Probe) bool { return !turns.Among(suspects, p.Name) })
	}
	if s.stopper != nil {
		s.stopper.begin(second)
		plan.Done = s.stopper.done
	}
	fingerprintDue := s.Settings.Identity.Fingerprint && !second

	s.announce(plan, second)
	err := s.run(ctx, plan, func(row ledger.Row) error {
		return cmp.Or(s.take(ctx, row, fingerprintDue), s.checkAlive(ctx, row))
	})
	s.Watcher.Finish()
	switch {
	case err == nil && fingerprintDue:
		err = s.addFingerprints(ctx)
	case errors.Is(err, ErrDeadline) && !second:
		s.markDeadline()
	}
	return cmp.Or(s.writeUpTo(len(s.rows)), err)
}

func (s *runs) announce(plan probe.SuitePlan, second bool) {
	attempt := Attempt{Second: second, URLs: plan.URLs()}
	for i, p := range plan.Probes {
		attempt.Requests += len(probe.Requests(plan.Probes[i:i+1], s.Settings.TwoServers())) * p.RequestsPerRun() * (plan.RunsOf(p) + 1)
		attempt.UntilSure = attempt.UntilSure || s.stopper != nil && plan.TargetOf(p).Base != nil
	}
	if base := plan.Targets[0].Base; s.Settings.TwoServers() && base != nil {
		attempt.Against = base.URL()
	}
	s.Watcher.Start(attempt)
}

func (s *runs) take(ctx context.Context, row ledger.Row, fingerprintDue bool) error {
	if row.Error == ledger.ErrorCanceled && pastDeadline(ctx) {
		s.cutOff(&row)
	} else if s.stopper != nil {
		row.Stopped = s.stopper.observe(row)
	}
	s.Watcher.Advance(row)
	if mayBeLast := row.Run == row.PlannedRuns || row.Stopped != ""; mayBeLast && fingerprintDue {
		// The last row carries the fingerprints, so the ledger must wait for it.
		s.rows = append(s.rows, row)
		return s.writeUpTo(len(s.rows) - 1)
	}
	return s.keep(row)
}

func (s *runs) explain(row ledger.Row, why string) {
	if row.Error != ledger.ErrorCanceled && s.addFailure(why) {
		s.Watcher.Failed(row, why)
	}
}

func (s *runs) remark(remark string) {
	if !slices.Contains(s.events.Remarks, remark) {
		s.events.Remarks = append(s.events.Remarks, remark)
		s.Watcher.Remark(remark)
	}
}
