package check

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// against returns the job that pairs one suite with an earlier one.
func (tm *team) against(earlier, later string) Job {
	tm.edit(earlier)
	old := tm.job.Settings.Suite
	tm.edit(later)
	job := tm.job
	job.Settings, tm.accepted = job.Settings.Against(old), new(baseline.File)
	return job
}

func withSystemOf(tokens int, word string) string {
	return fmt.Sprintf("[[probe]]\nname = 'a'\nprompt = 'x'\nsystem = %q\n", strings.Repeat(word, tokens))
}

var editChecks = flag.Int("edit-checks", 20, "how many checks TestHowSmallAnEditIsSeen makes of each case")

// The endpoint takes 400 ms for the old request, and a millisecond more for each token that is added.
func TestHowSmallAnEditIsSeen(t *testing.T) {
	checks := *editChecks
	for _, c := range []struct {
		jitter      float64
		percent     int
		least, most float64
	}{
		{0.05, 0, 0, 0}, {0.05, 15, 0.9, 1},
		{0.10, 0, 0, 0.05}, {0.10, 15, 0.6, 1},
		{0.20, 0, 0, 0.05}, {0.20, 15, 0.1, 1}, {0.20, 30, 0.7, 1},
	} {
		withTeam(t, twoProbes, func(t *testing.T, tm *team) {
			job, failed := tm.against(withSystemOf(190, "old "), withSystemOf(190+4*c.percent, "new ")), 0
			for seed := range checks {
				tm.script(upstream.Config{TTFT: 200 * time.Millisecond, PerPromptToken: time.Millisecond, Chunks: 1, Jitter: c.jitter, Seed: uint64(seed)})
				outcome, err := job.Check(t.Context(), tm.accepted)
				testkit.Must(t, err)
				if outcome.Verdict != gate.Pass {
					failed++
				}
			}
			t.Logf("requests vary by %.0f%%, the edit costs %d%%: %d of %d checks fail", 100*c.jitter, c.percent, failed, checks)
			if share := float64(failed) / float64(checks); share < c.least || share > c.most {
				t.Errorf("want a share from %v to %v", c.least, c.most)
			}
		})
	}
}

func TestNoPolicyExcusesFailures(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		long := 0
		failLongOnes := func(_ int, w http.ResponseWriter, r *http.Request) bool {
			if r.ContentLength <= 1000 {
				return false
			}
			long++
			if long%3 == 0 {
				w.WriteHeader(http.StatusInternalServerError)
			}
			return long%3 == 0
		}
		job := tm.against(withSystemOf(1, "old "), withSystemOf(500, "new "))
		job.Edits.Accepted, tm.before = true, failLongOnes
		if outcome := tm.expect(job, exit.Failed); outcome.Probes[0].Reason != gate.ReasonErrors {
			t.Errorf("%+v", outcome.Probes[0])
		}
		const other = "[[probe]]\nname = 'b'\nprompt = 'x'\n"
		long = 0
		tm.expect(tm.against(other, other+withSystemOf(500, "new ")), exit.Inconclusive, "only 20 of its 30 requests were answered")
	})
}

func TestALimitHoldsANewProbeAndNotARemovedOne(t *testing.T) {
	const kept = "[[limit]]\nmetric = 'ttft'\nmax = '400ms'\n[[probe]]\nname = 'b'\nprompt = 'x'\n"
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		tm.script(upstream.Config{TTFT: 100 * time.Millisecond, PerPromptToken: time.Millisecond, Chunks: 1})
		tm.expect(tm.against(kept, kept+withSystemOf(500, "new ")), exit.Failed)
		if edits := tm.expect(tm.against(kept+withSystemOf(500, "old "), kept), exit.OK).Edits(); !edits[1].Is(gate.Removed) || edits[1].Before.TTFT < 600 {
			t.Errorf("%+v", edits)
		}
	})
}

func TestEachArmAsksForItsOwnEndpointsReasoning(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		probe := withSystemOf(1, "old ")
		job := tm.against("[endpoint]\nreasoning = 'least'\n"+probe, probe)
		tm.before = func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if !bytes.Contains(body, []byte("reasoning_effort")) {
				time.Sleep(time.Second)
			}
			return false
		}
		if edit := tm.expect(job, exit.Failed).Edits()[0]; !edit.Is("reasoning") {
			t.Errorf("%+v", edit)
		}
	})
}

func TestEachArmSendsItsOwnEndpointsExtraBody(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		effort := func(level string) string {
			return fmt.Sprintf("[endpoint]\nextra_body = {reasoning_effort = %q}\n", level) + withSystemOf(1, "old ")
		}
		job := tm.against(effort("low"), effort("much higher than that"))
		shortest := int64(1 << 20)
		tm.before = func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			if shortest = min(shortest, r.ContentLength); r.ContentLength > shortest {
				time.Sleep(time.Second)
			}
			return false
		}
		if edit := tm.expect(job, exit.Failed).Edits()[0]; !edit.Is("extra_body") {
			t.Errorf("%+v", edit)
		}
	})
}
