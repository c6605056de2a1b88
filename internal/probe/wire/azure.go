package wire

import (
	"net/url"
	"regexp"
	"strings"
)

// foundryRoot is where Microsoft Foundry serves Claude.
const foundryRoot = "/anthropic"

var (
	// Other hosts on Azure, such as *.cloudapp.azure.com, are anybody's servers.
	azureHost = regexp.MustCompile(`\.((openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.(com|us))\.?$`)
	// azurePath also marks a gateway in front of Azure.
	azurePath = regexp.MustCompile(`/openai/deployments/([^/]+)`)
)

// OnAzure reports whether the endpoint is one of Azure's AI services, or a gateway to one.
func (a *API) OnAzure() bool { return isAzure(a.URL) }

func isAzure(address *url.URL) bool {
	return azureHost.MatchString(address.Hostname()) || azurePath.MatchString(address.Path)
}

func isFoundryClaude(address *url.URL, model string) bool {
	path := trimmedPath(address)
	return azureHost.MatchString(address.Hostname()) && !strings.HasSuffix(path, openAIPath) &&
		(strings.HasPrefix(path, foundryRoot) || path == "" && strings.Contains(strings.ToLower(model), "claude"))
}

// isEntraToken tells a token, which is a JWT and goes as a bearer, from a key.
func isEntraToken(key string) bool { return strings.HasPrefix(key, "eyJ") }
