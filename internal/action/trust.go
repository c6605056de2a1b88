package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A fileChoice says where the run takes its suite and its baseline from.
type fileChoice struct {
	suite, baseline source
	// base is the branch that the change is to be merged into. Its ref is empty when there is no change.
	base source
	// accepted marks a pull request whose own files a maintainer has accepted.
	accepted bool
}

func (s *step) chooseFiles(ctx context.Context) fileChoice {
	files := fileChoice{base: s.baseSource(ctx)}
	trusted := s.ownSource()
	switch strings.ToLower(s.in.baselineRef) {
	case refHead:
	case refBase:
		trusted = files.base
	default:
		trusted = s.sourceAt(s.in.baselineRef, safe.Code(s.in.baselineRef))
	}
	if files.accepted = trusted.ref != "" && s.hasAcceptLabel(ctx); files.accepted {
		trusted = s.ownSource()
	}
	files.suite, files.baseline = trusted, trusted
	// A suite chooses where the key goes, and a label outlives the commit that it was meant for.
	if targetsBase(s.run) && files.suite.ref == "" {
		files.suite = files.base
	}
	if s.unclaimed && files.suite.ref == "" {
		files.suite = s.sourceAt(cmp.Or(s.run.DefaultBranch, "HEAD"), "the default branch")
	}
	return files
}

var errNoBase = errors.New("the event names no base commit")

func (s *step) baseSource(ctx context.Context) source {
	change := s.run.Change
	if change == nil {
		return inCheckout
	}
	const name = "the base branch"
	ref := change.Base
	if ref == "" {
		// Never the checkout instead: the caller may be counting on the base.
		return source{ref: refBase, name: name, noAPI: errNoBase}
	}
	// The event's base can be older than the one that was merged with for the checkout.
	// The difference would pass for the pull request's own edits.
	if s.api != nil && s.run.EventName == "pull_request" && s.run.SHA != "" && s.run.SHA != change.HeadSHA {
		merged, _ := s.api.MergedInto(ctx, s.run.SHA) // the event's will do
		ref = cmp.Or(merged, ref)
	}
	return s.sourceAt(ref, name)
}

// hasAcceptLabel also asks GitHub, since a job that is run again gets the event as it was.
// Only people with a role in the repository can label.
func (s *step) hasAcceptLabel(ctx context.Context) bool {
	change := s.run.Change
	if change == nil {
		return false
	}
	if slices.ContainsFunc(change.Labels, func(label string) bool { return strings.EqualFold(label, s.in.acceptLabel) }) {
		return true
	}
	if s.api == nil || change.Number == 0 {
		return false
	}
	found, err := s.api.HasLabel(ctx, change.Number, s.in.acceptLabel)
	if err != nil {
		fmt.Fprintln(s.log, "The pull request's present labels could not be read:", err)
	}
	return found
}

func (files fileChoice) facts() []string {
	if files.baseline.ref == "" {
		return nil
	}
	return []string{"suite and baseline from " + files.baseline.name}
}
