package export

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// PostMessage sends text to a Slack-compatible webhook. The body has no other key, since some chats refuse those they do not know.
func PostMessage(ctx context.Context, webhook, text string) error {
	address, err := parseAddress(webhook)
	if err != nil {
		return err
	}
	body, _ := json.Marshal(map[string]string{"text": text}) // strings cannot fail
	to := destination{address: address, header: http.Header{"Content-Type": {"application/json"}}, timeout: defaultTimeout}
	_, err = to.post(ctx, body)
	return err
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
