package protocol

import (
	"net/url"
	"regexp"
	"strings"
)

// FoundryRoot is where Microsoft Foundry serves Claude.
const FoundryRoot = "/anthropic"

var (
	// Other hosts on Azure, such as *.cloudapp.azure.com, are anybody's servers.
	azureHost = regexp.MustCompile(`\.((openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.(com|us))\.?$`)
	// azurePath also marks a gateway in front of Azure.
	azurePath = regexp.MustCompile(`/openai/deployments/([^/]+)`)
)

// IsAzure reports whether the address is one of Azure's AI services, or a gateway to one.
func IsAzure(address *url.URL) bool {
	return azureHost.MatchString(address.Hostname()) || azurePath.MatchString(address.Path)
}

func azureKeyHeader(address *url.URL, key string) string {
	return unless(!IsAzure(address) || isEntraToken(key), "Api-Key")
}

func isFoundryClaude(address *url.URL, path, model string) bool {
	return azureHost.MatchString(address.Hostname()) &&
		(strings.HasPrefix(path, FoundryRoot) || path == "" && strings.Contains(strings.ToLower(model), "claude"))
}

// isEntraToken tells a token, which is a JWT and goes as a bearer, from a key.
func isEntraToken(key string) bool { return strings.HasPrefix(key, "eyJ") }
