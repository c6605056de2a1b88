package action

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tokenlag/tokenlag/internal/export"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// owedLine is a hidden line of a comment or an issue whose news has not reached the chat.
const owedLine = "\n<!-- the chat was not told -->"

// A chat hears of a check before the comment or the issue is written, so that these can remember a failure to tell it.
type chat struct {
	// deliver posts once, however often a write to GitHub is tried.
	deliver func() error
	// stillOpen marks a pass that does not close the issue yet.
	stillOpen bool
}

func (s *step) newChat(ctx context.Context, r result) *chat {
	c := new(chat)
	c.deliver = sync.OnceValue(func() error {
		if s.in.webhook == "" {
			return nil
		}
		err := export.PostMessage(ctx, s.in.webhook, s.message(r, c.stillOpen))
		s.warn("The webhook's message was not posted", err)
		if err == nil {
			fmt.Fprintln(s.log, "Posted to the webhook.")
		}
		return err
	})
	return c
}

// tell posts if there is news, or if the earlier text owes a message. It returns owedLine if one is still owed, else "".
func (c *chat) tell(earlier string, isNews bool) string {
	due := isNews || strings.Contains(earlier, owedLine)
	if due && c.deliver() != nil {
		return owedLine
	}
	return ""
}

func (s *step) message(r result, stillOpen bool) render.Document {
	where := safe.Code(s.run.Repository)
	if change := s.run.Change; change != nil && change.Number != 0 {
		where = fmt.Sprintf("pull request %d of %s", change.Number, where)
	}
	message := r.check.Message(where, s.secrets.redact)
	if stillOpen {
		message.Headline = "An earlier check had trouble that could not be posted here. This one passed, and the issue is still open."
	}
	if address := s.run.RunURL(); address != "" {
		message.Add(render.Link{Text: "The run, with its summary and artifacts", URL: address})
	}
	return message
}
