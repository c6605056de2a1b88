package check

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestALedgerSideBySideGetsTheLiveVerdict(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		tm.defaults = true
		// An edit that costs about the tolerance keeps the check in doubt for longest.
		job := tm.against(withSystemOf(190, "old "), withSystemOf(190+45, "new "))
		for seed := range uint64(6) {
			tm.script(upstream.Config{TTFT: 200 * time.Millisecond, PerPromptToken: time.Millisecond, Chunks: 1, Jitter: 0.15, Seed: seed})
			job.Out = filepath.Join(t.TempDir(), "rows.jsonl")
			live, err := job.Check(t.Context(), tm.accepted)
			testkit.Must(t, err)
			if slices.ContainsFunc(live.Round.Rows, func(row ledger.Row) bool { return row.Attempt == ledger.ConfirmationAttempt }) {
				t.Error("there was a second attempt")
			}

			reading := tm.job
			reading.Ledgers = []string{job.Out}
			stored, err := reading.Check(t.Context(), tm.accepted)
			testkit.Must(t, err)
			t.Logf("%s after %d pairs", live.Verdict, live.Probes[0].Runs)
			if diff := cmp.Diff(live.Probes[0].Metrics, stored.Probes[0].Metrics); diff != "" || stored.Verdict != live.Verdict {
				t.Errorf("live a %s, and stored a %s:\n%s", live.Verdict, stored.Verdict, diff)
			}
		}
	})
}
