package upstream

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// MadeUpKey stands in for every model's key behind the scripted model. Some apps look for the "sk-".
const MadeUpKey = "sk-made-up-by-tokenlag-for-its-scripted-model"

// baseURLs are the variables that SDKs and frameworks read, each with its vendor's protocol and the path that they expect.
var baseURLs = []struct{ variable, protocol, path string }{
	{"OPENAI_BASE_URL", protocol.OpenAI, "/v1"},
	{"OPENAI_API_BASE", protocol.OpenAI, "/v1"},
	{"ANTHROPIC_BASE_URL", protocol.Anthropic, ""},
	{"GOOGLE_GEMINI_BASE_URL", protocol.Gemini, ""},
}

// neededKeys are set whether or not they were, because an SDK refuses to start without its key.
var neededKeys = []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"}

// modelKey matches the other variables that hold a hosted model's key. They are replaced where they are set,
// so that a call that goes past the scripted model is refused, and not paid for. An empty one counts,
// since that is how a secret reaches the pull request of a fork.
var modelKey = regexp.MustCompile(`(?i)(^|_)(OPENAI|ANTHROPIC|CLAUDE|GEMINI|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|` +
	`CEREBRAS|PERPLEXITY|AI_GATEWAY)_(\w*_)?(KEY|TOKEN)$|^(GOOGLE_API_KEY|AWS_BEARER_TOKEN_BEDROCK)$`)

// Env returns an environment of NAME=VALUE entries as the app is to get it: with this model's address,
// and behind the scripted model with made-up keys in place of real ones.
func (m *Model) Env(environ []string) []string {
	set := map[string]string{}
	for _, base := range baseURLs {
		if m.standsFor(base.protocol) {
			set[base.variable] = m.url + base.path
		}
	}
	had := map[string]string{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		had[name] = value
		if m.Scripted() && modelKey.MatchString(name) {
			set[name] = MadeUpKey
		}
	}
	if m.Scripted() {
		for _, name := range neededKeys {
			set[name] = MadeUpKey
		}
	}
	// Python's clients would send even a call to loopback through a proxy.
	if direct := cmp.Or(had["no_proxy"], had["NO_PROXY"]); direct != "*" {
		set["NO_PROXY"] = strings.TrimPrefix(direct+",127.0.0.1", ",")
		set["no_proxy"] = set["NO_PROXY"]
	}
	environ = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return set[name] != ""
	})
	for _, name := range slices.Sorted(maps.Keys(set)) {
		environ = append(environ, name+"="+set[name])
	}
	return environ
}

// standsFor reports whether a vendor's SDK is to call this model. A relay to another machine stands for
// one vendor only, or the app's key for one would be sent to another.
func (m *Model) standsFor(vendor string) bool {
	if m.Scripted() || (suite.Endpoint{URL: m.table.URL}).IsLocal() {
		return true
	}
	switch address := strings.ToLower(m.table.URL); {
	case strings.Contains(address, "/openai"):
		return vendor == protocol.OpenAI
	case strings.Contains(address, "anthropic"):
		return vendor == protocol.Anthropic
	case strings.Contains(address, "generativelanguage.googleapis.com"):
		return vendor == protocol.Gemini
	default:
		return vendor == protocol.OpenAI
	}
}
