package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/action/github"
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

// notify keeps the comment or the issue, and tells the chat what is news to them.
func (s *step) notify(ctx context.Context, r result) {
	chat := s.newChat(ctx, r)
	var remembered bool
	if s.run.Change != nil {
		remembered = s.comment(ctx, r, chat)
	} else {
		remembered = s.keepIssue(ctx, r, chat)
	}
	// Without a memory any trouble may be news, and no pass is known to end one.
	if !remembered && isTrouble(r.check.Verdict) {
		chat.tell("", true)
	}
}

// comment keeps the pull request's comment, and reports whether it did.
func (s *step) comment(ctx context.Context, r result, chat *chat) bool {
	change, verdict := s.run.Change, r.check.Verdict
	if change.Queued || change.Number == 0 || s.in.comment == never || verdict == gate.Skipped {
		return false
	}
	wanted := s.in.comment == always || verdict != gate.Pass || r.needsReview
	write := func(earlier string) string {
		isNews := verdict == gate.Pass && strings.Contains(earlier, troubleLineStart) ||
			isTrouble(verdict) && !strings.Contains(earlier, troubleLine(verdict))
		owed := chat.tell(earlier, isNews)
		document := r.Document()
		switch {
		case verdict != gate.Pass:
			return s.post(document) + troubleLine(verdict) + hadTrouble + owed
		case strings.Contains(earlier, hadTrouble):
			if !r.check.AcceptsSlowdown() {
				document.Headline = "Resolved. " + document.Headline
			}
			return s.post(document) + hadTrouble + owed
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
	return err == nil
}

// keepIssue keeps the issue of a scheduled check, and reports whether it did.
func (s *step) keepIssue(ctx context.Context, r result, chat *chat) bool {
	if s.in.issue == never || s.in.issue == auto && s.run.EventName != "schedule" {
		return false
	}
	err := s.noAPI
	switch verdict := r.check.Verdict; {
	case s.api == nil:
	case verdict == gate.Measured: // No trouble, and no sign that any has ended.
	case verdict == gate.Pass:
		err = s.countPass(ctx, r, chat)
	default:
		title := fmt.Sprintf("tokenlag: %s in the nightly check at %s", troubleOfVerdict[verdict], safe.Code(s.tag(r.check.Round)))
		if probes := s.in.choices.Probes; len(probes) > 0 {
			title += ", of " + safe.Code(fmt.Sprintf("%.80s", strings.Join(slices.Sorted(slices.Values(probes)), ", ")))
		}
		err = s.api.ReportTrouble(ctx, s.topic(r), title, func(earlier string, isNew bool) string {
			return s.post(r.Document(), passTally(0)) + chat.tell(earlier, isNew)
		})
	}
	s.warn("The nightly issue was not written, so see the job summary", s.explain(err, "`issues: write`"))
	return err == nil
}

func (s *step) countPass(ctx context.Context, r result, chat *chat) error {
	topic := s.topic(r)
	found, err := s.api.ReportPass(ctx, topic, func(earlier string, passes int) string {
		chat.stillOpen = passes < github.PassesToClose
		return s.post(r.Document(), passTally(passes)) + chat.tell(earlier, !chat.stillOpen)
	})
	if found || err != nil || s.in.webhook == "" {
		return err
	}
	// The chat may not have heard that the last issue was closed.
	return s.api.AmendClosed(ctx, topic, func(earlier string) string {
		if chat.tell(earlier, false) != "" {
			return earlier
		}
		return strings.ReplaceAll(earlier, owedLine, "")
	})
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
