package main

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// Each real file is recorded. A copy with the same timings but for a thousandth passes, and one at twice the time fails.
func TestRealBenchmarksAreRecordedAndChecked(t *testing.T) {
	for name, durations := range map[string]*regexp.Regexp{
		"guidellm.json": regexp.MustCompile(`("(?:time_to_first_token_ms|request_latency)": )([\d.]+)`),
		"llmperf.json":  regexp.MustCompile(`("(?:ttft_s|end_to_end_latency_s)": )([\d.]+)`),
	} {
		path, baseline := testkit.Path(t, "results/"+name), filepath.Join(t.TempDir(), "baseline.json")
		wantCode := func(want exit.Code, command, ledger string) {
			var out strings.Builder
			if code := run(t.Context(), []string{command, "--ledger", ledger, "--baseline", baseline}, testkit.Env(nil), &out, &out); code != want {
				t.Fatalf("%s of %s exits with %d, want %d:\n%s", command, name, code, want, &out)
			}
		}
		scaled := func(factor float64) string {
			return testkit.TempFile(t, name, durations.ReplaceAllStringFunc(testkit.ReadFile(t, path), func(member string) string {
				parts := durations.FindStringSubmatch(member)
				value, err := strconv.ParseFloat(parts[2], 64)
				testkit.Must(t, err)
				return parts[1] + strconv.FormatFloat(value*factor, 'f', -1, 64)
			}))
		}
		wantCode(exit.OK, "record", path)
		wantCode(exit.OK, "check", scaled(1.001))
		wantCode(exit.Failed, "check", scaled(2))
	}
}
