package safe

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Removed stands in a message for a secret.
const Removed = "[removed]"

// ShortestSecret spares the stand-in keys of local servers, such as "test" and "ollama", which are also ordinary words.
const ShortestSecret = 8

var (
	// vendorKey knows the keys that say what they are.
	vendorKey = regexp.MustCompile(`\b((sk|xai|pplx|nvapi|csk)-|(sk|gsk|hf|r8|fw)_|AIza|eyJ|ya29\.)[\w-]{16,}`)
	// randomName is a name with a long run of letters and digits, or a UUID. In a path it may be a key, or only an ID.
	randomName = regexp.MustCompile(`[\w-]*([A-Za-z0-9]{20,}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})[\w-]*`)
	// shortKey is too short to be taken for a secret, but is no word either, as sk-1234.
	shortKey = regexp.MustCompile(`^\D{3,}\d{2,}`)
	keyField = regexp.MustCompile(`(?i)key|token|secret|passw|^(auth|authorization|sig|signature|code)$`)
)

// URL returns a URL without its credentials and query. In its host and path, it
// masks the secrets that are given, and whatever else looks like a key.
func URL(address *url.URL, secrets ...string) string {
	shown := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}
	secrets = append(KeysIn(address), secrets...)
	// The decoded form comes second, for a key with characters that a URL escapes.
	plain := address.Scheme + "://" + address.Host + address.Path
	if masked := Mask(plain, secrets); masked != plain {
		return Line(masked)
	}
	return Mask(shown.String(), secrets)
}

// KeysIn returns the parts of a URL's host and path that may be keys.
func KeysIn(address *url.URL) []string {
	names := slices.DeleteFunc(randomName.FindAllString(address.Path, -1), func(name string) bool {
		return !strings.ContainsAny(name, "0123456789")
	})
	return append(vendorKey.FindAllString(address.Host+address.Path, -1), names...)
}

// HoldsKey reports whether a URL surely holds a credential: a password, a field named for one, a vendor's key or one of the secrets.
func HoldsKey(address *url.URL, secrets ...string) bool {
	for name := range address.Query() {
		if keyField.MatchString(name) {
			return true
		}
	}
	query, _ := url.PathUnescape(address.RawQuery)
	plain := address.Host + address.Path + "?" + query + "#" + address.Fragment
	return address.User != nil || vendorKey.MatchString(plain) || Mask(plain, secrets) != plain
}

// Mask removes the secrets from a text. It ignores letter case, which a host name loses.
// The longest secret goes first, since it may hold a shorter one.
func Mask(text string, secrets []string) string {
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		secret = strings.ToValidUTF8(strings.TrimSpace(secret), "")
		isThere := strings.Contains(strings.ToLower(text), strings.ToLower(secret))
		if isThere && (len(secret) >= ShortestSecret || shortKey.MatchString(secret)) {
			text = regexp.MustCompile(`(?i)`+regexp.QuoteMeta(secret)).ReplaceAllLiteralString(text, Removed)
		}
	}
	return text
}
