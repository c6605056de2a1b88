// Package progress shows a round as it runs: a bar on a terminal, plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// runsPerLine spaces the plain lines, so that a log shows life without a line a request.
const runsPerLine = 10

// IsTerminal reports whether w is a terminal that can redraw a line.
func IsTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// A Meter follows the rounds of one command.
type Meter struct {
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar
	// counted is the run that the bar counted last.
	counted runKey
	resent  int
}

type runKey struct {
	probe              string
	arm                ledger.Arm
	number, turn, user int
}

// New returns a Meter that writes to out.
func New(out io.Writer) *Meter { return &Meter{out: out, terminal: IsTerminal(out)} }

// Start announces an attempt.
func (m *Meter) Start(attempt run.Attempt) {
	title := "Probing " + strings.Join(attempt.URLs, ", ")
	if attempt.Second {
		title = "Measuring once more before failing"
	} else if attempt.Against != "" {
		title += " against " + attempt.Against
	}
	if attempt.Requests == 0 {
		m.Say(title)
		return
	}
	count := words.Plural(attempt.Requests, "request")
	if attempt.UntilSure {
		count = "up to " + count
	}
	m.Say(title + ": " + count)
	if m.terminal {
		m.bar = progressbar.NewOptions(attempt.Requests,
			progressbar.OptionSetWriter(m.out),
			progressbar.OptionSetWidth(20),
			progressbar.OptionShowCount(),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true),
		)
	}
}

// Advance counts a finished request. A run counts once, however often it is sent.
func (m *Meter) Advance(row ledger.Row) {
	switch this := (runKey{row.Probe, row.Arm, row.Run, row.Turn, row.User}); {
	case row.Error == ledger.ErrorResent && row.Status == http.StatusUnauthorized:
		m.Say(fmt.Sprintf("  %s run %d: the key has expired, so the run is sent again with a new one", row.Probe, row.Run))
	case row.Error == ledger.ErrorResent:
		m.resent++
	case row.RateLimited(), m.bar != nil && this == m.counted:
	case m.bar != nil:
		m.counted = this
		m.bar.Describe(safe.Line(row.Probe))
		_ = m.bar.Add(1) // A bar that cannot be drawn must not end the round.
	case row.OK && row.Arm != ledger.ArmBase && row.Turn <= 1 && row.User <= 1 && (row.Run%runsPerLine == 0 || row.Run == row.PlannedRuns):
		m.Say(fmt.Sprintf("  %s run %d/%d: first token after %.0f ms", row.Probe, row.Run, row.PlannedRuns, row.TTFT.Value))
	}
	if why := whyStopped[row.Stopped]; why != "" {
		m.Say(fmt.Sprintf("  %s stops after run %d: %s", row.Probe, row.Run, why))
	}
}

var whyStopped = map[string]string{
	ledger.StoppedSettled: "more runs would not change its verdict",
	ledger.StoppedFailing: "so many requests have failed that it fails whatever follows",
}

// Failed tells why a request failed.
func (m *Meter) Failed(row ledger.Row, why string) {
	m.Say(fmt.Sprintf("  %s run %d failed: %s", row.ProbeKey(), row.Run, why))
}

// Remark passes on what a client says of the way that it measures.
func (m *Meter) Remark(remark string) { m.Say("  " + remark) }

// Fingerprint tells of a step in taking one.
func (m *Meter) Fingerprint(event run.Fingerprinting) {
	if event.Step == run.FingerprintBegun {
		m.Say(FingerprintSentence(event))
	} else {
		m.Remark(FingerprintSentence(event))
	}
}

// FingerprintSentence words a step in taking a fingerprint.
func FingerprintSentence(event run.Fingerprinting) string {
	return map[run.FingerprintStep]string{
		run.FingerprintBegun:     "Taking the fingerprint of " + event.Model,
		run.FingerprintRepeated:  "It differs, so it is taken once more",
		run.FingerprintRefused:   fmt.Sprintf("The server gave no fingerprint of %s.", safe.Code(event.Model)),
		run.FingerprintOutOfTime: "The deadline came while the fingerprint was being taken.",
	}[event.Step]
}

// Finish takes the bar away, and tells of requests that were sent again.
func (m *Meter) Finish() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
	if m.resent > 0 {
		m.Say(fmt.Sprintf("  The server closed the connection on %s before answering. Each was sent again, and counts as no failure.",

			words.Plural(m.resent, "request")))
	}
	m.counted, m.resent = runKey{}, 0
}

// Say prints a line, above the bar if there is one.
func (m *Meter) Say(line string) {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	fmt.Fprintln(m.out, safe.Line(line))
}

// Warn prints a warning.
func (m *Meter) Warn(warning string) { m.Say("warning: " + warning) }
