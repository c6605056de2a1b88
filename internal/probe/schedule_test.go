package probe

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// turns writes each row as its probe and its run. The order within a turn is random, so it sorts that.
func turns(rows []ledger.Row) string {
	for start, end := 0, 0; end <= len(rows); end++ {
		if end == len(rows) || rows[end].Run != rows[start].Run {
			slices.SortFunc(rows[start:end], func(a, b ledger.Row) int { return strings.Compare(a.Probe, b.Probe) })
			start = end
		}
	}
	words := make([]string, len(rows))
	for i, row := range rows {
		words[i] = fmt.Sprint(row.Probe, row.Run)
	}
	return strings.Join(words, " ")
}

func probesNamed(names ...string) (probes []suite.Probe) {
	for _, name := range names {
		probes = append(probes, suite.Probe{Name: name, Prompt: "prompt-" + name})
	}
	return probes
}

func TestProbesTakeTurnsUnlessAnotherWouldDisturbThem(t *testing.T) {
	const apart = "a0 b0 c0 a1 c1 a2 c2 b1 b2"
	for name, c := range map[string]struct {
		middle suite.Probe
		want   string
	}{
		"plain":         {suite.Probe{}, "a0 b0 c0 a1 b1 c1 a2 b2 c2"},
		"cached":        {suite.Probe{Cache: suite.CacheReuse}, apart},
		"other options": {suite.Probe{ExtraBody: map[string]any{"options": map[string]any{"num_ctx": 8192}}}, apart},
	} {
		inBubble(t, name, func(t *testing.T) {
			probes := probesNamed("a", "b", "c")
			probes[1].Cache, probes[1].ExtraBody = c.middle.Cache, c.middle.ExtraBody
			rows, err := collect(t.Context(), Plan{Runs: 2, Probes: probes, Head: clientFor(t, suite.Endpoint{}, answer)})
			if got := turns(rows); err != nil || got != c.want {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestEveryProbeAndArmMeetsEveryReplica(t *testing.T) {
	for replicas := 2; replicas <= 5; replicas++ {
		for shape := range 12 {
			probes, paired, control := probesNamed("a", "b", "c")[:1+shape%3], shape/3%2 == 1, []string{"true", "false"}[shape/6]
			inBubble(t, fmt.Sprint(replicas, " replicas, ", len(probes), " probes, paired ", paired, ", control ", control), func(t *testing.T) {
				var behind []http.HandlerFunc
				for i := range replicas {
					behind = append(behind, routes(notFound, after(time.Duration(i)*ms, answer)))
				}
				gateway, endpoint := inTurn(behind...), suite.Endpoint{Control: control}
				plan := Plan{Runs: 50, Probes: probes, Head: clientFor(t, endpoint, gateway), Seed: 1}
				series := len(probes)
				if paired {
					plan.Base, series = clientFor(t, endpoint, gateway), 2*series
				}
				rows, err := collect(t.Context(), plan)
				met := map[string]bool{}
				for _, row := range rows {
					if !row.Cold {
						met[fmt.Sprint(row.Probe, row.Arm, row.TTFT.Value)] = true
					}
				}
				if err != nil || len(met) != series*replicas {
					t.Errorf("got %v, %v", met, err)
				}
			})
		}
	}
}

func TestAProbeThatIsDoneSitsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rows []ledger.Row
		client := clientFor(t, suite.Endpoint{}, answer)
		plan := Plan{Runs: 2, Probes: probesNamed("a", "b"), Head: client, Base: client}
		plan.Done = func(probe string) bool { return probe == "a" && len(rows) >= 8 }
		err := RunRound(t.Context(), plan, func(row ledger.Row) error { rows = append(rows, row); return nil })
		if got := turns(rows); err != nil || got != "a0 a0 b0 b0 a1 a1 b1 b1 b2 b2" {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func TestAProbeThatHangsIsGivenUpAlone(t *testing.T) {
	for needsEvery, want := range map[bool]int{false: timeoutsToStop + 31, true: 2 * (timeoutsToStop + 1)} {
		inBubble(t, fmt.Sprint("needs every probe: ", needsEvery), func(t *testing.T) {
			var hangs atomic.Bool
			hangs.Store(!needsEvery) // A record would not get past run 0.
			client := clientFor(t, suite.Endpoint{}, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(fmt.Sprint(readJSON(r)), "prompt-b") && hangs.Swap(true) {
					hang(w, r)
					return
				}
				answer(w, r)
			})
			rows, err := collect(t.Context(), Plan{Runs: 30, Probes: probesNamed("a", "b"), Head: client, NeedsEveryProbe: needsEvery})
			if !errors.As(err, new(*StopError)) || len(rows) != want && len(rows) != want-1 {
				t.Fatalf("got %v after %s", err, turns(rows))
			}
			checkText(t, err.Error(), `probe "b"`, "10 failed requests", "timed out")
		})
	}
}
