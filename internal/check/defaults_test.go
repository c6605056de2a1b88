package check

import (
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// withDefaults is withTeam for those who have a URL and a model, and no suite.
func withDefaults(t *testing.T, test func(*testing.T, *team)) {
	t.Helper()
	withTeam(t, "", func(t *testing.T, tm *team) {
		tm.defaults, tm.accepted = true, new(baseline.File)
		tm.edit("")
		tm.script(weighted(usual, "a"))
		testkit.Must(t, tm.record(tm.job))
		test(t, tm)
	})
}

func TestTheDefaultsSeeAProxyThatHoldsTheStreamToGzipIt(t *testing.T) {
	withDefaults(t, func(t *testing.T, tm *team) {
		tm.before = func(_ int, w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Accept-Encoding") != "gzip" {
				return false
			}
			held := httptest.NewRecorder()
			tm.endpoint.ServeHTTP(held, r)
			w.Header().Set("Content-Type", held.Header().Get("Content-Type"))
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = held.Body.WriteTo(packed)
			_ = packed.Close()
			return true
		}
		if reason := tm.expect(tm.job, exit.Failed).Probes[0].Reason; reason != gate.ReasonBuffering {
			t.Errorf("the reason is %q", reason)
		}
		tm.edit("endpoint.compression = false")
		tm.expect(tm.job, exit.OK)
	})
}

func TestTheDefaultsSeeASwapUnderOneID(t *testing.T) {
	withDefaults(t, func(t *testing.T, tm *team) {
		tm.script(weighted(usual, "b"))
		if verdict := tm.expect(tm.job, exit.OK).Verdict; verdict != gate.Reroute {
			t.Errorf("got %s", verdict)
		}
	})
}

func TestEachDefaultThatChangesWhatIsSentCanBeTurnedOff(t *testing.T) {
	withDefaults(t, func(_ *testing.T, tm *team) {
		for text, want := range map[string]int{
			"":                             13 + fingerprintRequests,
			"gate.min_runs = 0":            31 + fingerprintRequests,
			"identity.fingerprint = false": 13,
			"gate.runs = 10":               11 + fingerprintRequests,
		} {
			tm.edit(text)
			tm.script(weighted(usual, "a"))
			tm.expect(tm.job, exit.OK)
			tm.expectSent(want, want)
		}
	})
}

func TestABaselineRecordedWithoutTheDefaultsStillPasses(t *testing.T) {
	withTeam(t, "endpoint.compression = false", func(t *testing.T, tm *team) {
		tm.defaults = true
		tm.edit("")
		if result := tm.expect(tm.job, exit.OK).Probes[0]; result.Verdict != gate.Pass || !result.Recordable {
			t.Errorf("got %+v", result)
		}
	})
}
