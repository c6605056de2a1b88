//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

// BenchmarkHistoryOfAYear runs the built command on 365 nights of 100 probes.
func BenchmarkHistoryOfAYear(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "tokenlag")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	for _, form := range []struct {
		name string
		text func(*testing.B, []ledger.Row) string
	}{{"kept", asKept}, {"ledgers", asLedger}} {
		b.Run(form.name, func(b *testing.B) {
			folder := writeYear(b, form.text)
			for _, format := range []string{"html", "json"} {
				b.Run(format, func(b *testing.B) { measureRuns(b, binary, "history", folder, "--format", format) })
			}
		})
	}
}

func measureRuns(b *testing.B, binary string, args ...string) {
	for b.Loop() {
		command := exec.Command(binary, args...)
		command.Stdout, command.Stderr = io.Discard, os.Stderr
		testkit.Must(b, command.Run())
		peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS != "darwin" {
			peak *= 1024
		}
		b.ReportMetric(peak/1e6, "peak-MB")
		b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "cpu-s")
	}
}

// writeYear writes a file a night. To save time, each is one of a few with another name and date.
func writeYear(b *testing.B, text func(*testing.B, []ledger.Row) string) (folder string) {
	const kinds = 10
	nights := fakeround.Nights{Drift: 0.05, Script: func(night int, r *fakeround.Round) {
		r.Like.Round, r.Like.Time, r.TTFT = "the-night", fakeround.FirstNight, r.TTFT+float64(night/kinds*100)
	}}
	for i := range 100 {
		nights.Probes = append(nights.Probes, fmt.Sprint("probe-", i))
	}
	folder, random := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	kindOf := make([]int, 365)
	for night := range kindOf {
		kindOf[night] = random.IntN(kinds) + night/200*kinds
	}
	for kind := range 2 * kinds {
		pattern := text(b, nights.Night(kind))
		for night := range kindOf {
			name, date := fmt.Sprint("night-", night), fakeround.FirstNight.AddDate(0, 0, night)
			if kindOf[night] == kind {
				named := strings.NewReplacer("the-night", name, fakeround.FirstNight.Format(time.DateOnly), date.Format(time.DateOnly))
				testkit.WriteFile(b, filepath.Join(folder, name+".jsonl"), named.Replace(pattern))
			}
		}
	}
	return folder
}

// asLedger gives each answer 64 chunks.
func asLedger(b *testing.B, rows []ledger.Row) string {
	const chunks = 64
	var text strings.Builder
	for _, row := range rows {
		row.Chunks = nil
		for chunk := range chunks {
			row.Chunks = append(row.Chunks, stats.Round(row.TTFT.Value+row.GapMean.Value*float64(chunk), 3))
		}
		row.LastToken, row.Gen, row.PathTax = ledger.Optional[float64]{}, ledger.Optional[float64]{}, ledger.Optional[float64]{}
		row.Total.Value = stats.Round(row.TTFT.Value+chunks*row.GapMean.Value, 3)
		row.Derive()
		testkit.Must(b, json.NewEncoder(&text).Encode(row))
	}
	return text.String()
}

func asKept(b *testing.B, rows []ledger.Row) string {
	var log history.Log
	for i := range rows {
		log.AddRow(&rows[i])
	}
	var text strings.Builder
	for _, round := range log.Rounds() {
		line, err := round.Line()
		testkit.Must(b, err)
		text.WriteString(line)
	}
	return text.String()
}
