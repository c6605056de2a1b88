package suite

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const (
	// MaxSecretFile holds any token, and a long chain of certificates.
	MaxSecretFile = 1 << 20
	// LongSecret is too long to be part of another text by chance, as the dummy key "ollama" may be.
	LongSecret = 12
)

// privateKey matches the start of one in PEM, also inside a JSON string, and not prose that speaks of one.
var privateKey = regexp.MustCompile(`PRIVATE KEY-----(\s|\\[rn])*[A-Za-z0-9+/]{60}`)

var (
	// settingLine is any line of a file such as .env, .npmrc or AWS's credentials.
	settingLine   = regexp.MustCompile(`^\s*($|[#;]|\[.*\]\s*$|(export\s+)?[^\s=]+\s*=)`)
	secretSetting = regexp.MustCompile(`(?im)^\s*(export\s+)?[^\s=#;]*(key|token|secret|password)[ \t]*=[ \t]*["']?[^\s"']{12}`)
)

// ambientVariables hold keys that are used although no suite names them.
var ambientVariables = []string{DefaultKeyVariable, "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}

// A SentFile is a file whose text goes into a request.
type SentFile struct {
	Key, Name string
	Text      []byte
}

// Guarded are secrets that a suite does not name itself.
type Guarded struct {
	Endpoints []Endpoint
	Values    []string
}

// Guarding returns the suite with more secrets that no prompt may hold: those of another version of it, and the values.
func (s Suite) Guarding(other Suite, values ...string) Suite {
	s.Guarded = Guarded{slices.Concat(s.Guarded.Endpoints, other.allEndpoints()), slices.Concat(s.Guarded.Values, values)}
	return s
}

func (s Suite) allEndpoints() []Endpoint {
	return append(slices.Collect(maps.Values(s.Endpoints)), s.Endpoint)
}

// ReadsFiles reports whether any probe's request comes from a file.
func (s Suite) ReadsFiles() bool {
	return slices.ContainsFunc(s.Probes, func(p Probe) bool { return len(p.Files) > 0 })
}

// CheckPrivacy refuses probes that would send a secret as a prompt, or a request to a server that its own suite does not send it to.
// Files are known by what they hold, so a copy, a link or another name makes no difference.
func (s Settings) CheckPrivacy(probes []Probe) error {
	secrets := s.Secrets()
	for _, probe := range probes {
		if probe.Edit != nil && probe.Edit.Astray != nil {
			return probe.Edit.Astray
		}
		files := probe.Files
		if before := probe.Earlier(); before != nil {
			files = slices.Concat(files, before.Files)
		}
		for _, file := range files {
			if file.holdsAny(secrets) {
				return fmt.Errorf("%s of probe %s: %s holds a credential, which is never sent as a prompt, so nothing was sent: "+
					"name another file, or take the credential out of it", file.Key, safe.Code(probe.Name), safe.Code(file.Name))
			}
		}
	}
	return nil
}

func (f SentFile) holdsAny(secrets []string) bool {
	// Some writers of JSON escape a slash, which many keys have.
	whole := bytes.ReplaceAll(bytes.TrimSpace(f.Text), []byte(`\/`), []byte("/"))
	return privateKey.Match(whole) || setsSecret(whole) || slices.ContainsFunc(secrets, func(secret string) bool {
		return string(whole) == secret || len(secret) >= LongSecret && bytes.Contains(whole, []byte(secret))
	})
}

// setsSecret reports whether a file is nothing but settings, one of which is a secret. A prompt may quote such a line.
func setsSecret(text []byte) bool {
	for line := range bytes.Lines(text) {
		if !settingLine.Match(line) {
			return false
		}
	}
	return secretSetting.Match(text)
}

// Secrets returns every credential that the run knows of, whether or not it is used.
func (s Settings) Secrets() (secrets []string) {
	values := append([]string{s.Choices.Key, s.Choices.Against.Key}, s.Guarded.Values...)
	variables := append([]string{s.Choices.Against.KeyEnv}, ambientVariables...)
	for _, endpoint := range append(s.allEndpoints(), s.Guarded.Endpoints...) {
		variables = append(variables, endpoint.secretVariables()...)
		for _, path := range endpoint.SecretFiles() {
			data, _ := textfile.Read(path, MaxSecretFile) // The client that needs the file reports what is wrong with it.
			values = append(values, firstSecretLine(string(data)))
		}
	}
	for _, variable := range variables {
		if variable != "" {
			values = append(values, s.Getenv(variable))
		}
	}
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// firstSecretLine returns a key, or the first line inside a PEM block. That finds the file whatever its line ends.
func firstSecretLine(text string) string {
	if _, block, isPEM := strings.Cut(text, "-----BEGIN"); isPEM {
		_, text, _ = strings.Cut(block, "-----")
	}
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// secretVariables returns the names of those that hold the endpoint's credentials.
func (e Endpoint) secretVariables() []string {
	variables := append(e.setupVariables(), e.APIKeyEnv)
	if e.OAuth != nil {
		variables = append(variables, e.OAuth.ClientSecretEnv)
	}
	for name, value := range e.Headers {
		for _, variable := range variablesIn(value) {
			// Another header may well carry the product's name, which prompts mention.
			if IsSecretName(name) || IsSecretName(variable) {
				variables = append(variables, variable)
			}
		}
	}
	return variables
}
