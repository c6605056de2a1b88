package check

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

func storedRound(day int, tag string, ttft float64, probes ...string) []ledger.Row {
	like := ledger.Row{Round: fmt.Sprint("r", day), Tag: tag, Time: time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC)}
	return fakeround.Round{Like: like, Probes: probes, TTFT: ttft, Seed: uint64(day)}.Rows()
}

// readingTeam has a baseline of the rows, and reads the ledgers that it is given.
func readingTeam(t *testing.T, accepted []ledger.Row, ledgers ...string) *team {
	t.Helper()
	tm := &team{t: t, accepted: new(baseline.File), job: Job{Meter: progress.New(io.Discard), Ledgers: ledgers}}
	tm.job.Settings.Suite = suite.Default()
	for _, round := range ledger.Rounds(accepted) {
		for _, name := range round.Probes() {
			testkit.Must(t, tm.accepted.Add(round.Tag, name, round.Gate(name, ledger.ArmHead)))
		}
	}
	return tm
}

func TestEveryProbeOfEveryLedgerIsJudged(t *testing.T) {
	accepted := slices.Concat(storedRound(1, "eu", 200, "a", "b"), storedRound(1, "us", 200, "a"))
	for name, c := range map[string]struct {
		ledgers [][]ledger.Row
		code    exit.Code
		judged  string
		note    string
	}{
		"the earlier ledger is slow": {[][]ledger.Row{storedRound(2, "eu", 2000, "a"), storedRound(3, "eu", 200, "b")}, exit.Failed, "a b", ""},
		"the order of the flags":     {[][]ledger.Row{storedRound(3, "eu", 200, "b"), storedRound(2, "eu", 2000, "a")}, exit.Failed, "a b", ""},
		"two ledgers of one probe": {
			[][]ledger.Row{storedRound(2, "eu", 2000, "a"), storedRound(3, "eu", 200, "a", "b")}, exit.Failed, "a (r2) a (r3) b", "",
		},
		"a ledger that was recorded": {[][]ledger.Row{storedRound(1, "eu", 200, "a"), storedRound(3, "eu", 200, "a", "b")}, exit.OK, "a b", ""},
		"the latest of one ledger": {
			[][]ledger.Row{slices.Concat(storedRound(2, "eu", 2000, "a"), storedRound(3, "eu", 200, "a", "b"))}, exit.OK, "a b", "",
		},
		"two tags in one ledger": {
			[][]ledger.Row{slices.Concat(storedRound(2, "us", 2000, "a"), storedRound(3, "eu", 200, "a"))}, exit.Failed, "a (us) a (eu)", "",
		},
		"a tag without a baseline": {
			[][]ledger.Row{slices.Concat(storedRound(2, "asia", 200, "a"), storedRound(3, "eu", 200, "b"))}, exit.Inconclusive, "a b", "",
		},
		"a probe that was retired": {
			[][]ledger.Row{slices.Concat(storedRound(2, "eu", 200, "old"), storedRound(3, "eu", 200, "b"))}, exit.OK, "b", "earlier rounds have `old`",
		},
		"two vantage points": {[][]ledger.Row{storedRound(2, "us", 2000, "a"), storedRound(3, "eu", 200, "a", "b")}, exit.Failed, "a (us) a (eu) b", ""},
		"one joined ledger": {
			[][]ledger.Row{slices.Concat(storedRound(2, "eu", 2000, "a"), storedRound(3, "eu", 200, "b"))}, exit.Failed, "a b", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tm := readingTeam(t, accepted)
			for i, rows := range c.ledgers {
				tm.job.Ledgers = append(tm.job.Ledgers, filepath.Join(t.TempDir(), fmt.Sprint(i, ".jsonl")))
				testkit.Must(t, fakeround.Append(tm.job.Ledgers[i], rows))
			}
			var judged []string
			for _, probe := range tm.expect(tm.job, c.code, c.note).Probes {
				judged = append(judged, probe.Name)
			}
			if got := strings.Join(judged, " "); got != c.judged {
				t.Errorf("judged %q, want %q", got, c.judged)
			}
		})
	}
}

func TestSortedPlainRowsAreJudgedWholeOrRefused(t *testing.T) {
	type line struct {
		run, ttft int
		ok        bool
	}
	byOutcome := func(a, b line) int { return cmp.Compare(fmt.Sprint(a.ok), fmt.Sprint(b.ok)) }
	for name, c := range map[string]struct {
		rounds  int
		order   func(a, b line) int
		refused bool
	}{
		"failures first":             {1, byOutcome, false},
		"by TTFT":                    {1, func(a, b line) int { return a.ttft - b.ttft }, false},
		"newest first":               {1, func(a, b line) int { return b.run - a.run }, false},
		"two rounds by their run":    {2, func(a, b line) int { return a.run - b.run }, true},
		"two rounds, failures first": {2, byOutcome, true},
	} {
		t.Run(name, func(t *testing.T) {
			var lines []line
			for i := range 31 * c.rounds {
				lines = append(lines, line{run: i % 31, ttft: 190 + (i*7+9)%20, ok: i%31%2 == 0})
			}
			slices.SortStableFunc(lines, c.order)
			var text strings.Builder
			for _, l := range lines {
				fmt.Fprintf(&text, `{"run":%d,"ok":%t,"ttft_ms":%d}`+"\n", l.run, l.ok, l.ttft)
			}
			path := filepath.Join(t.TempDir(), "plain.jsonl")
			testkit.WriteFile(t, path, text.String())
			tm := readingTeam(t, storedRound(1, ledger.DefaultTag, 200, ledger.DefaultProbe), path)
			if !c.refused {
				tm.expect(tm.job, exit.Failed, "15 of 30")
				return
			}
			_, err := tm.job.Check(t.Context(), tm.accepted)
			testkit.WantError(t, err, "sorted")
		})
	}
}
