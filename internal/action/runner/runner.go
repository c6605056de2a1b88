// Package runner speaks the protocol of the GitHub Actions runner: inputs,
// outputs, the job summary, annotations and the triggering event.
//
// Runner has the few calls that tokenlag needs of a library such as
// sethvargo/go-githubactions, which could take its place.
package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// MaxSummaryBytes is the size above which the runner drops a step's summary whole.
const MaxSummaryBytes = 1 << 20

// A Runner is one step's view of the runner.
type Runner struct {
	getenv func(string) string
	log    io.Writer
}

// New returns the runner that getenv describes. Workflow commands go to log.
func New(getenv func(string) string, log io.Writer) *Runner {
	return &Runner{getenv: getenv, log: log}
}

// Input returns an input without the space around it, or "" when it is unset.
//
// The runner keeps a name's hyphens. Underscores are read too, because a
// composite action has to pass its inputs through a shell.
func (r *Runner) Input(name string) string {
	variable := "INPUT_" + strings.ToUpper(name)
	if value := strings.TrimSpace(r.getenv(variable)); value != "" {
		return value
	}
	return strings.TrimSpace(r.getenv(strings.ReplaceAll(variable, "-", "_")))
}

// SetOutput sets an output of the step.
func (r *Runner) SetOutput(name, value string) error {
	// No value can end itself early with a delimiter that it cannot know.
	delimiter := "tokenlag_" + rand.Text()
	return r.appendTo("GITHUB_OUTPUT", fmt.Sprintf("%s<<%s\n%s\n%s\n", name, delimiter, value, delimiter))
}

// AddSummary appends Markdown to the job summary.
func (r *Runner) AddSummary(markdown string) error {
	return r.appendTo("GITHUB_STEP_SUMMARY", markdown)
}

// appendTo appends to the file that a variable names. Outside a runner there is none.
func (r *Runner) appendTo(variable, text string) error {
	path := r.getenv(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", variable, err)
	}
	return nil
}

// A Level is the severity of an annotation.
type Level string

// The levels.
const (
	Notice  Level = "notice"
	Warning Level = "warning"
	Error   Level = "error"
)

var (
	dataEscaper     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// Annotate shows a message on the run's page. Neither text can start another command.
func (r *Runner) Annotate(level Level, title, message string) {
	fmt.Fprintf(r.log, "::%s title=%s::%s\n", level,
		propertyEscaper.Replace(safe.Line(title)), dataEscaper.Replace(safe.Lines(message)))
}

// Mask has the runner hide a secret in the log, the annotations and the summary from now on.
func (r *Runner) Mask(secret string) {
	if secret = strings.TrimSpace(secret); secret != "" {
		fmt.Fprintf(r.log, "::add-mask::%s\n", dataEscaper.Replace(secret))
	}
}
