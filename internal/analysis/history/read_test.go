package history

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

var stepped = fakeround.Nights{Drift: 0.015, Script: between(17, 30, slower(1.2))}

func read(t *testing.T, paths ...string) Result {
	t.Helper()
	log, err := Read(t.Context(), paths, func(warning string) { t.Error(warning) })
	testkit.Must(t, err)
	return log.Analyse(defaults)
}

// wantTheMonth fails unless the result is that of all the stepped nights, each counted once.
func wantTheMonth(t *testing.T, result Result) {
	t.Helper()
	if len(result.Series) != 1 {
		t.Fatalf("there are %d series", len(result.Series))
	}
	s := result.Series[0]
	if len(s.Rounds) != 30 || slices.ContainsFunc(s.Rounds, func(r Round) bool { return r.Runs != 30 }) || story(s) != "ttft night-17" {
		t.Errorf("found %q in %d rounds: %+v", story(s), len(s.Rounds), s.Rounds)
	}
}

func write(t *testing.T, path string, rows []ledger.Row) string {
	t.Helper()
	testkit.WriteFile(t, path, "")
	testkit.Must(t, fakeround.Append(path, rows))
	return path
}

func keptLines(t *testing.T, rows []ledger.Row) string {
	var lines strings.Builder
	for _, round := range logOf(rows).Rounds() {
		line, err := round.Line()
		testkit.Must(t, err)
		lines.WriteString(line)
	}
	return lines.String()
}

func TestAFolderOfArtifacts(t *testing.T) {
	folder := t.TempDir()
	for night := 1; night <= 30; night++ {
		artifact := filepath.Join(folder, fmt.Sprint("run-", night*7%31), "tokenlag-results")
		write(t, filepath.Join(artifact, "ledger.jsonl"), stepped.Night(night))
		testkit.WriteFile(t, filepath.Join(artifact, "report.json"), `{"v":1,"verdict":"pass","probes":[]}`)
	}
	testkit.WriteFile(t, filepath.Join(folder, ".git", "x.jsonl"), "no ledger")
	testkit.WriteFile(t, filepath.Join(folder, "package.json"), `{"name":"app"}`)
	testkit.WriteFile(t, filepath.Join(folder, "run-31.zip"), "PK\x03\x04")
	result := read(t, folder)
	wantTheMonth(t, result)
	testkit.WantIn(t, strings.Join(result.Notes, "\n"), "package.json", "run-31.zip")
	testkit.WantNotIn(t, strings.Join(result.Notes, "\n"), "report.json")
}

func TestRoundsWithoutTimesGoByTheNumbersOfTheirFiles(t *testing.T) {
	folder := t.TempDir()
	for night := 1; night <= 30; night++ {
		rows := stepped.Night(night)
		for i := range rows {
			rows[i].Time = time.Time{}
		}
		write(t, filepath.Join(folder, fmt.Sprintf("night-%d.jsonl", night)), rows)
	}
	result := read(t, folder)
	wantTheMonth(t, result)
	testkit.WantIn(t, strings.Join(result.Notes, "\n"), "have no time")
}

func TestARoundCountsOnceWhereverItStands(t *testing.T) {
	folder, rows := t.TempDir(), stepped.Rows()
	var accepted baseline.File
	for _, round := range ledger.Rounds(rows)[:10] {
		testkit.Must(t, accepted.Add(round.Tag, "chat", round.Gate("chat", ledger.ArmHead)))
	}
	testkit.Must(t, accepted.Save(filepath.Join(folder, "tokenlag.baseline.json")))
	testkit.WriteFile(t, filepath.Join(folder, "rounds", "2026-11.jsonl"), keptLines(t, rows[31*8:31*14]))
	// Two files overlap, and both end or begin in the middle of a round.
	write(t, filepath.Join(folder, "a.jsonl"), rows[31*12:31*20+9])
	wantTheMonth(t, read(t, write(t, filepath.Join(folder, "b.jsonl"), rows[31*18+5:]), folder))
}

func TestKeptRoundsAsEditorsSaveThem(t *testing.T) {
	path, lines := filepath.Join(t.TempDir(), "2026-11.jsonl"), keptLines(t, stepped.Rows())
	testkit.WriteFile(t, path, "\ufeff"+strings.TrimSpace(strings.NewReplacer("\n", "\r\n\r\n", `Z"`, `-05:00"`).Replace(lines)))
	result := read(t, path)
	wantTheMonth(t, result)
	if len(result.Notes) > 0 || result.Series[0].Rounds[0].Time.Format(time.DateTime) != "2026-11-01 08:23:00" {
		t.Errorf("notes %q, and the first round %+v", result.Notes, result.Series[0].Rounds[0])
	}

	const head = `{"tokenlag_history":1,"tag":"local","probe":"chat","round":"x","runs":1,`
	testkit.WriteFile(t, path, lines+head+`"metrics":{"ttft":{"value":-1}}}`+"\n"+head+`"metrics":{"errors":{"value":2}}}`+"\n"+head)
	result = read(t, path)
	wantTheMonth(t, result)
	testkit.WantIn(t, strings.Join(result.Notes, "\n"), "3 damaged lines", "In line 31, ttft has no value")
}

func TestWhatCannotBeRead(t *testing.T) {
	for file, c := range map[string]struct{ content, want string }{
		"later.jsonl":   {`{"tokenlag_history":2}`, "upgrade tokenlag"},
		"broken.jsonl":  {"<html>", "broken.jsonl is no kind of file"},
		"baseline.json": {`{"v":1,"probes":[{`, "not one valid JSON document"},
		"empty.jsonl":   {"", "no warm runs"},
	} {
		path := filepath.Join(t.TempDir(), file)
		testkit.WriteFile(t, path, c.content)
		log, err := Read(t.Context(), []string{path}, func(string) {})
		if err == nil {
			err = log.Only("", nil)
		}
		testkit.WantIn(t, fmt.Sprint(err), c.want)
	}
	_, err := Read(t.Context(), []string{t.TempDir()}, nil)
	testkit.WantIn(t, fmt.Sprint(err), "holds no ledger")
}

func TestOnlyTheEndpointsOwnWarmRunsAreFollowed(t *testing.T) {
	rows := stepped.Rows()
	for _, row := range stepped.Night(3) {
		row.TTFT.Value *= 10
		base, swept, resent := row, row, row
		base.Arm, swept.Load = ledger.ArmBase, &ledger.Load{Rate: 5, Sweep: ledger.SweepSearch}
		resent.OK, resent.Error = false, ledger.ErrorResent
		rows = append(rows, base, swept, resent)
	}
	result := logOf(rows).Analyse(defaults)
	wantTheMonth(t, result)
	testkit.WantIn(t, strings.Join(result.Notes, "\n"), "31 rows of sweeps")
}
