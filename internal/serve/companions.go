package serve

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// accompany starts the servers that tokenlag runs for one side, which outlast its starts. The settings are
// the check's, so both sides get the same. Each companion adds to the side's env, placeholders and closers.
func (s *side) accompany(settings suite.Settings, traces http.Handler) error {
	if err := s.addReceiver(traces); err != nil {
		return err
	}
	return s.addUpstream(upstreamOf(settings))
}

const upstreamPlaceholder = "upstream"

// upstreamOf prefers the base's script, so that a change cannot drown its slowdown in a slower model.
func upstreamOf(settings suite.Settings) *suite.Upstream {
	head := settings.Upstream
	if settings.Base == nil || head != nil && !head.Scripted() {
		return head
	}
	if base := settings.Base.Suite.Upstream; base != nil && base.Scripted() {
		return base
	}
	return head
}

func (s *side) addUpstream(table *suite.Upstream) (err error) {
	if table == nil {
		texts := slices.AppendSeq([]string{s.Build, s.Start}, maps.Values(s.Env))
		if slices.ContainsFunc(texts, func(text string) bool { return suite.HasPlaceholder(text, upstreamPlaceholder) }) {
			return errors.New("[serve] of " + s.name + " has {{upstream}}, so the suite needs an [upstream] table; an empty one will do")
		}
		return nil
	}
	if s.model, err = upstream.Start(*table, upstream.Network{}); err != nil {
		return fmt.Errorf("[upstream]: %w", err)
	}
	s.env = s.model.Env(s.env)
	s.placeholders[upstreamPlaceholder] = s.model.URL()
	s.closers = append(s.closers, s.model.Close)
	return nil
}

// Upstream returns the model behind the side that answers at a server's host and port, or nil. Its record outlasts Close.
func (s *Sides) Upstream(server string) *upstream.Model {
	for _, one := range s.sides {
		if (suite.Endpoint{URL: one.address.String()}).Server() == server {
			return one.model
		}
	}
	return nil
}
