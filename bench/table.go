package main

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/stats"
)

const megabyte = 1e6

// A table holds readings, and whether they are within their bounds.
type table struct {
	rows     []row
	verdicts []string
}

type row struct {
	setting string
	*reading
}

func (t *table) add(setting string, readings ...*reading) {
	for _, r := range readings {
		t.rows = append(t.rows, row{setting, r})
	}
}

func (t *table) judge(met bool, setting, format string, args ...any) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	t.verdicts = append(t.verdicts, fmt.Sprintf("- %s (%s): %s", verdict, setting, fmt.Sprintf(format, args...)))
}

func (t *table) judgeGap(setting string, r *reading) {
	t.judge(r.gapError(0.5) < 1, setting, "median mean-gap error under 1%%: %.3f%%", r.gapError(0.5))
}

// judgeGrowth needs a long run, in which the samples outweigh the ups and downs of the heap.
func (t *table) judgeGrowth(setting string, moreBytes float64, moreRequests int) {
	// keptPerRequest allows for a sample, the slack of a growing slice, and the garbage collector's room.
	const keptPerRequest, enough = 400, 50_000
	if moreRequests >= enough {
		growth := moreBytes / float64(moreRequests)
		const aim = "memory grows only by the samples kept (at most %d bytes a request): %.0f bytes"
		t.judge(growth <= keptPerRequest, setting, aim, keptPerRequest, growth)
	}
}

func (t *table) print(title string) {
	fmt.Printf("\n%s\n\n", title)
	fmt.Println("| transport | reader | requests | TTFT error, median | p99 | mean-gap error, median | p99 | peak memory | CPU a request |")
	fmt.Println("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	for _, r := range t.rows {
		memory := "–"
		if r.peakBytes > 0 {
			memory = fmt.Sprintf("%.0f MB", r.peakBytes/megabyte)
		}
		fmt.Printf("| %s | %s | %d | %.2f ms | %.2f ms | %.3f%% | %.3f%% | %s | %.2f ms |\n", r.setting, r.name, len(r.ttftErrors),
			r.ttftError(0.5), r.ttftError(0.99), r.gapError(0.5), r.gapError(0.99), memory, r.cpuPerRequest())
	}
	fmt.Println()
	for _, verdict := range t.verdicts {
		fmt.Println(verdict)
	}
}

func (r *reading) ttftError(q float64) float64 { return stats.Quantile(sizes(r.ttftErrors), q) }

// gapError is in percent.
func (r *reading) gapError(q float64) float64 { return 100 * stats.Quantile(sizes(r.gapErrors), q) }

// cpuPerRequest is in milliseconds.
func (r *reading) cpuPerRequest() float64 { return r.cpu.Seconds() * 1000 / float64(len(r.ttftErrors)) }
