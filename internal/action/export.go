package action

import (
	"context"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/export"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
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

// A memory is what the pull request's comment or the nightly issue knew of earlier checks.
type memory int

const (
	// noMemory means that neither is kept, or that it could not be written.
	noMemory memory = iota
	unchanged
	// changed means that trouble has started, has become another kind, or has ended.
	changed
)

func memoryOf(hasChanged bool, err error) memory {
	switch {
	case err != nil:
		return noMemory
	case hasChanged:
		return changed
	default:
		return unchanged
	}
}

// tellChat posts to the webhook. Without a memory any trouble may be news, and no pass is known to end one.
func (s *step) tellChat(ctx context.Context, r result, earlier memory) {
	if s.in.webhook == "" || earlier == unchanged || earlier == noMemory && !isTrouble(r.check.Verdict) {
		return
	}
	where := safe.Code(s.run.Repository)
	if change := s.run.Change; change != nil && change.Number != 0 {
		where = fmt.Sprintf("pull request %d of %s", change.Number, where)
	}
	message := r.check.Message(where, s.secrets.redact)
	if address := s.run.RunURL(); address != "" {
		message.Add(render.Link{Text: "The run, with its summary and artifacts", URL: address})
	}
	err := export.PostMessage(ctx, s.in.webhook, render.Chat(message))
	s.warn("The webhook's message was not posted", err)
	if err == nil {
		fmt.Fprintln(s.log, "Posted to the webhook.")
	}
}
