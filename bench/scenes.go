package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"
)

func (b *bench) oneStream(ctx context.Context) error {
	var result table
	for _, over := range b.transports {
		err := b.withServer(ctx, setting{transport: over}, func(s setting) error {
			count := strconv.Itoa(b.requests)
			bare, ours := b.bareReading(s, onePath, "-count", count), b.ourReading(s, onePath, "probe", "--runs", count)
			readings := []*reading{bare, ours}
			if b.other != "" && !s.tls {
				command := []string{b.other, s.url + onePath, strconv.Itoa(b.requests + 1), b.path(rowsFile)}
				readings = append(readings, &reading{name: filepath.Base(b.other), command: command})
			}
			if err := b.takeTurns(ctx, b.passes, readings...); err != nil {
				return err
			}
			result.add(s.name, readings...)
			over := ours.ttftError(0.5) - bare.ttftError(0.5)
			result.judge(over <= 0.3, s.name, "median TTFT error within 0.3 ms of the bare reader's: %+.2f ms", over)
			result.judgeGap(s.name, ours)
			return nil
		})
		if err != nil {
			return err
		}
	}
	result.print("One stream")
	return nil
}

func (b *bench) manyStreams(ctx context.Context) error {
	var result table
	for _, over := range b.transports {
		if err := b.withServer(ctx, setting{transport: over}, func(s setting) error { return b.onFreeCores(ctx, s, &result) }); err != nil {
			return err
		}
	}
	if b.oneCore {
		shared := setting{transport: transports[0], launcher: []string{"taskset", "-c", "0"}}
		shared.name += ", one core"
		if err := b.withServer(ctx, shared, func(s setting) error { return b.onOneCore(ctx, s, &result) }); err != nil {
			return err
		}
	}
	result.print(fmt.Sprintf("%d open streams of 20 chunks a second", b.streams))
	return nil
}

func (b *bench) onFreeCores(ctx context.Context, s setting, result *table) error {
	bare, ours, err := b.underLoad(ctx, s, result)
	if err != nil {
		return err
	}
	floor, got := bare.ttftError(0.99), ours.ttftError(0.99)
	const aim = "p99 TTFT error at most 1.5 times the bare reader's, or within 1 ms of it: %.2f against %.2f ms"
	result.judge(got <= max(1.5*floor, floor+1), s.name, aim, got, floor)
	result.judgeGap(s.name, ours)
	cost := ours.cpuPerRequest() / bare.cpuPerRequest()
	result.judge(cost <= 1.3, s.name, "CPU a request at most 1.3 times the bare reader's: %.2f times", cost)
	if s.tls || ours.peakBytes == 0 {
		return nil
	}
	return b.judgeMemory(ctx, s, ours, result)
}

func (b *bench) onOneCore(ctx context.Context, s setting, result *table) error {
	bare, ours, err := b.underLoad(ctx, s, result)
	if err != nil {
		return err
	}
	floor, got := bare.ttftError(0.99), ours.ttftError(0.99)
	result.judge(got <= 2*floor, s.name, "p99 TTFT error at most twice the bare reader's: %.2f against %.2f ms", got, floor)
	return nil
}

func (b *bench) underLoad(ctx context.Context, s setting, result *table) (bare, ours *reading, err error) {
	bare = b.bareReading(s, manyPath, "-count", strconv.Itoa(int(b.rate()*b.duration.Seconds())), "-rate", fmt.Sprint(b.rate()))
	ours = b.ourLoad(s, b.duration)
	result.add(s.name, bare, ours)
	return bare, ours, b.takeTurns(ctx, b.passes, bare, ours)
}

// judgeMemory takes the peak from a longer run too, because a heap needs time to reach its working size.
func (b *bench) judgeMemory(ctx context.Context, s setting, short *reading, result *table) error {
	peak := short.peakBytes
	if b.longer > 0 {
		long := b.ourLoad(s, time.Duration(b.longer)*b.duration)
		long.name += fmt.Sprintf(", %d times longer", b.longer)
		if err := b.takeTurns(ctx, 1, long); err != nil {
			return err
		}
		result.add(s.name, long)
		peak = max(peak, long.peakBytes)
		result.judgeGrowth(s.name, long.peakBytes-short.peakBytes, len(long.ttftErrors)-len(short.ttftErrors)/b.passes)
	}
	result.judge(peak <= 65*megabyte, s.name, "memory at most 65 MB: %.0f MB", peak/megabyte)
	return nil
}

func (b *bench) rate() float64 { return rateFor(b.streams) }

// rateFor keeps so many streams sending chunks, by Little's law.
func rateFor(streams int) float64 {
	return float64(streams) / (manyScript.Gap * time.Duration(manyScript.Chunks-1)).Seconds()
}

func (b *bench) ourLoad(s setting, duration time.Duration) *reading {
	return b.ourReading(s, manyPath, "load", "--arrivals", "constant", "--rate", fmt.Sprint(b.rate()), "--duration", duration.String(),
		"--max-requests", "10000000", "--max-total-tokens", "2000000000")
}

func (b *bench) ourReading(s setting, path string, arguments ...string) *reading {
	command := append(s.command(b.tokenlag), arguments...)
	return &reading{name: "tokenlag", command: append(command,
		"--suite", b.path(suiteFiles[s.tls]), "--url", s.url+path, "--model", "bench", "--out", b.path(rowsFile))}
}

func (b *bench) bareReading(s setting, path string, arguments ...string) *reading {
	http2 := "-http2=" + strconv.FormatBool(s.http2)
	command := s.command(b.self, "bare", "-url", s.url+path, "-ca", b.path(caFile), http2, "-out", b.path(rowsFile))
	return &reading{name: "bare", command: append(command, arguments...)}
}
