// These replays share nothing between goroutines, and the race detector makes them take minutes.

//go:build !race

package history

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

// months counts the simulated months, of so many, in which the changes of all probes are as described.
func months(count int, script func(seed uint64) fakeround.Nights, are func([]Change) bool) int {
	found := 0
	for seed := range uint64(count) {
		var changes []Change
		for _, s := range logOf(script(seed).Rows()).Analyse(defaults).Series {
			changes = append(changes, s.Changes...)
		}
		if are(changes) {
			found++
		}
	}
	return found
}

func TestAStepIsDatedToTheNight(t *testing.T) {
	for _, c := range []struct {
		drift, step float64
		least       int
	}{{0.02, 1.2, 198}, {0.03, 1.2, 194}, {0.05, 1.2, 160}, {0.10, 1.2, 20}, {0.10, 1.5, 160}} {
		dated := months(200, func(seed uint64) fakeround.Nights {
			return fakeround.Nights{Seed: seed, Drift: c.drift, Script: between(17, 30, slower(c.step))}
		}, func(changes []Change) bool {
			return slices.ContainsFunc(changes, func(c Change) bool { return c.Metric == metric.TTFT && c.Round == "night-17" })
		})
		t.Logf("drift %v, step %v: dated to the night in %d of 200 months", c.drift, c.step, dated)
		if dated < c.least {
			t.Errorf("want at least %d", c.least)
		}
	}
}

func TestSteadyMonths(t *testing.T) {
	// wander gives each night's TTFT a part of the night before's, and some nights a bad spell.
	wander := func(memory, badNights float64) func(uint64) fakeround.Nights {
		return func(seed uint64) fakeround.Nights {
			random := rand.New(rand.NewPCG(seed, 99))
			state := random.NormFloat64()
			return fakeround.Nights{Seed: seed, Script: func(_ int, r *fakeround.Round) {
				state = memory*state + math.Sqrt(1-memory*memory)*random.NormFloat64()
				r.TTFT *= math.Exp(0.1 * state)
				if random.Float64() < badNights {
					r.TTFT *= 1.5 + 3*random.Float64()
				}
			}}
		}
	}
	drifting := func(drift float64, probes ...string) func(uint64) fakeround.Nights {
		return func(seed uint64) fakeround.Nights { return fakeround.Nights{Seed: seed, Drift: drift, Probes: probes} }
	}
	for _, c := range []struct {
		name   string
		count  int
		script func(uint64) fakeround.Nights
	}{
		{"drift 3%", 200, drifting(0.03)},
		{"drift 10%", 200, drifting(0.1)},
		{"drift 30%", 200, drifting(0.3)},
		{"drift 10%, half of it carried over", 200, wander(0.5, 0)},
		{"drift 10%, one night in 15 bad", 200, wander(0, 1.0/15)},
		{"drift 10%, ten probes", 100, drifting(0.1, strings.Split("abcdefghij", "")...)},
	} {
		stepped := months(c.count, c.script, func(changes []Change) bool { return len(changes) > 0 })
		t.Logf("%s: a step in %d of %d months", c.name, stepped, c.count)
		if 20*stepped > c.count {
			t.Error("want at most 1 in 20")
		}
	}
}

// realRows reads real timings. The series "ais3/gemma" becomes the probe gemma at the tag ais3.
func realRows(t *testing.T, file string) []ledger.Row {
	var rows []ledger.Row
	for line := range strings.Lines(testkit.ReadFile(t, testkit.Path(t, "latency/"+file+".jsonl"))) {
		var source struct {
			Series, Round string
			Run           int
			OK            bool
			TTFT          float64  `json:"ttft_ms"`
			Gen           *float64 `json:"gen_ms"`
			Control       *float64 `json:"control_ms"`
			Tokens        int      `json:"output_tokens"`
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &source))
		row := ledger.Row{Round: source.Round, Run: source.Run + 1, OK: source.OK, TTFT: ledger.Some(source.TTFT)}
		row.Tag, row.Probe, _ = strings.Cut(source.Series, "/")
		if source.Control != nil {
			row.Control = ledger.Some(*source.Control)
		}
		if source.Gen != nil {
			row.Gen = ledger.Some(*source.Gen)
		}
		if source.Tokens > 1 && source.Gen != nil {
			row.GapMean = ledger.Some(*source.Gen / float64(source.Tokens-1))
		}
		rows = append(rows, row)
	}
	return rows
}

func TestAStepInRealNoise(t *testing.T) {
	steady := slices.DeleteFunc(realRows(t, "deepseek"), func(row ledger.Row) bool { return row.Probe != "fixed-prompt" })
	rounds := seriesOf(steady).Rounds
	exact, oneOff := 0, 0
	const margin = 5
	for at := margin; at <= len(rounds)-margin; at++ {
		rows := slices.Clone(steady)
		for i := range rows {
			if rows[i].Round >= rounds[at].ID {
				rows[i].TTFT.Value *= 1.5
			}
		}
		s := seriesOf(rows)
		steps := slices.DeleteFunc(s.Changes, func(c Change) bool { return c.Metric != metric.TTFT })
		switch {
		case len(steps) != 1 || !near(steps[0].At, at):
			t.Errorf("a step at round %d, %s, gives %q", at, rounds[at].ID, story(Series{Changes: steps}))
		case steps[0].At == at:
			exact++
		default:
			oneOff++
		}
	}
	t.Logf("dated to the round at %d places, and one round off at %d", exact, oneOff)
}

func TestRealSeries(t *testing.T) {
	calm := []string{"fixed-prompt", "llama-3.3-70b", "llama-guard-3-8b", "nemotron-cascade-2-30b"}
	for _, file := range []string{"deepseek", "ais3", "ais3-control", "computesdk"} {
		for _, s := range logOf(realRows(t, file)).Analyse(defaults).Series {
			t.Logf("%s, %s, %d rounds: %s", file, s.Probe, len(s.Rounds), story(s))
			for _, c := range s.Changes {
				t.Logf("    %s from %v to %v", c.Metric, c.Before, c.After)
			}
			if slices.Contains(calm, s.Probe) && slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Metric != metric.Errors }) {
				t.Errorf("the timings of %s are calm", s.Probe)
			}
			if s.Probe == "random-prompt" && !slices.ContainsFunc(s.Changes, func(c Change) bool {
				return c.Metric == metric.Errors && strings.HasPrefix(c.Round, "2025-01-17")
			}) {
				t.Error("the failures from 17 January on were not found")
			}
		}
	}
}
