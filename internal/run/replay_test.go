// These replays share nothing between goroutines, and the race detector makes them take minutes.
//go:build !race

package run

import (
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/lifelike"
)

var replays = flag.Int("replays", 100, "how many checks of each slowdown to replay side by side; four times as many are unchanged")

// A timing is one request, as the sets of real rows hold it.
type timing struct {
	Series string
	OK     bool
	TTFT   float64  `json:"ttft_ms"`
	Gen    *float64 `json:"gen_ms"`
	Tokens int      `json:"output_tokens"`
}

func (m timing) row(arm ledger.Arm, run int, slowdown float64) ledger.Row {
	if arm == ledger.ArmHead {
		m.TTFT *= slowdown
	}
	row := ledger.Row{Round: "r", Probe: "p", Arm: arm, Run: run, Cold: run == 0, OK: true, TTFT: ledger.Some(m.TTFT)}
	if m.Gen != nil {
		row.Gen, row.Total = ledger.Some(*m.Gen), ledger.Some(m.TTFT+*m.Gen)
	}
	if m.Gen != nil && m.Tokens > 1 {
		row.OutputTokens, row.GapMean = ledger.Some(m.Tokens), ledger.Some(*m.Gen/float64(m.Tokens-1))
	}
	return row
}

// seriesIn returns the answered requests of each series whose name passes, in the order in which they were sent.
func seriesIn(t *testing.T, path string, keep func(name string) bool) (series [][]timing) {
	t.Helper()
	byName := map[string][]timing{}
	for line := range strings.Lines(testkit.ReadFile(t, path)) {
		var request timing
		testkit.Must(t, json.Unmarshal([]byte(line), &request))
		if request.OK && keep(request.Series) {
			byName[request.Series] = append(byName[request.Series], request)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		series = append(series, byName[name])
	}
	return series
}

func everySeries(string) bool { return true }

// A dealer gives the rows of a check's next turn, on both sides.
type dealer func(turn int) []ledger.Row

// inPairs deals consecutive requests from some point on, in a live check's order. A series that runs out begins again.
func inPairs(random *rand.Rand, series []timing, slowdown float64) dealer {
	next, order := random.IntN(len(series)), []ledger.Arm{ledger.ArmBase, ledger.ArmHead}
	return func(run int) (rows []ledger.Row) {
		if run%2 == 0 || random.IntN(2) == 0 {
			slices.Reverse(order)
		}
		for _, arm := range order {
			rows = append(rows, series[next%len(series)].row(arm, run, slowdown))
			next++
		}
		return rows
	}
}

// replayed puts rows through the stopper and the gate with the default settings, and judges them as a stored round.
func replayed(t *testing.T, deal dealer) (verdict gate.Verdict, requests int) {
	t.Helper()
	settings := suite.Default()
	judge := func(question Question) gate.Report {
		return gate.Compare([]gate.Probe{question.Round.Probe("p")}, settings.Policy())
	}
	var lastLook gate.Report
	plan := probe.SuitePlan{Targets: []probe.Target{{Base: new(probe.Client)}}, Pairs: settings.Gate.MostPairs()}
	plan.Probes = []suite.Probe{{Name: "p"}}
	stopper := newStopper(func(question Question) gate.Report {
		lastLook = judge(question)
		return lastLook
	}, plan, settings.Gate.MinRuns)
	stopper.begin(false)

	var rows []ledger.Row
	for turn := 0; !stopper.done("p") && (turn == 0 || rows[len(rows)-1].Run < plan.Pairs); turn++ {
		for _, row := range deal(turn) {
			row.PlannedRuns = plan.Pairs
			row.Stopped = stopper.observe(row)
			rows = append(rows, row)
		}
	}
	stored := judge(Question{Round: ledger.Rounds(rows)[0]})
	if stopper.done("p") && stored.Verdict != lastLook.Verdict || stored.NeedsSecondAttempt() {
		t.Errorf("the check stopped at a %s, and its rows are a %s; second attempt: %v",
			lastLook.Verdict, stored.Verdict, stored.NeedsSecondAttempt())
	}
	return stored.Verdict, len(rows)
}

// A rate is the percentage of checks that did not pass, and the requests of an average one.
type rate struct{ failed, requests float64 }

func rateOf(t *testing.T, name string, checks int, dealerOf func(check int) dealer) (r rate) {
	t.Helper()
	for check := range checks {
		verdict, requests := replayed(t, dealerOf(check))
		if verdict != gate.Pass {
			r.failed++
		}
		r.requests += float64(requests)
	}
	r = rate{100 * r.failed / float64(checks), r.requests / float64(checks)}
	t.Logf("%-26s %5.1f%% of %d checks fail, on %3.0f requests", name, r.failed, checks, r.requests)
	return r
}

// meetsTargets holds each set to the targets for false alarms and 1.2x, and all together to those for cost, 1.05x and 1.15x.
func meetsTargets(t *testing.T, sets map[string][][]timing) {
	t.Helper()
	if testing.Short() {
		t.Skip("thousands of checks take some seconds")
	}
	var requests, slight, caught float64
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		at := func(label string, slowdown float64, checks int) rate {
			random := rand.New(rand.NewPCG(1, 1))
			return rateOf(t, name+label, checks, func(check int) dealer {
				return inPairs(random, sets[name][check%len(sets[name])], slowdown)
			})
		}
		unchanged := at("", 1, 4**replays)
		if unchanged.failed > 1.5 || at(" x1.2", 1.2, *replays).failed < 90 {
			t.Errorf("%s: want at most 1.5%% false alarms, and 90%% of 1.2x caught", name)
		}
		slight += at(" x1.05", 1.05, *replays).failed / float64(len(sets))
		requests += unchanged.requests / float64(len(sets))
		caught += at(" x1.15", 1.15, *replays).failed / float64(len(sets))
	}
	t.Logf("pooled: %.0f requests when unchanged, %.1f%% fail at 1.05x, and %.1f%% at 1.15x", requests, slight, caught)
	if requests > 60 || slight > 10 || caught < 75 {
		t.Error("want at most 60 requests, at most 10% failing at half the tolerance, and 75% at 1.15x")
	}
}

func TestSideBySideOnRealRequests(t *testing.T) {
	t.Parallel()
	steady := func(name string) bool {
		return slices.Contains([]string{"ais3/llama-3.3-70b", "ais3/llama-guard-3-8b", "ais3/nemotron-cascade-2-30b"}, name)
	}
	fixedPrompt := func(name string) bool { return name == "deepseek/fixed-prompt" }
	ais3 := testkit.Path(t, "latency/ais3.jsonl")
	meetsTargets(t, map[string][][]timing{
		"ais3, steady":   seriesIn(t, ais3, steady),
		"ais3, unsteady": seriesIn(t, ais3, func(name string) bool { return !steady(name) }),
		"computesdk":     seriesIn(t, testkit.Path(t, "latency/computesdk.jsonl"), everySeries),
		"deepseek":       seriesIn(t, testkit.Path(t, "latency/deepseek.jsonl"), fixedPrompt),
	})
}

// madeUp strings the rounds of a made-up endpoint together.
func madeUp(endpoint lifelike.Endpoint) [][]timing {
	var series []timing
	for _, round := range endpoint.Rounds(1, 200, 100) {
		for _, sample := range round.Samples {
			series = append(series, timing{TTFT: sample.TTFT, Gen: sample.Gen, Tokens: sample.OutputTokens})
		}
	}
	return [][]timing{series}
}

func TestSideBySideOnNoiseOfOurOwn(t *testing.T) {
	t.Parallel()
	meetsTargets(t, map[string][][]timing{
		"far away": madeUp(lifelike.FarAway), "long answers": madeUp(lifelike.LongAnswers),
		"large provider": madeUp(lifelike.LargeProvider), "unsteady": madeUp(lifelike.Unsteady),
	})
}

// inTurns deals the blocks of two series that took turns, from some block on. A series that runs out begins again.
func inTurns(first int, base, head []timing) dealer {
	return func(turn int) (rows []ledger.Row) {
		for side, series := range [][]timing{base, head} {
			arm := []ledger.Arm{ledger.ArmBase, ledger.ArmHead}[side]
			for i := range gate.BlockRuns {
				row := series[((first+turn)*gate.BlockRuns+i)%len(series)].row(arm, turn*gate.BlockRuns+i+1, 1)
				row.Block = turn + 1
				rows = append(rows, row)
			}
		}
		return rows
	}
}

// The rows are of llama.cpp with a random-weight model of 4, 4 and 5 layers in turn, each block from a start
// of its own, on two cores that other programs loaded in bursts.
func TestTurnsOnRecordedStarts(t *testing.T) {
	t.Parallel()
	series := seriesIn(t, "testdata/llama-turns.jsonl", everySeries)
	blocks := len(series[0]) / gate.BlockRuns
	unchanged := rateOf(t, "4 layers against 4", 2*blocks, func(check int) dealer {
		return inTurns(check/2, series[check%2], series[1-check%2])
	})
	slower := rateOf(t, "5 layers against 4", 2*blocks, func(check int) dealer { return inTurns(check/2, series[check%2], series[2]) })
	if unchanged.failed > 5 || slower.failed < 80 {
		t.Error("want at most 1 in 20 unchanged checks failed, and 8 in 10 slower ones")
	}
}
