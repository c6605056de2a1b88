package wire

import (
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/suite"
)

const ollamaPort = "11434"

// These errors never quote the URL, which may hold a secret.
var (
	errNoURL   = errors.New("no URL to probe: set url in [endpoint], or pass --url")
	errNoModel = errors.New("no model to ask for: set model in [endpoint], or pass --model")
	errScheme  = errors.New("the URL must start with http:// or https://, as in http://localhost:8000/v1: mend url in [endpoint], or --url")
	errBadURL  = errors.New("the URL is not valid; it should look like https://api.example.com/v1: mend url in [endpoint], or --url")
)

func parseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	switch {
	case text == "":
		return nil, errNoURL
	case !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://"):
		return nil, errScheme
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || strings.Contains(address.RawQuery, " ") {
		return nil, errBadURL
	}
	if port := address.Port(); port != "" {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, errBadURL
		}
	}
	address.Host = strings.ToLower(address.Host)
	address.Fragment, address.RawFragment = "", ""
	return address, nil
}

// protocolName infers the protocol where the endpoint names none.
func protocolName(endpoint suite.Endpoint, address *url.URL) string {
	path, host := trimmedPath(address), address.Hostname()
	switch {
	case endpoint.Protocol != "":
		return endpoint.Protocol
	case endpoint.Body != "":
		return suite.ProtocolCustom
	case strings.HasSuffix(path, openAIPath):
		return suite.ProtocolOpenAI
	case strings.HasSuffix(path, responsesPath):
		return suite.ProtocolResponses
	case strings.HasSuffix(path, anthropicPath), host == "api.anthropic.com", isFoundryClaude(address, endpoint.Model):
		return suite.ProtocolAnthropic
	case geminiPath.MatchString(path):
		return suite.ProtocolGemini
	case bedrockPath.MatchString(path):
		return suite.ProtocolBedrock
	case strings.HasSuffix(path, ollamaPath), address.Port() == ollamaPort && (path == "" || path == "/api"):
		return suite.ProtocolOllama
	case strings.Contains(path, "/openai"): // The compatible routes of the two hosts below.
		return suite.ProtocolOpenAI
	case host == "generativelanguage.googleapis.com", strings.HasSuffix(path, "/publishers/google"):
		return suite.ProtocolGemini
	case bedrockHost.MatchString(host):
		return suite.ProtocolBedrock
	}
	return suite.ProtocolOpenAI
}

// modelName falls back on the model that a full URL names.
func modelName(endpoint suite.Endpoint, address *url.URL) string {
	if model := strings.TrimSpace(endpoint.Model); model != "" {
		return model
	}
	for _, pattern := range []*regexp.Regexp{geminiPath, bedrockPath, azurePath} {
		if match := pattern.FindStringSubmatch(trimmedPath(address)); match != nil {
			model, _ := url.PathUnescape(match[1])
			return model
		}
	}
	return ""
}

func trimmedPath(address *url.URL) string {
	return strings.TrimRight(address.EscapedPath(), "/")
}

func setPath(address *url.URL, escaped string) {
	address.Path, _ = url.PathUnescape(escaped)
	address.RawPath = escaped
}

// completePath ends the URL's path with last, and gives a bare host the root first.
func completePath(address *url.URL, root, last string) {
	path := trimmedPath(address)
	if path == "" {
		path = root
	}
	setPath(address, strings.TrimSuffix(path, last)+last)
}
