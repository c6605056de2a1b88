// Package protocol is the table of streaming APIs. Package wire has a file for
// each entry, which builds its requests and decodes its events.
package protocol

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Protocol is one streaming API.
type Protocol struct {
	Name string

	// Path matches the path of a full URL. Its group, if it has one, is the model.
	Path *regexp.Regexp
	// Control takes the place of what Path matches, to make a route that reaches no model.
	Control string
	// base recognises a URL whose path is still to be completed.
	base func(address *url.URL, path, model string) bool

	// keyHeader names the header that takes this key. Without one, the key goes as a bearer token.
	keyHeader func(address *url.URL, key string) string
	// Headers go with every request.
	Headers map[string]string
	// AWS takes AWS credentials in place of a key.
	AWS bool

	// ChatFields marks the protocol whose servers disagree on max_tokens and stream_options.
	ChatFields bool
	// CachesOnRequest matches the models that cache a prompt only when asked to.
	CachesOnRequest *regexp.Regexp
	// Unloads can take a model out of memory, and NoToolChoice cannot require a tool call.
	Unloads, NoToolChoice bool
	// App marks a protocol of applications, which choose their model and their tools themselves.
	App bool
}

// The names that other code refers to.
const (
	OpenAI    = "openai"
	Responses = "responses"
	Anthropic = "anthropic"
	Gemini    = "gemini"
	Ollama    = "ollama"
	Bedrock   = "bedrock"
	AISDK     = "ai-sdk"
	Custom    = "custom"
)

// OllamaPort is where Ollama listens unless told otherwise.
const OllamaPort = "11434"

// BedrockHost matches Bedrock's hosts. Its group is the region.
var BedrockHost = regexp.MustCompile(`(?:^|\.)bedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.`)

var table = []*Protocol{
	{
		Name: OpenAI, Path: regexp.MustCompile(`/chat/completions$`), Control: "/models",
		// Google and AWS have compatible routes beside their own.
		base:      func(_ *url.URL, path, _ string) bool { return strings.Contains(path, "/openai") },
		keyHeader: azureKeyHeader, ChatFields: true,
	},
	{
		Name: Responses, Path: regexp.MustCompile(`/responses$`), Control: "/models",
		keyHeader: azureKeyHeader,
	},
	{
		Name: Anthropic, Path: regexp.MustCompile(`/messages$`), Control: "/models",
		base: func(address *url.URL, path, model string) bool {
			return address.Hostname() == "api.anthropic.com" || isFoundryClaude(address, path, model)
		},
		keyHeader: func(address *url.URL, key string) string {
			return unless(IsAzure(address) && isEntraToken(key), "X-Api-Key")
		},
		Headers:         map[string]string{"Anthropic-Version": "2023-06-01"},
		CachesOnRequest: regexp.MustCompile(``),
	},
	{
		Name: Gemini, Path: regexp.MustCompile(`/models/([^/]+):(?:streamG|g)enerateContent$`), Control: "/models",
		base: func(address *url.URL, path, _ string) bool {
			return address.Hostname() == "generativelanguage.googleapis.com" || strings.HasSuffix(path, "/publishers/google")
		},
		// Vertex AI takes an OAuth token.
		keyHeader: func(_ *url.URL, key string) string { return unless(strings.HasPrefix(key, "ya29."), "X-Goog-Api-Key") },
	},
	{
		Name: Ollama, Path: regexp.MustCompile(`/api/chat$`), Control: "/api/version",
		base: func(address *url.URL, path, _ string) bool {
			return address.Port() == OllamaPort && (path == "" || path == "/api")
		},
		Unloads: true, NoToolChoice: true,
	},
	{
		Name: Bedrock, Path: regexp.MustCompile(`/model/(.+)/converse(?:-stream)?$`), Control: "/",
		base: func(address *url.URL, _, _ string) bool { return BedrockHost.MatchString(address.Hostname()) },
		AWS:  true,
		// Bedrock refuses a cache point for most other models.
		CachesOnRequest: regexp.MustCompile(`anthropic\.claude|amazon\.nova`),
	},
	{Name: AISDK, App: true, NoToolChoice: true},
	{Name: Custom, NoToolChoice: true},
}

func unless(asBearer bool, header string) string {
	if asBearer {
		return ""
	}
	return header
}

// Names lists the protocols.
func Names() (names []string) {
	for _, p := range table {
		names = append(names, p.Name)
	}
	return names
}

// Choices lists the protocols for a sentence: "a, b or c".
func Choices() string {
	names := Names()
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// Named returns nil for an unknown name.
func Named(name string) *Protocol { return find(func(p *Protocol) bool { return p.Name == name }) }

// Detect infers the protocol from a URL and its escaped path, which has no slash at its end.
func Detect(address *url.URL, path, model string) *Protocol {
	return cmp.Or(
		find(func(p *Protocol) bool { return p.Path != nil && p.Path.MatchString(path) }),
		find(func(p *Protocol) bool { return p.base != nil && p.base(address, path, model) }),
		Named(OpenAI),
	)
}

func find(matches func(*Protocol) bool) *Protocol {
	if i := slices.IndexFunc(table, matches); i >= 0 {
		return table[i]
	}
	return nil
}

// ModelIn returns the model that an escaped path names, if any.
func ModelIn(path string) string {
	match := azurePath.FindStringSubmatch(path)
	if p := find(func(p *Protocol) bool { return p.Path != nil && len(p.Path.FindStringSubmatch(path)) > 1 }); p != nil {
		match = p.Path.FindStringSubmatch(path)
	}
	if match == nil {
		return ""
	}
	model, _ := url.PathUnescape(match[1])
	return model
}

// Credential returns the header that carries a key to that address.
func (p *Protocol) Credential(address *url.URL, key string) (header, value string) {
	if p.keyHeader != nil && p.keyHeader(address, key) != "" {
		return p.keyHeader(address, key), key
	}
	return "Authorization", "Bearer " + key
}
