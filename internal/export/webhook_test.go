package export

import (
	"encoding/json"
	"testing"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestEachChatGetsWhatItTakes(t *testing.T) {
	const discord = "https://discord.com/api/webhooks/1/key"
	message := render.Document{Headline: "a > b", Blocks: []render.Block{render.Link{Text: "Run", URL: "https://example.com/1"}}}
	for webhook, want := range map[string]struct {
		address string
		card    bool
	}{
		"https://example.com/api/webhooks/1/key":      {},
		discord + "/slack":                            {},
		discord + "?thread_id=2":                      {address: discord + "/slack?thread_id=2"},
		"https://a.westus.logic.azure.com:443/invoke": {card: true},
		"https://a.api.powerplatform.com/invoke":      {card: true},
	} {
		given, err := parseAddress(webhook)
		testkit.Must(t, err)
		address, content := forChat(given, message)
		if want.address == "" {
			want.address = webhook
		}
		if address.String() != want.address || content["text"] != render.Chat(message) || (len(content) > 1) != want.card {
			t.Errorf("%s: %v goes to %s", webhook, content, address)
		}
		if want.card {
			cards, err := json.Marshal(content["attachments"])
			testkit.Must(t, err)
			testkit.WantIn(t, string(cards), `"AdaptiveCard"`, `a \u003e b`, `"url":"https://example.com/1"`)
		}
	}
}
