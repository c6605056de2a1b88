package action

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/action/github"
)

// topic gives each step a comment and an issue of its own, and another whenever it is asked to check something else.
// One check's pass says nothing about another's trouble.
func (s *step) topic(r result) github.Topic {
	shared := func(tag string) string {
		if s.in.choices.Sweep {
			tag += "\nin a sweep"
		} else if s.in.choices.Load {
			tag += "\nunder load"
		}
		return filepath.ToSlash(s.in.suite) + "\n" + tag
	}
	own := fmt.Sprintf("\n%q", s.distinctions())
	tag := s.tag(r.check.Round)
	topic := github.Topic{Name: shared(tag) + own, Shared: shared(tag)}
	if s.followsUnread(r.check.Round) {
		topic.Fallback = shared(unreadTag) + own
	}
	return topic
}

// distinctions tell a step from the others of its suite and tag, and stay the same from run to run.
// A ledger's path does not, nor a key in a query. A pull request may mend an input, and must then find its comment again.
func (s *step) distinctions() []string {
	choices := s.in.choices
	parts := []string{s.run.Workflow, s.run.Job, s.run.Step, s.in.matrix}
	parts = append(parts, slices.Sorted(slices.Values(choices.Probes))...)
	if s.isPreview() && s.run.Change != nil {
		return append(parts, s.run.Deployment.Environment)
	}
	if s.run.Change != nil {
		return parts
	}
	parts = append(parts, filepath.ToSlash(s.in.baseline), s.in.baselineRef, choices.Model, choices.Protocol, choices.Against.Model)
	for _, address := range []string{choices.URL, choices.Against.URL} {
		route, _, _ := strings.Cut(address, "?")
		parts = append(parts, route)
	}
	return parts
}
