package suite

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// Endpoint is the [endpoint] section, or one of [endpoints.NAME].
type Endpoint struct {
	// Name is empty for [endpoint].
	Name string `toml:"-"`
	URL  string `toml:"url"`
	// ExactURL keeps the protocol's usual path from being added to URL.
	ExactURL bool `toml:"exact_url"`
	// Protocol is empty when it is to be inferred from the URL.
	Protocol string `toml:"protocol"`
	Model    string `toml:"model"`
	// APIKeyEnv names the variable that holds the key. When it is set, the key is required.
	APIKeyEnv string `toml:"api_key_env"`
	// APIKeyFile or OAuth takes its place. Only a client opens that file, and those of ClientCert and ClientKey.
	APIKeyFile string `toml:"api_key_file"`
	OAuth      *OAuth `toml:"oauth"`
	ClientCert string `toml:"client_cert"`
	ClientKey  string `toml:"client_key"`

	Timeout time.Duration `toml:"timeout"`
	// IdleTimeout is the longest silence in a response. Zero derives it from Timeout.
	IdleTimeout time.Duration `toml:"idle_timeout"`
	Connections string        `toml:"connections"`
	// RequestsPerMinute paces a round. Zero sends each request as soon as the last has ended.
	RequestsPerMinute float64 `toml:"requests_per_minute"`
	// Control is ControlOn, ControlOff, a path or a URL. Empty leaves it to the protocol.
	Control string `toml:"control"`
	// Compression asks for gzip, as the providers' SDKs do.
	Compression bool `toml:"compression"`
	// CAFile is relative to the suite. The reader puts its certificates in CA.
	CAFile string `toml:"ca_file"`
	CA     []byte `toml:"-"`
	// Headers may take values from the environment, as ${NAME}.
	Headers   map[string]string `toml:"headers"`
	ExtraBody map[string]any    `toml:"extra_body"`
	// ModelHeader names a response header that holds the served model.
	ModelHeader string `toml:"model_header"`
	// Region is the AWS region to sign for, where the URL does not show it.
	Region string `toml:"region"`
	// Setup is sent before the timed requests. History says who keeps that of a conversation.
	Setup   []Setup `toml:"setup"`
	History string  `toml:"history"`
	// Stream is read through Streams.
	Stream *bool `toml:"stream"`

	// Servers disagree on these fields. Left unset, each follows what the server accepts.
	TokenLimitField    string `toml:"token_limit_field"`
	StreamOptions      *bool  `toml:"stream_options"`
	SendTemperature    *bool  `toml:"send_temperature"`
	CacheMarker        *bool  `toml:"cache_marker"`
	ReasoningWithTools *bool  `toml:"reasoning_with_tools"`
	// Reasoning is ReasoningLeast to ask for the least effort that the server takes, where ExtraBody sets none.
	Reasoning string `toml:"reasoning"`

	// The remaining keys describe a custom endpoint. Body is a JSON template.
	Body             string `toml:"body"`
	Format           string `toml:"format"`
	ContentPath      string `toml:"content_path"`
	ContentEvent     string `toml:"content_event"`
	ModelPath        string `toml:"model_path"`
	EndMarker        string `toml:"end_marker"`
	EndPath          string `toml:"end_path"`
	ErrorPath        string `toml:"error_path"`
	InputTokensPath  string `toml:"input_tokens_path"`
	OutputTokensPath string `toml:"output_tokens_path"`
}

// DefaultTimeout bounds one request, from dispatch to the end of its stream.
const DefaultTimeout = 120 * time.Second

// slowestPace is the least requests_per_minute: a request every ten minutes.
const slowestPace = 0.1

// The values of connections.
const (
	ConnectionsKept  = "kept"
	ConnectionsFresh = "fresh"
)

// The values of token_limit_field.
const (
	FieldMaxTokens           = "max_tokens"
	FieldMaxCompletionTokens = "max_completion_tokens"
)

// The values of reasoning.
const (
	ReasoningDefault = "default"
	ReasoningLeast   = "least"
)

// The values of format.
const (
	FormatSSE    = "sse"
	FormatNDJSON = "ndjson"
	FormatText   = "text"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	longRun      = regexp.MustCompile(`[^_]{20,}`)
	headerName   = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
)

func (e *Endpoint) setDefaults() {
	e.Timeout = DefaultTimeout
	e.Connections = ConnectionsKept
	e.Compression = true
}

// validate leaves the URL and the model alone: flags and the environment may still supply them.
func (e *Endpoint) validate() error {
	if e.Timeout < time.Millisecond {
		return badKey("timeout", `must be a duration of 1ms or more, such as "120s"`)
	}
	if e.IdleTimeout != 0 && e.IdleTimeout < time.Millisecond {
		return badKey("idle_timeout", `must be a duration of 1ms or more, such as "60s"`)
	}
	if e.RequestsPerMinute != 0 && e.RequestsPerMinute < slowestPace {
		return badKey("requests_per_minute", "must be %v or more, not %v; leave it out for no pacing", slowestPace, e.RequestsPerMinute)
	}
	return cmp.Or(
		checkHeaderNames(e.Headers),
		e.checkCredentials(),
		checkChoice("protocol", e.Protocol, protocol.Names()...),
		checkChoice("connections", e.Connections, ConnectionsKept, ConnectionsFresh),
		checkChoice("token_limit_field", e.TokenLimitField, FieldMaxTokens, FieldMaxCompletionTokens),
		checkChoice("reasoning", e.Reasoning, ReasoningDefault, ReasoningLeast),
		checkChoice("format", e.Format, FormatSSE, FormatNDJSON, FormatText),
		checkExtraBody(e.ExtraBody),
		e.checkControl(),
		e.checkCustomKeys(),
		checkChoice("history", e.History, HistorySent, HistoryServer),
		e.checkSetup(),
	)
}

func checkHeaderNames(headers map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !headerName.MatchString(name) {
			return badKey("headers", "%q is not a header name", name)
		}
	}
	return nil
}

// looksLikeKey knows the many keys that are valid names by their long run of random characters.
func looksLikeKey(name string) bool {
	for _, run := range longRun.FindAllString(name, -1) {
		if strings.ContainsAny(run, "0123456789") || run != strings.ToUpper(run) && run != strings.ToLower(run) {
			return true
		}
	}
	return strings.HasPrefix(name, "AIza")
}

// IsLocal reports whether the URL names this machine, which a runner or a container takes for itself.
func (e Endpoint) IsLocal() bool {
	address, err := url.Parse(strings.TrimSpace(e.URL))
	if err != nil {
		return false
	}
	host := strings.ToLower(address.Hostname())
	ip := net.ParseIP(host)
	return strings.HasSuffix("."+host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

func (e Endpoint) isCustom() bool {
	return e.Protocol == protocol.Custom || e.Protocol == "" && e.Body != ""
}

// IsApp reports whether the endpoint is an application, which makes its own requests of a model.
func (e Endpoint) IsApp() bool {
	named := protocol.Named(e.Protocol)
	return e.isCustom() || named != nil && named.App
}

// Check validates an endpoint that flags built or changed.
func (e Endpoint) Check() error { return e.validate() }

// checkCustomKeys refuses a key that would otherwise be ignored.
func (e *Endpoint) checkCustomKeys() error {
	custom := e.isCustom()
	if custom && strings.TrimSpace(e.Body) == "" {
		return badKey("protocol", `"custom" needs a body template, such as body = '{"question": "{{prompt}}"}'`)
	}
	for _, setting := range []struct {
		key, value  string
		needsEvents bool
	}{
		{"body", e.Body, false},
		{"format", e.Format, false},
		{"end_marker", e.EndMarker, false},
		{"content_path", e.ContentPath, true},
		{"content_event", e.ContentEvent, true},
		{"model_path", e.ModelPath, true},
		{"end_path", e.EndPath, true},
		{"error_path", e.ErrorPath, true},
		{"input_tokens_path", e.InputTokensPath, true},
		{"output_tokens_path", e.OutputTokensPath, true},
	} {
		switch {
		case setting.value == "":
		case !custom:
			return badKey(setting.key, `applies only to protocol = "custom"; to add fields to a request, use extra_body`)
		case !e.Streams() && slices.Contains([]string{"format", "end_marker", "end_path", "content_event"}, setting.key):
			return badKey(setting.key, "does not apply to stream = false, where the whole reply is the answer: remove it")
		case setting.needsEvents && e.Format == FormatText:
			return badKey(setting.key, `does not apply to format = "text", which has no events; remove it, or use "sse" or "ndjson"`)
		}
	}
	return nil
}

func (e *Endpoint) readFiles(read func(name string) ([]byte, error)) error {
	if e.CAFile == "" {
		return nil
	}
	certificates, err := read(e.CAFile)
	if err != nil {
		return badKey("ca_file", "%v", err)
	}
	e.CA = certificates
	return nil
}
