package probe

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

func TestAServedAppsSecretIsKeptOutOfAModelsName(t *testing.T) {
	const secret = "sk-of-the-served-app-0123456789"
	client := new(Client)
	WithMask(strings.NewReplacer(secret, safe.Removed, "ollama", safe.Removed).Replace)(client)
	for name, want := range map[string]string{
		"model-for-" + secret:           "model-for-" + safe.Removed,
		"ollama/a-model-of-a-long-name": "ollama/a-model-of-a-long-name",
	} {
		if got := client.withoutCredentials(name); got != want {
			t.Errorf("%s became %s, want %s", name, got, want)
		}
	}
}
