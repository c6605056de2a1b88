package main

import (
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestRequestsMeetTheirOwnTrueTimes(t *testing.T) {
	truth := []timing{{TraceID: "cold", TTFT: 900, Gap: 10}, {TraceID: "a", TTFT: 200, Gap: 10}, {TraceID: "b", TTFT: 300, Gap: 20}}
	var r reading
	if err := r.compare([]timing{{TraceID: "cold", Cold: true}, {TraceID: "b", TTFT: 302, Gap: 25}, {TraceID: "a", TTFT: 199, Gap: 10}}, truth); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(r.ttftErrors, []float64{2, -1}) || !slices.Equal(r.gapErrors, []float64{0.25, 0}) || r.ttftError(0.5) != 1.5 {
		t.Errorf("got TTFT errors %v and gap errors %v", r.ttftErrors, r.gapErrors)
	}
	if r.compare(truth[:2], truth) == nil {
		t.Error("a reader that lost a request was measured all the same")
	}
}

func TestTheBareReadersWaitForContent(t *testing.T) {
	// They are all open at once, and more than one HTTP/2 connection takes.
	const requests = streamLimit + 10
	for _, over := range transports {
		t.Run(over.key, func(t *testing.T) {
			out, ca := filepath.Join(t.TempDir(), rowsFile), filepath.Join(t.TempDir(), caFile)
			server, err := over.serve(upstream.New(upstream.Config{TTFT: 100 * time.Millisecond, Gap: time.Millisecond, Chunks: 3}), ca)
			if err != nil {
				t.Fatal(err)
			}
			defer server.Close()
			err = runBare([]string{"-url", server.URL, "-ca", ca, "-http2=" + strconv.FormatBool(over.http2), "-count", strconv.Itoa(requests), "-rate", "1e6", "-out", out})
			if err != nil {
				t.Fatal(err)
			}
			timings, err := readTimings(out)
			if err != nil || len(timings) != requests+1 || slices.ContainsFunc(timings, func(got timing) bool { return got.TTFT < 100 }) {
				t.Errorf("got %+v, %v", timings, err)
			}
		})
	}
}
