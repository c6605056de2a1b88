package action

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// hadTrouble is a hidden line of a comment that has reported anything but a pass.
const hadTrouble = "\n<!-- not always a pass -->"

// troubleLine is a hidden line of a comment that reports trouble now.
func troubleLine(verdict gate.Verdict) string {
	if !isTrouble(verdict) {
		return ""
	}
	return troubleLineStart + string(verdict) + " -->"
}

func isTrouble(verdict gate.Verdict) bool { return troubleOfVerdict[verdict] != "" }

const troubleLineStart = "\n<!-- trouble: "

// comment keeps the pull request's comment.
func (s *step) comment(ctx context.Context, r result) memory {
	change, verdict := s.run.Change, r.check.Verdict
	if change == nil || change.Queued || change.Number == 0 || s.in.comment == never || verdict == gate.Skipped {
		return noMemory
	}
	wanted := s.in.comment == always || verdict != gate.Pass || r.needsReview
	isNews := false // and it stays news when a write whose answer was lost is tried again
	write := func(earlier string) string {
		isNews = isNews || verdict == gate.Pass && strings.Contains(earlier, troubleLineStart) ||
			isTrouble(verdict) && !strings.Contains(earlier, troubleLine(verdict))
		document := r.Document()
		switch {
		case verdict != gate.Pass:
			return s.post(document) + troubleLine(verdict) + hadTrouble
		case strings.Contains(earlier, hadTrouble):
			if !slices.ContainsFunc(r.check.Edits(), func(edit check.Edit) bool { return edit.Accepted }) {
				document.Headline = "Resolved. " + document.Headline
			}
			return s.post(document) + hadTrouble
		case wanted || earlier != "":
			return s.post(document)
		}
		return ""
	}
	err := s.noAPI
	if s.api != nil {
		err = s.api.SetComment(ctx, change.Number, s.topic(r), write)
	}
	// Without a way to look, a plain pass has most likely nothing to edit.
	if wanted || s.api != nil {
		s.warn("The pull request's comment was not written, so see the job summary", s.explain(err, "`pull-requests: write`"))
	}
	return memoryOf(isNews, err)
}

// keepIssue keeps the issue of a scheduled check.
func (s *step) keepIssue(ctx context.Context, r result) memory {
	if s.run.Change != nil || s.in.issue == never || s.in.issue == auto && s.run.EventName != "schedule" {
		return noMemory
	}
	isNews, err := false, s.noAPI
	switch verdict := r.check.Verdict; {
	case s.api == nil:
	case verdict == gate.Measured: // No trouble, and no sign that any has ended.
	case verdict == gate.Pass:
		isNews, err = s.api.ReportPass(ctx, s.topic(r), func(passes int) string { return s.post(r.Document(), passTally(passes)) })
	default:
		title := fmt.Sprintf("tokenlag: %s in the nightly check at %s", troubleOfVerdict[verdict], safe.Code(s.tag(r.check.Round)))
		isNews, err = s.api.ReportTrouble(ctx, s.topic(r), title, s.post(r.Document(), passTally(0)))
	}
	s.warn("The nightly issue was not written, so see the job summary", s.explain(err, "`issues: write`"))
	return memoryOf(isNews, err)
}

var troubleOfVerdict = map[gate.Verdict]string{
	gate.Regression:   "latency regression",
	gate.Reroute:      "model reroute",
	gate.Inconclusive: "inconclusive result",
}

func passTally(passes int) render.Paragraph {
	if passes >= github.PassesToClose {
		return render.Paragraph(fmt.Sprintf("Resolved after %d passes in a row. This text's edit history has the earlier nights.", passes))
	}
	return render.Paragraph(fmt.Sprintf("Each night rewrites this issue, and %d passes in a row close it. Passes so far: %d.",
		github.PassesToClose, passes))
}

// topic gives each suite and tag a comment and an issue of its own, and another under load.
func (s *step) topic(r result) github.Topic {
	of := func(tag string) string {
		if s.in.choices.Load {
			tag += "\nunder load"
		}
		return filepath.ToSlash(s.in.suite) + "\n" + tag
	}
	topic := github.Topic{Name: of(s.tag(r.check.Round))}
	if s.followsUnread(r.check.Round) {
		topic.Fallback = of(unreadTag)
	}
	return topic
}

// post renders a document for GitHub, with closing blocks and a link to the run.
func (s *step) post(document render.Document, closing ...render.Block) string {
	document.Blocks = slices.Concat(document.Blocks, closing)
	if address := s.run.RunURL(); address != "" {
		document.Add(render.Link{Text: "The run, with its summary and artifacts", URL: address})
	}
	return s.markdown(document, github.MaxBodyBytes)
}

// explain adds what a refusal by GitHub most likely lacks.
func (s *step) explain(err error, permission string) error {
	switch {
	case github.Unsupported(err):
		return fmt.Errorf("this server's API has no call for that, whatever the token may do (%w)", err)
	case !github.Refused(err):
		return err
	case secretsWithheld(s.run) != "":
		return fmt.Errorf("the token of a pull request %s is read-only (%w)", secretsWithheld(s.run), err)
	default:
		return fmt.Errorf("give the job the permission %s (%w)", permission, err)
	}
}
