package probe

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// threeTargets plans two models on one.test, and a third at the URL.
func threeTargets(t *testing.T, url string, handler http.HandlerFunc) SuitePlan {
	t.Helper()
	file, err := suite.Parse("suite", fmt.Appendf(nil, `
endpoint = { url = "http://one.test/v1", model = "a", control = false }
endpoints.other = { url = %q, model = "c", control = false, timeout = "10s" }
gate.runs = 12
probe = [{ name = "a", prompt = "Hi" }, { name = "b", model = "b", prompt = "Hi" }, { name = "c", endpoint = "other", prompt = "Hi" }]`, url), os.ReadFile)
	testkit.Must(t, err)
	plan, err := NewPlan(suite.Settings{Suite: file, Getenv: noEnvironment}, WithDialer(serve(t, handler).dial))
	testkit.Must(t, err)
	t.Cleanup(plan.Close)
	return plan
}

func TestOnlyDifferentServersAreProbedAtTheSameTime(t *testing.T) {
	for url, want := range map[string]int{"http://two.test/v1": 2, "http://one.test:8080/v1": 2, "http://ONE.test:80/other/v1": 1} {
		inBubble(t, url, func(t *testing.T) {
			var mutex sync.Mutex
			open, most := 0, 0
			count := func(change int) {
				mutex.Lock()
				defer mutex.Unlock()
				open += change
				most = max(most, open)
			}
			plan := threeTargets(t, url, func(w http.ResponseWriter, r *http.Request) {
				count(1)
				time.Sleep(time.Second)
				count(-1)
				answer(w, r)
			})
			var rows []ledger.Row
			testkit.Must(t, Run(t.Context(), plan, func(row ledger.Row) error { rows = append(rows, row); return nil }))
			if rounds := ledger.Rounds(rows); most != want || len(rounds) != 1 || len(rows) != 39 || rounds[0].Incomplete != "" {
				t.Errorf("%d requests were open at once, and there are %d rows", most, len(rows))
			}
		})
	}
}

func TestAnEndpointThatHangsLeavesTheOthersToFinish(t *testing.T) {
	inBubble(t, "", func(t *testing.T) {
		plan := threeTargets(t, "http://two.test/v1", func(w http.ResponseWriter, r *http.Request) {
			map[string]http.HandlerFunc{"one.test": answer, "two.test": hang}[r.Host](w, r)
		})
		var rows []ledger.Row
		err := Run(t.Context(), plan, func(row ledger.Row) error { rows = append(rows, row); return nil })
		if round := ledger.Rounds(rows)[0]; !errors.As(err, new(*StopError)) || !round.Finished("a") || !round.Finished("b") || round.Finished("c") {
			t.Errorf("got %s, %v", outline(rows), err)
		}
		testkit.WantIn(t, fmt.Sprint(err), "raise timeout in [endpoints.other]")
	})
}

func TestARowThatCannotBeKeptEndsEveryEndpointsRequests(t *testing.T) {
	inBubble(t, "", func(t *testing.T) {
		full, rows := errors.New("the disk is full"), 0
		err := Run(t.Context(), threeTargets(t, "http://two.test/v1", answer), func(row ledger.Row) error {
			rows++
			if row.Probe == "c" {
				return full
			}
			return nil
		})
		if !errors.Is(err, full) || rows > 3 {
			t.Errorf("got %v after %d rows", err, rows)
		}
	})
}

func TestAProbeThatMovedIsPairedWhileNeitherServerHasOtherWork(t *testing.T) {
	const endpoints = `endpoint = { url = "http://one.test", model = "m" }
endpoints.two = { url = "http://two.test", model = "m", requests_per_minute = 6 }
endpoints.three = { url = "http://three.test", model = "m" }
probe = [{ name = "a", prompt = "Hi" }, { name = "b", prompt = "Hi", endpoint = "two" }, { name = "c", prompt = "Hi", endpoint = "three" },
	{ name = "moved", prompt = "Hi", endpoint = %q }]`
	read := func(moved string) suite.Suite {
		file, err := suite.Parse("suite", fmt.Appendf(nil, endpoints, moved), os.ReadFile)
		testkit.Must(t, err)
		return file
	}
	plan, err := NewPlan(suite.Settings{Suite: read(""), Getenv: noEnvironment}.Against(read("two")))
	testkit.Must(t, err)
	if lanes := plan.lanes(); len(lanes) != 2 || len(lanes[0])+len(lanes[1]) != 4 || lanes[0][0].Probes[0].Name != "c" {
		t.Errorf("there are %d lanes, and only `c` may have one to itself", len(lanes))
	}
	if plan.TargetOf(plan.Probes[3]).Base.pacer != plan.TargetOf(plan.Probes[1]).Head.pacer {
		t.Error("the old request does not keep to the pace of its endpoint")
	}
}
