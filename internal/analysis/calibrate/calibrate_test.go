package calibrate

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

func defaults() Settings {
	return Settings{Policy: gate.DefaultOptions(), Runs: 30, BaselineSizes: DefaultBaselineSizes()}
}

// rowsAt makes a round of 31 rows around each level.
func rowsAt(probe string, within float64, levels ...float64) []ledger.Row {
	random := rand.New(rand.NewPCG(1, uint64(len(probe))))
	var rows []ledger.Row
	for i, level := range levels {
		for run := range 31 {
			rows = append(rows, ledger.Row{
				Round: fmt.Sprint("r", i), Tag: "local", Probe: probe, Run: run, Cold: run == 0, OK: true, Model: "m", ServedModel: "m",
				TTFT: ledger.Some(level * math.Exp(within*random.NormFloat64())),
			})
		}
	}
	return rows
}

func drifting(rounds int, between float64) []float64 {
	random := rand.New(rand.NewPCG(2, 2))
	levels := make([]float64, rounds)
	for i := range levels {
		levels[i] = 300 * math.Exp(between*random.NormFloat64())
	}
	return levels
}

func mustRun(t *testing.T, rows []ledger.Row, settings Settings) Result {
	t.Helper()
	result, err := Run(ledger.Rounds(rows), settings)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(result); err != nil {
		t.Fatal(err)
	}
	return result
}

func shares(r Rate) [4]float64 {
	return [4]float64{r.FalseAlarms, r.Caught[0].Share, r.Caught[1].Share, r.Caught[2].Share}
}

func TestEachMethodIsScored(t *testing.T) {
	settings := defaults()
	settings.BaselineSizes = []int{1}
	// The four checks are of x1, x1.05, x3 and x0.25.
	result := mustRun(t, rowsAt("p", 0, 100, 100, 105, 315, 78.75), settings)
	for name, c := range map[string]struct {
		got  Rate
		want [4]float64
	}{
		"gate":         {result.Gate, [4]float64{0.25, 0.25, 0.75, 0.75}},
		"fixed":        {result.FixedThreshold, [4]float64{0.25, 0.25, 0.25, 0.5}},
		"Mann-Whitney": {result.MannWhitney, [4]float64{0.5, 0.75, 0.75, 0.75}},
	} {
		if shares(c.got) != c.want {
			t.Errorf("%s: %v, want %v", name, shares(c.got), c.want)
		}
	}
}

func TestProbesAreScoredAloneAndTogether(t *testing.T) {
	levels := drifting(12, 0.02)
	result := mustRun(t, slices.Concat(rowsAt("b", 0.08, levels...), rowsAt("aa", 0.08, levels...), rowsAt("new", 0.08, 300)), defaults())
	const checks = 11 + 9 + 2
	if result.Checks != 2*checks || len(result.Probes) != 2 || result.Probes[0].Probe != "aa" || len(result.ByBaseline) != 3 {
		t.Errorf("%+v", result)
	}
	if suite := result.Suites[0]; suite.Checks != checks || suite.Gate.FalseAlarms != 0 || shares(suite.Gate)[3] != 1 {
		t.Errorf("%+v", suite)
	}
	if !slices.Contains(result.Notes, "Too few rounds to replay: `new` at `local`.") {
		t.Errorf("%q", result.Notes)
	}
}

func TestSuggestionsFollowTheNoise(t *testing.T) {
	for _, c := range []struct {
		within, between       float64
		leastDrift, mostDrift float64
		leastRuns, mostRuns   int
	}{
		{0.08, 0.02, 0.03, 0.05, 30, 30},
		{0.08, 0.30, 0.15, 0.40, 30, 30},
		{0.60, 0.02, 0.03, 0.10, 100, 200},
	} {
		got := mustRun(t, rowsAt("p", c.within, drifting(16, c.between)...), defaults()).Suggested
		if got.Drift < c.leastDrift || got.Drift > c.mostDrift || got.Runs < c.leastRuns || got.Runs > c.mostRuns || got.Gate.FalseAlarms > BearableFalseAlarms {
			t.Errorf("%+v: suggested %+v, giving %+v", c, got, got.Gate)
		}
	}
	if got := mustRun(t, rowsAt("p", 0.08, 300, 300, 300, 300), defaults()).Suggested; got != nil {
		t.Errorf("four rounds suggest %+v", got)
	}
}

func TestAnotherModelIsNeitherAlarmNorDrift(t *testing.T) {
	rows := rowsAt("p", 0.05, 100, 100, 100, 100, 900, 900, 900, 900)
	for i := 4 * 31; i < len(rows); i++ {
		rows[i].ServedModel = "other"
	}
	result := mustRun(t, rows, defaults())
	if result.Gate.FalseAlarms != 0 || result.Probes[0].Spread > 0.03 || !strings.Contains(result.Notes[0], "model had changed: 2.") {
		t.Errorf("%+v", result)
	}
}

func TestShortRoundsAreReplayedAtTheirOwnSize(t *testing.T) {
	rows := slices.DeleteFunc(rowsAt("p", 0.08, 300, 300, 300), func(row ledger.Row) bool { return row.Run > 12 })
	if probe := mustRun(t, rows, defaults()).Probes[0]; probe.Runs != 12 || probe.Rounds != 3 {
		t.Errorf("%+v", probe)
	}
}

func TestNothingToReplay(t *testing.T) {
	three := func(edit func(*ledger.Row)) []ledger.Row {
		rows := rowsAt("p", 0.08, 300, 300, 300)
		for i := range rows {
			edit(&rows[i])
		}
		return rows
	}
	for want, rows := range map[string][]ledger.Row{
		"holds no rounds":                    nil,
		"it takes 2 of one probe at one tag": rowsAt("p", 0.08, 300),
		"the same request and model":         three(func(row *ledger.Row) { row.PromptSHA = row.Round }),
		"too few runs: 3.":                   three(func(row *ledger.Row) { row.OK = row.Run < 5 }),
		"incomplete or load tests: 3.":       three(func(row *ledger.Row) { row.PlannedRuns = 50 }),
		"answering one run twice":            three(func(row *ledger.Row) { row.Round = "one" }),
	} {
		if _, err := Run(ledger.Rounds(rows), defaults()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheControlsGainAndBenchersTestAreScored(t *testing.T) {
	levels := drifting(14, 0.12)
	rows := rowsAt("chat", 0.03, levels...)
	if result := mustRun(t, rows, defaults()); result.WithControl != nil || result.Bencher.Checks != 15 || result.Bencher.Caught[2].Share < 0.5 {
		t.Errorf("without a control: %+v and %+v", result.WithControl, result.Bencher)
	}
	for i := range rows {
		// All of the drift is the path's.
		rows[i].Control = ledger.Some(levels[i/31] - 150 + float64(i%3))
	}
	result := mustRun(t, rows, defaults())
	if with, without := result.WithControl.Caught[0].Share, result.WithoutControl.Caught[0].Share; with < without+0.3 {
		t.Errorf("it catches %v of the smallest slowdown with the control, and %v without", with, without)
	}
}

func TestASwapUnderOneIDIsLeftOutAndNamed(t *testing.T) {
	rows := rowsAt("chat", 0.05, 200, 200, 200, 400, 400, 400)
	for round, size := range []string{"8", "8", "8", "70", "70", "70"} {
		taken := identity.Fingerprint{Model: "m", Listed: map[string]string{identity.FactParameters: size}}
		rows[31*round+30].Fingerprints = []ledger.Fingerprint{{Probes: []string{"chat"}, Fingerprint: taken}}
	}
	settings := defaults()
	settings.BaselineSizes = []int{1}
	result := mustRun(t, rows, settings)
	if result.Checks != 4 || result.Gate.FalseAlarms != 0 || !strings.Contains(strings.Join(result.Notes, " "), "`r3`") {
		t.Errorf("%d checks with %v false alarms, and the notes %q", result.Checks, result.Gate.FalseAlarms, result.Notes)
	}
}
