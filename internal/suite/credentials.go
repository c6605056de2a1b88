package suite

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// OAuth is an endpoint's oauth table: the client credentials that a token is asked for with.
type OAuth struct {
	TokenURL        string   `toml:"token_url"`
	ClientID        string   `toml:"client_id"`
	ClientSecretEnv string   `toml:"client_secret_env"`
	Scopes          []string `toml:"scopes"`
	// Params are more fields of the token request, such as an audience.
	Params map[string]string `toml:"params"`
}

func (o *OAuth) setDefaults() {}

// validate quotes no value, since any of them may be the secret by mistake.
func (o *OAuth) validate() error {
	address, err := url.Parse(o.TokenURL)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return badKey("token_url", `must be where tokens are issued, such as "https://login.example.com/oauth2/token"`)
	case o.ClientID == "":
		return badKey("client_id", `is needed, such as client_id = "latency-gate"`)
	case !isVariable(o.ClientSecretEnv):
		return badKey("client_secret_env", `must be the name of an environment variable, such as "CLIENT_SECRET", never the secret itself`)
	}
	for _, name := range []string{"client_id", "client_secret", "scope", "grant_type"} {
		if _, set := o.Params[name]; set {
			return badKey("params", "may not set %q, which tokenlag fills in from client_id, client_secret_env and scopes", name)
		}
	}
	return nil
}

var secretName = regexp.MustCompile(`(?i)auth|key|token|secret|cookie|passw|passphrase|sig|code|(^|[_.-])pass($|[_.-])|[_.-]pwd?($|[_.-])`)

// IsSecretName reports whether the name of a header or a variable says that it holds a secret.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

func isVariable(name string) bool { return variableName.MatchString(name) && !looksLikeKey(name) }

// A secretFile is a key of an endpoint that names a file with a credential.
type secretFile struct {
	key  string
	path *string
}

func (e *Endpoint) secretFiles() []secretFile {
	return []secretFile{{"api_key_file", &e.APIKeyFile}, {"client_cert", &e.ClientCert}, {"client_key", &e.ClientKey}}
}

// SecretFiles returns the paths of the endpoint's files that hold credentials.
func (e Endpoint) SecretFiles() (paths []string) {
	for _, file := range e.secretFiles() {
		if *file.path != "" {
			paths = append(paths, *file.path)
		}
	}
	return paths
}

// checkCredentials quotes no value, since it may well be the key.
func (e *Endpoint) checkCredentials() error {
	for _, file := range e.secretFiles() {
		if strings.Contains(*file.path, "\n") || strings.Contains(*file.path, "-----BEGIN") {
			return badKey(file.key, "must be the name of a file, never what the file holds")
		}
	}
	switch {
	case e.APIKeyEnv != "" && !isVariable(e.APIKeyEnv):
		return badKey("api_key_env", `must be the name of an environment variable, such as "API_KEY", never the key itself`)
	case e.APIKeyFile != "" && e.APIKeyEnv != "":
		return badKey("api_key_file", "give api_key_env or api_key_file, not both")
	case e.OAuth != nil && e.APIKeyEnv+e.APIKeyFile != "":
		return badKey("oauth", "takes the place of api_key_env and api_key_file: remove one, or send a second key through headers")
	case e.ClientKey != "" && e.ClientCert == "":
		return badKey("client_key", "needs client_cert, the file with its certificate")
	}
	return nil
}

// ShownPath returns the path of a secret file for a message, without a key that was pasted in its place.
func ShownPath(path string) string {
	if looksLikeKey(strings.NewReplacer("-", "_", ".", "_").Replace(filepath.Base(path))) {
		return "the file that it names"
	}
	return path
}

// place finds the app's folder and the files that hold credentials, for the suite at path.
// They are on this machine wherever the suite was read.
func (s *Suite) place(path string) {
	if s.Serve != nil {
		s.Serve.Folder = filepath.Dir(path)
	}
	s.Endpoint.placeSecretFiles(path)
	for name, endpoint := range s.Endpoints {
		endpoint.placeSecretFiles(path)
		s.Endpoints[name] = endpoint
	}
}

func (e *Endpoint) placeSecretFiles(suitePath string) {
	for _, file := range e.secretFiles() {
		name := withSlashes(*file.path)
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
			name = filepath.Join(home, name[2:])
		}
		if name != "" {
			*file.path = beside(suitePath, name)
		}
	}
}

// HasRenewableKey reports whether the endpoint's key comes from a file or from OAuth.
func (e Endpoint) HasRenewableKey() bool { return e.APIKeyFile != "" || e.OAuth != nil }
