// Package progress shows a round as it runs: a bar on a terminal, plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tokenlag/tokenlag/internal/ledger"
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
	counted run
	resent  int
}

type run struct {
	probe  string
	arm    ledger.Arm
	number int
}

// New returns a Meter that writes to out.
func New(out io.Writer) *Meter { return &Meter{out: out, terminal: IsTerminal(out)} }

// Start announces an attempt of so many requests.
func (m *Meter) Start(title string, requests int) {
	m.Say(fmt.Sprintf("%s: %d requests", title, requests))
	if m.terminal {
		m.bar = progressbar.NewOptions(requests,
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
	switch this := (run{row.Probe, row.Arm, row.Run}); {
	case row.Error == ledger.ErrorResent && row.Status == http.StatusUnauthorized:
		m.Say(fmt.Sprintf("  %s run %d: the key has expired, so the run is sent again with a new one", row.Probe, row.Run))
	case row.Error == ledger.ErrorResent:
		m.resent++
	case row.RateLimited(), m.bar != nil && this == m.counted:
	case m.bar != nil:
		m.counted = this
		m.bar.Describe(safe.Line(row.Probe))
		_ = m.bar.Add(1) // A bar that cannot be drawn must not end the round.
	case row.OK && row.Arm != ledger.ArmBase && (row.Run%runsPerLine == 0 || row.Run == row.PlannedRuns):
		m.Say(fmt.Sprintf("  %s run %d/%d: first token after %.0f ms", row.Probe, row.Run, row.PlannedRuns, row.TTFT.Value))
	}
}

// Stopped tells why a probe ends with this row, before its planned runs.
func (m *Meter) Stopped(row ledger.Row) {
	why := map[string]string{
		ledger.StoppedSettled: "more runs would not change its verdict",
		ledger.StoppedFailing: "so many requests have failed that it fails whatever follows",
	}[row.Stopped]
	if why != "" {
		m.Say(fmt.Sprintf("  %s stops after run %d: %s", row.Probe, row.Run, why))
	}
}

// Finish takes the bar away, and tells of requests that were sent again.
func (m *Meter) Finish() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
	if m.resent > 0 {
		m.Say(fmt.Sprintf("  The server closed the connection on %s before answering. Each was sent again, and counts as no failure.", words.Plural(m.resent, "request")))
	}
	m.counted, m.resent = run{}, 0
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
