package action

import (
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// secrets are what must appear in no output. The runner masks its own log, but
// never a file or a comment.
type secrets struct {
	// mutex also orders the log's writes, since a key may be renewed while other endpoints are probed.
	mutex  sync.Mutex
	runner *runner.Runner
	values []string
	// hasKey tells whether any key was given.
	hasKey bool
}

// add has the runner mask the keys, and redact remove them.
func (s *secrets) add(keys ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, key := range keys {
		s.runner.Mask(key)
		s.known(key)
		s.hasKey = s.hasKey || strings.TrimSpace(key) != ""
	}
}

// known adds a secret that the runner masks already.
func (s *secrets) known(secret string) {
	if secret = strings.TrimSpace(secret); len(secret) >= safe.ShortestSecret && !slices.Contains(s.values, secret) {
		// Markdown writes an underscore with a backslash.
		s.values = append(s.values, secret, strings.ReplaceAll(secret, "_", `\_`))
	}
}

func (s *secrets) redact(text string) string {
	for _, secret := range s.values {
		text = strings.ReplaceAll(text, secret, "[hidden]") // no longer than the shortest secret
	}
	return text
}

// A logWriter keeps secrets and workflow commands out of the log. Each write must be whole lines.
type logWriter struct {
	to      io.Writer
	secrets *secrets
}

func (w logWriter) Write(text []byte) (int, error) {
	w.secrets.mutex.Lock()
	defer w.secrets.mutex.Unlock()
	_, err := io.WriteString(w.to, safe.Lines(w.secrets.redact(string(text))))
	return len(text), err
}
