package action

import (
	"context"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/export"
	"github.com/tokenlag/tokenlag/internal/setting"
)

func (s *step) collector() export.OTLP {
	return export.OTLP{Given: s.in.otlpEndpoint, Getenv: s.getenv, Place: setting.Workflow}
}

// hideDestinations masks the webhook and the collector's key. Neither is a key of the endpoint.
func (s *step) hideDestinations() {
	for _, secret := range append(export.WebhookSecrets(s.in.webhook), s.collector().Secrets()...) {
		s.runner.Mask(secret)
		s.secrets.known(secret)
	}
}

// pushFigures sends a check to the collector, if there is one.
func (s *step) pushFigures(ctx context.Context, r result) {
	if !s.collector().Wanted() {
		return
	}
	// An alert on the tag should also see a check that came to no round.
	checked := *r.check
	checked.Round.Tag = s.tag(checked.Round)
	requests := export.RequestsOf(checked.Rounds(), s.checked.Settings, s.measures())
	sent, err := s.collector().Push(ctx, checked.Gauges(), requests)
	s.warn("The figures were not pushed", err)
	if err == nil {
		fmt.Fprintln(s.log, sent)
	}
}
