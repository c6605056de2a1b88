package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	megabyte = 1e6
	// keptPerRequest allows for a sample, the slack of a growing slice, and the
	// garbage collector's room, which doubles both.
	keptPerRequest = 400
)

func (b *bench) oneStream(ctx context.Context) error {
	url, count, rows := b.url+onePath, strconv.Itoa(b.requests), b.path(rowsFile)
	bare := &reading{name: "bare socket", command: []string{b.self, "bare", "-url", url, "-count", count, "-out", rows}}
	ours := &reading{name: "tokenlag", command: b.tokenlagCommand("probe", url, "--runs", count)}
	readings := []*reading{bare, ours}
	if b.other != "" {
		readings = append(readings, &reading{name: filepath.Base(b.other), command: []string{b.other, url, strconv.Itoa(b.requests + 1), rows}})
	}
	if err := b.takeTurns(ctx, b.passes, readings...); err != nil {
		return err
	}
	printTable("One stream", readings...)
	over := ours.ttftError(0.5) - bare.ttftError(0.5)
	printVerdict(over <= 0.3, "median TTFT error within 0.3 ms of the bare reader's: %+.2f ms", over)
	printVerdict(ours.gapError(0.5) < 1, "median mean-gap error under 1%%: %.3f%%", ours.gapError(0.5))
	return nil
}

func (b *bench) manyStreams(ctx context.Context) error {
	// By Little's law this rate keeps that many streams sending chunks.
	rate := float64(b.streams) / (manyScript.Gap * time.Duration(manyScript.Chunks-1)).Seconds()
	url, count := b.url+manyPath, int(rate*b.duration.Seconds())
	load := func(duration time.Duration) []string {
		return b.tokenlagCommand("load", url, "--arrivals", "constant", "--rate", fmt.Sprint(rate), "--duration", duration.String(),
			"--max-requests", "10000000", "--max-total-tokens", "2000000000")
	}
	bare := &reading{name: "bare socket", command: []string{
		b.self, "bare", "-url", url, "-count", strconv.Itoa(count), "-rate", fmt.Sprint(rate), "-out", b.path(rowsFile),
	}}
	ours := &reading{name: "tokenlag", command: load(b.duration)}
	if err := b.takeTurns(ctx, b.passes, bare, ours); err != nil {
		return err
	}
	long := &reading{name: fmt.Sprintf("tokenlag, %d times longer", b.longer), command: load(time.Duration(b.longer) * b.duration)}
	readings := []*reading{bare, ours}
	if b.longer > 0 {
		if err := b.takeTurns(ctx, 1, long); err != nil {
			return err
		}
		readings = append(readings, long)
	}
	printTable(fmt.Sprintf("%d open streams of 20 chunks a second", b.streams), readings...)
	floor, got := bare.ttftError(0.99), ours.ttftError(0.99)
	printVerdict(got <= max(2*floor, floor+5), "p99 TTFT error at most twice the bare reader's or within 5 ms of it: %.2f against %.2f ms", got, floor)
	printVerdict(ours.gapError(0.5) < 1, "median mean-gap error under 1%%: %.3f%%", ours.gapError(0.5))
	if ours.peakBytes > 0 {
		printMemoryVerdicts(ours, long, len(long.ttftErrors)-count)
	}
	return nil
}

func printMemoryVerdicts(short, long *reading, moreRequests int) {
	peak := max(short.peakBytes, long.peakBytes) / megabyte
	printVerdict(peak < 150, "memory under 150 MB: %.0f MB", peak)
	if moreRequests > 0 {
		growth := (long.peakBytes - short.peakBytes) / float64(moreRequests)
		printVerdict(growth <= keptPerRequest, "memory grows only by the samples kept (at most %d bytes a request): %.0f bytes", keptPerRequest, growth)
	}
}

func (b *bench) tokenlagCommand(command, url string, more ...string) []string {
	return append([]string{b.tokenlag, command, "--suite", b.path("suite.toml"), "--url", url, "--model", "bench", "--out", b.path(rowsFile)}, more...)
}

func (r *reading) ttftError(q float64) float64 { return stats.Quantile(sizes(r.ttftErrors), q) }

// gapError is in percent.
func (r *reading) gapError(q float64) float64 { return 100 * stats.Quantile(sizes(r.gapErrors), q) }

func printTable(title string, readings ...*reading) {
	fmt.Printf("\n%s\n\n", title)
	fmt.Println("| reader | requests | TTFT error, median | p99 | mean-gap error, median | p99 | peak memory | CPU a request |")
	fmt.Println("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	for _, r := range readings {
		memory := "–"
		if r.peakBytes > 0 {
			memory = fmt.Sprintf("%.0f MB", r.peakBytes/megabyte)
		}
		fmt.Printf("| %s | %d | %.2f ms | %.2f ms | %.3f%% | %.3f%% | %s | %.1f ms |\n", r.name, len(r.ttftErrors),
			r.ttftError(0.5), r.ttftError(0.99), r.gapError(0.5), r.gapError(0.99), memory, r.cpu.Seconds()*1000/float64(len(r.ttftErrors)))
	}
	fmt.Println()
}

func printVerdict(met bool, format string, args ...any) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	fmt.Printf("- %s: %s\n", verdict, fmt.Sprintf(format, args...))
}
