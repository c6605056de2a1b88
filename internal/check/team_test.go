package check

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

var (
	usual  = upstream.Config{Model: "m-1", TTFT: 200 * time.Millisecond, Gap: 10 * time.Millisecond, Jitter: 0.05}
	slowed = upstream.Config{Model: "m-1", TTFT: 500 * time.Millisecond, Gap: 10 * time.Millisecond, Jitter: 0.05}
)

const twoProbes = `
[[probe]]
name = "a"
prompt = "one"
[[probe]]
name = "b"
prompt = "two"
`

// A team has a scripted endpoint on the fake clock, a suite and a baseline of one round.
type team struct {
	t        *testing.T
	job      Job
	accepted *baseline.File
	endpoint *upstream.Server
	// files lie beside the suite.
	files map[string]string
	// defaults leaves each later suite as it is read.
	defaults bool

	mutex sync.Mutex
	// sent counts the model requests since the last script, and before is told of each.
	sent   int
	before func(sent int, w http.ResponseWriter, r *http.Request) (answered bool)
}

func withTeam(t *testing.T, suiteText string, test func(*testing.T, *team)) {
	t.Helper()
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		tm := &team{t: t, accepted: new(baseline.File), endpoint: upstream.New(usual)}
		tm.job = Job{Meter: progress.New(io.Discard), LoadWatcher: unwatched{}, ClientOptions: []probe.Option{probe.WithDialer(network.Dial)}}
		tm.job.Settings.Choices = suite.Choices{URL: network.Serve(t, tm) + "/v1", Model: "m", Load: strings.Contains(suiteText, "[load]")}
		tm.edit(suiteText)
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		_, err = Record(tm.accepted, rounds, nil, false, gate.DefaultOptions())
		testkit.Must(t, err)
		tm.script(usual)
		test(t, tm)
	})
}

func (tm *team) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		tm.mutex.Lock()
		tm.sent++
		sent, before := tm.sent, tm.before
		tm.mutex.Unlock()
		if before != nil && before(sent, w, r) {
			return
		}
	}
	tm.endpoint.ServeHTTP(w, r)
}

func (tm *team) edit(suiteText string) {
	tm.t.Helper()
	file, err := suite.Parse("suite", []byte(suiteText), func(name string) ([]byte, error) { return []byte(tm.files[name]), nil })
	testkit.Must(tm.t, err)
	// Tests count requests, so they name the defaults that change the count where they want them.
	if !tm.defaults && !strings.Contains(suiteText, "min_runs") {
		file.Gate.MinRuns = 0
	}
	if !tm.defaults && !strings.Contains(suiteText, "fingerprint") {
		file.Identity.Fingerprint = false
	}
	tm.job.Settings, err = suite.Resolve(file, tm.job.Settings.Choices, testkit.Env(nil))
	testkit.Must(tm.t, err)
}

func (tm *team) script(config upstream.Config) {
	tm.endpoint.Set(config)
	tm.sent, tm.before = 0, nil
}

// from changes the script with the request of that number.
func (tm *team) from(request int, config upstream.Config) {
	tm.before = func(sent int, _ http.ResponseWriter, _ *http.Request) bool {
		if sent == request {
			tm.endpoint.Set(config)
		}
		return false
	}
}

func (tm *team) expect(job Job, code exit.Code, phrases ...string) Outcome {
	tm.t.Helper()
	outcome, err := job.Check(tm.t.Context(), tm.accepted)
	testkit.Must(tm.t, err)
	said := outcome.Notes
	said = append(said, finding.Words(outcome.Findings)...)
	for _, p := range outcome.Probes {
		said = append(append(said, p.Cause.String()), finding.Words(p.Notes)...)
	}
	text := strings.Join(said, "\n")
	if outcome.ExitCode() != code {
		tm.t.Fatalf("exit code %d, want %d: %s\n%s", outcome.ExitCode(), code, outcome.Verdict, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			tm.t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
	return outcome
}

// keeping returns a job that writes a ledger, and one that reads it.
func (tm *team) keeping() (live, stored Job) {
	live, stored = tm.job, tm.job
	live.Out = filepath.Join(tm.t.TempDir(), "rows.jsonl")
	stored.Ledgers = []string{live.Out}
	return live, stored
}
