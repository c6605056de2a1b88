// These replays share nothing between goroutines, and the race detector makes them take minutes.

//go:build !race

package calibrate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

var steadyProbes = []string{
	"llama-3.3-70b", "llama-guard-3-8b", "nemotron-cascade-2-30b",
	"anthropic-direct", "cloudflare-ai-gateway", "vercel-ai-gateway",
}

// realRows returns the good rows of each round from the given one on, which becomes its cold run.
func realRows(t *testing.T, from int, files ...string) []ledger.Row {
	t.Helper()
	var rows []ledger.Row
	seen := map[string]int{}
	for _, file := range files {
		text, err := os.ReadFile(testkit.Path(t, "latency/"+file+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(text) {
			var source struct {
				Series, Round string
				OK            bool
				TTFT          float64  `json:"ttft_ms"`
				Gen           *float64 `json:"gen_ms"`
				Tokens        int      `json:"output_tokens"`
			}
			if err := json.Unmarshal(line, &source); err != nil {
				t.Fatal(err)
			}
			if !source.OK {
				continue
			}
			row := ledger.Row{Round: source.Round, Run: seen[source.Series+source.Round] - from, OK: true, TTFT: ledger.Some(source.TTFT)}
			seen[source.Series+source.Round]++
			row.Tag, row.Probe, _ = strings.Cut(source.Series, "/")
			row.Cold = row.Run == 0
			if source.Gen != nil {
				row.Gen = ledger.Some(*source.Gen)
			}
			if source.Tokens > 1 {
				row.GapMean = ledger.Some(row.Gen.Value / float64(source.Tokens-1))
			}
			if row.Run >= 0 {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// steadySeries returns the series that the targets are stated on, those of ais3 first.
func steadySeries(t *testing.T, from int) []series {
	t.Helper()
	settings := defaults()
	settings.Probes = steadyProbes
	all, _ := collect(ledger.Rounds(realRows(t, from, "ais3", "computesdk")), settings)
	return slices.DeleteFunc(all, func(s series) bool { return s.runs < settings.Runs })
}

func meetsTargets(t *testing.T, all []series) Scores {
	t.Helper()
	var pooled []outcome
	for _, s := range all {
		outcomes, _ := replay(s, defaults())
		pooled = append(pooled, outcomes...)
	}
	scores := score(pooled)
	got := shares(scores.Gate)
	t.Logf("%d checks: false alarms and caught x1.25, x1.5, x2: %.3f", scores.Checks, got)
	if got[0] > 0.03 || got[2] < 0.70 || got[3] < 0.95 {
		t.Error("want at most 3% false alarms, and 70% of x1.5 and 95% of x2 caught")
	}
	return scores
}

func TestSteadyRealSeries(t *testing.T) {
	t.Parallel()
	all := steadySeries(t, 0)
	// The data's own notes give these two figures.
	if scores := meetsTargets(t, all); scores.Checks != 321 || math.Round(100*scores.MannWhitney.FalseAlarms) != 39 {
		t.Errorf("%d checks, of which a rank test fails %.3f", scores.Checks, scores.MannWhitney.FalseAlarms)
	}
	got := shares(replaySuite(all[:3], defaults()).Gate)
	t.Logf("three probes: %.3f", got)
	if got[0] > 0.03 || got[2] < 0.60 {
		t.Error("want at most 3% false alarms, and 60% of x1.5 caught")
	}
}

func TestLaterRowsOfTheSteadyRealSeries(t *testing.T) {
	t.Parallel()
	meetsTargets(t, slices.Concat(steadySeries(t, 31), steadySeries(t, 62)))
}

// Rounds drawn from one real round differ by chance alone, whatever its shape.
func TestRealShapesRaiseFewFalseAlarms(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 3))
	var checks, alarms, pairedAlarms int
	for _, round := range ledger.Rounds(realRows(t, 0, "llmperf")) {
		for _, probe := range round.Probes() {
			samples := round.Gate(probe, ledger.ArmHead).Samples
			for i := 0; i < 30 && len(samples) >= 60; i++ {
				random.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
				for run := range samples {
					samples[run].Run = run % 30
				}
				before, now := gate.Round{Samples: samples[:30]}, gate.Round{Samples: samples[30:60]}
				checks++
				alarms += alarm(gate.Probe{Baseline: []gate.Round{before}, Current: now})
				pairedAlarms += alarm(gate.Probe{Against: &before, Current: now})
			}
		}
	}
	t.Logf("%d checks: %d false alarms against a baseline, %d paired", checks, alarms, pairedAlarms)
	if checks == 0 || max(alarms, pairedAlarms) > checks*3/100 {
		t.Error("want at most 3%")
	}
}

func alarm(probe gate.Probe) int {
	if gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Verdict == gate.Regression {
		return 1
	}
	return 0
}

// month runs the nightly job on real rounds, each slower than the last by a factor.
// It returns the first night that failed, or 0, and how many did.
func month(rounds []gate.Round, start int, growth float64, recordEveryPass bool) (first, failures int) {
	baseline := slices.Clone(rounds[:start])
	for i, round := range rounds[start : start+30] {
		round = slowed(round, math.Pow(growth, float64(i+1)))
		result := gate.Compare([]gate.Probe{{Baseline: baseline, Current: round}}, gate.DefaultOptions()).Probes[0]
		if result.Verdict == gate.Regression {
			first, failures = cmp.Or(first, i+1), failures+1
		} else if result.Recordable || recordEveryPass {
			if baseline = append(baseline, round); len(baseline) > 20 {
				baseline = slices.Delete(baseline, 5, 6)
			}
		}
	}
	return first, failures
}

func TestCreepUnderRealNoise(t *testing.T) {
	t.Parallel()
	var latest, nights, falseAlarms int
	for _, s := range steadySeries(t, 0)[:3] {
		for _, start := range []int{1, 3, 5} {
			for _, recordEveryPass := range []bool{false, true} {
				first, _ := month(s.rounds, start, 1.02, recordEveryPass)
				latest = max(latest, first)
				if first == 0 {
					t.Errorf("%s, from %d rounds: 2%% a night passed for a month", s.name(), start)
				}
			}
			_, failures := month(s.rounds, start, 1, false)
			nights, falseAlarms = nights+30, falseAlarms+failures
		}
	}
	t.Logf("creep failed by night %d; without it, %d of %d nights failed", latest, falseAlarms, nights)
	if falseAlarms > nights*3/100 {
		t.Error("want at most 3% false alarms")
	}
}
