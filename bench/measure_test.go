package main

import (
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/sim"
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

func TestTheBareReaderWaitsForContent(t *testing.T) {
	server := httptest.NewServer(sim.New(sim.Config{TTFT: 30 * time.Millisecond, Gap: time.Millisecond}))
	defer server.Close()
	out := filepath.Join(t.TempDir(), rowsFile)
	if err := runBare([]string{"-url", server.URL, "-count", "2", "-out", out}); err != nil {
		t.Fatal(err)
	}
	timings, err := readTimings(out)
	if err != nil || len(timings) != 3 || slices.ContainsFunc(timings, func(got timing) bool { return got.TTFT < 30 }) {
		t.Errorf("got %+v, %v", timings, err)
	}
}
