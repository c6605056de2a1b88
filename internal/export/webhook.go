package export

import (
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/render"
)

// PostMessage sends a message to a Slack-compatible webhook, or to one of Discord or of a Teams workflow.
func PostMessage(ctx context.Context, webhook string, message render.Document) error {
	address, err := parseAddress(webhook)
	if err != nil {
		return err
	}
	address, content := forChat(address, message)
	body, _ := json.Marshal(content) // strings cannot fail
	to := destination{address: address, header: http.Header{"Content-Type": {"application/json"}}, timeout: defaultTimeout}
	_, err = to.post(ctx, body)
	return err
}

var (
	discordRoute = regexp.MustCompile(`^(\w+\.)?discord(app)?\.com/api(/v\d+)?/webhooks/\d+/[^/]+/?$`)
	teamsHost    = regexp.MustCompile(`\.(logic\.azure|api\.powerplatform)\.com$`)
)

type object = map[string]any

// forChat returns where to post, and what. Other chats get no key but "text", since some refuse those they do not know.
func forChat(address *url.URL, message render.Document) (*url.URL, object) {
	content := object{"text": render.Chat(message)}
	switch host := strings.ToLower(address.Hostname()); {
	case discordRoute.MatchString(host + address.Path):
		address = address.JoinPath("slack")
	case teamsHost.MatchString(host):
		// Without a card, a workflow accepts the request and posts nothing.
		content["type"] = "message"
		content["attachments"] = []object{{"contentType": "application/vnd.microsoft.card.adaptive", "content": card(message)}}
	}
	return address, content
}

// card holds the message in a TextRun, in which Teams reads no Markdown, and its links as buttons.
func card(message render.Document) object {
	buttons := []object{}
	prose := render.Document{Tone: message.Tone, Headline: message.Headline}
	for _, block := range message.Blocks {
		if link, isLink := block.(render.Link); isLink {
			buttons = append(buttons, object{"type": "Action.OpenUrl", "title": link.Text, "url": link.URL})
		} else {
			prose.Add(block)
		}
	}
	var lines []object
	for line := range strings.Lines(html.UnescapeString(render.Chat(prose))) {
		lines = append(lines, object{"type": "RichTextBlock", "inlines": []object{{"type": "TextRun", "text": strings.TrimSpace(line)}}})
	}
	return object{"type": "AdaptiveCard", "version": "1.2", "body": lines, "actions": buttons}
}

// WebhookSecrets returns a webhook's address, and what follows its host, which alone is enough to post to it.
func WebhookSecrets(webhook string) []string {
	const shortestRoute = 16 // a shorter one is a word, such as /webhook
	secrets := []string{strings.TrimSpace(webhook)}
	if address, err := parseAddress(webhook); err == nil && len(address.RequestURI()) >= shortestRoute {
		secrets = append(secrets, address.RequestURI())
	}
	return secrets
}
