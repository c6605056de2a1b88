package budget

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

func TestPercentileIsOfWholeRequestsNotASumOfStages(t *testing.T) {
	result := evaluate(t, collect(exampleBudget(t),
		repeat(70, usual()), repeat(10, slowed("retrieval", 400)), repeat(10, slowed("rerank", 400)), repeat(10, slowed("queue", 400))))
	var sum float64
	for _, stage := range result.Stages {
		sum += stage.Time.P95.Value
	}
	if result.TTFT.P95.Value != 1100 || sum != 1880 || result.Verdict != Pass {
		t.Errorf("p95 %v, stages' p95s add up to %v, verdict %s", result.TTFT.P95.Value, sum, result.Verdict)
	}
}

func TestLargestOverrunSumsEachRequestsExcess(t *testing.T) {
	// No stage is slow often enough to be over at p95, but together they miss.
	result := evaluate(t, collect(exampleBudget(t),
		repeat(93, usual()), repeat(3, slowed("retrieval", 700)), repeat(4, slowed("queue", 620))))
	want := []Overrun{
		{"queue", "serving", result.Stages[4].Action, Within, 4, 4 * 500},
		{"retrieval", "search", result.Stages[1].Action, Within, 3, 3 * 620},
	}
	if diff := cmp.Diff(want, result.Overruns); diff != "" || result.Verdict != Missed || result.LargestOverrun != "queue" {
		t.Errorf("%s, largest %q\n%s", result.Verdict, result.LargestOverrun, diff)
	}
}

func TestResidualTakesTheBlameForTimeOutsideEveryStage(t *testing.T) {
	result := evaluate(t, collect(exampleBudget(t), repeat(59, usual()), repeat(1, slowed("queue", 130)), repeat(40, slowed("", 600))))
	if result.LargestOverrun != "residual" || result.ResidualStatus != Over ||
		result.ContingencySpent != 40 || result.Residual.P95.Value != 620 {
		t.Errorf("attribution = %+v", result.Attribution)
	}
}

func TestUnmeasuredStageIsNotZeroAndNotAnOverrun(t *testing.T) {
	row := usual()
	delete(row.Stages, "transit")
	result := evaluate(t, collect(exampleBudget(t), repeat(20, row)))
	transit := result.Stages[0]
	if transit.Status != Unmeasured || transit.Time.P50.Known || len(result.Overruns) > 0 || result.Residual.P50.Value != 80 {
		t.Errorf("attribution = %+v", result.Attribution)
	}
}

func TestReportedDurations(t *testing.T) {
	budget := exampleBudget(t)
	budget.Stages[2].Spans = []string{"score-*"}
	budget.Stages[3].ParallelWith = "rerank"
	for name, test := range map[string]struct {
		reported, want times
		overlapping    int
	}{
		"none":                  {nil, times{}, 0},
		"totals and generation": {times{"Queue": 100, "total": 500, "generation": 300}, times{"queue": 100, "residual": 400}, 0},
		"spans add up":          {times{"score-a": 10, "score-b": 20}, times{"rerank": 30, "residual": 470}, 0},
		"own name beats spans":  {times{"score-a": 10, "rerank": 25}, times{"rerank": 25, "residual": 475}, 0},
		"sub-stages count once": {times{"retrieval": 90, "search": 70}, times{"retrieval": 90, "search": 70, "residual": 410}, 0},
		"sub-stages stand in": {times{"embedding": 20, "search": 70},
			times{"retrieval": 90, "embedding": 20, "search": 70, "residual": 410}, 0},
		"side by side": {times{"rerank": 200, "prompt-assembly": 150},
			times{"rerank": 200, "prompt assembly": 150, "residual": 300}, 0},
		"undeclared overlap":         {times{"queue": 300, "prefill": 300}, times{"queue": 300, "prefill": 300, "residual": 0}, 1},
		"running past the first one": {times{"queue": 100, "prefill": 4000}, times{"queue": 100, "prefill": 400, "residual": 0}, 0},
	} {
		result := evaluate(t, collect(budget, []ledger.Row{{OK: true, TTFT: ledger.Some(500.0), Stages: test.reported}}))
		if diff := cmp.Diff(test.want, medians(result)); diff != "" || result.Coverage.Overlapping != test.overlapping {
			t.Errorf("%s: %d overlapping\n%s", name, result.Coverage.Overlapping, diff)
		}
	}
}

func TestOnlyWarmRequestsInScopeCount(t *testing.T) {
	cold, base, other := slowed("", 9000), slowed("", 9000), slowed("", 9000)
	cold.Cold, base.Arm, other.Probe = true, ledger.ArmBase, "long"
	budget := exampleBudget(t)
	budget.Probes = []string{""}
	leftOut := []ledger.Row{cold, base, other, {Status: 500, Total: ledger.Some(1.0)}}
	result := evaluate(t, collect(budget, leftOut, repeat(5, usual())))
	if result.N != 5 || result.TTFT.P99.Value != 700 || result.Coverage != (Coverage{Cold: 1, Failed: 1, OutOfScope: 2}) {
		t.Errorf("n %d, TTFT %+v, coverage %+v", result.N, result.TTFT, result.Coverage)
	}
	for _, rows := range [][]ledger.Row{nil, leftOut} {
		if _, err := collect(budget, rows).Evaluate(); !errors.Is(err, ErrNoRequests) {
			t.Errorf("with %d rows that do not count: %v", len(rows), err)
		}
	}
}

func TestTimeoutsDoNotFlatterThePercentile(t *testing.T) {
	for name, test := range map[string]struct {
		row ledger.Row
		p95 float64
	}{
		"with its wait":         {ledger.Row{Error: ledger.ErrorTimeout, Total: ledger.Some(30_000.0)}, 30_000},
		"without":               {ledger.Row{Error: ledger.ErrorTimeout}, 1201.2},
		"with 0 for no token":   {ledger.Row{Error: ledger.ErrorTimeout, TTFT: ledger.Some(0.0), Total: ledger.Some(30_000.0)}, 30_000},
		"at a gateway":          {ledger.Row{Status: 504, Total: ledger.Some(5000.0)}, 5000},
		"after its first token": {ledger.Row{Error: ledger.ErrorIdle, TTFT: ledger.Some(800.0), Total: ledger.Some(30_000.0)}, 800},
	} {
		result := evaluate(t, collect(exampleBudget(t), repeat(90, usual()), repeat(10, test.row)))
		if result.TTFT.P95.Value != test.p95 || result.Fails() != (test.p95 > 1200) {
			t.Errorf("%s: p95 %v, %s", name, result.TTFT.P95.Value, result.Verdict)
		}
	}
}

func TestTargetItselfPasses(t *testing.T) {
	for delay, want := range map[float64]string{500: Pass, 500.01: Missed} {
		if got := evaluate(t, collect(exampleBudget(t), repeat(30, slowed("queue", delay)))).Verdict; got != want {
			t.Errorf("TTFT %v: %s", 700+delay, got)
		}
	}
}

func TestCheckFailsOnlyBeyondChance(t *testing.T) {
	// The tails of the binomial distribution of 30 at 5%.
	for over, p := range map[int]float64{0: 1, 3: 0.188, 4: 0.0608, 5: 0.0156} {
		rows := slices.Concat(repeat(30-over, usual()), repeat(over, slowed("queue", 900)))
		result, err := ForCheck(exampleBudget(t), rows, fakeround.HeldToBudget(exampleBudget(t), rows))
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(result.Chance.P-p) > 1e-6 || result.Chance.FailsAt != 5 ||
			result.Fails() != (over == 5) || (result.Verdict == Missed) != (over > 0) {
			t.Errorf("%d over: %s, fails %v, %+v", over, result.Verdict, result.Fails(), result.Chance)
		}
	}
}

func labelled(row ledger.Row, tokens int, labels map[string]string) ledger.Row {
	row.InputTokens, row.Labels = ledger.Some(tokens), labels
	return row
}

func TestDiagnosis(t *testing.T) {
	east, west := map[string]string{"region": "east", "cache": "hit"}, map[string]string{"region": "west", "cache": "hit"}
	for name, test := range map[string]struct {
		slow ledger.Row
		want map[int]string
	}{
		"network": {labelled(slowed("transit", 600), 900, west),
			map[int]string{0: "`region` is `west`, with 20 of the 20", 1: "Over allowance: `transit`"}},
		"rerank":   {labelled(slowed("rerank", 600), 900, east), map[int]string{0: "20 of 100", 2: "Over allowance: `rerank`"}},
		"capacity": {labelled(slowed("queue", 600), 900, east), map[int]string{0: "20 of 100", 4: "admission or capacity"}},
		"context size": {labelled(slowed("prefill", 600), 4000, east),
			map[int]string{0: "is `2001-4000`", 3: "more retrieved text", 4: "points to context size"}},
		"engine":    {labelled(slowed("prefill", 600), 100, east), map[int]string{0: "is `0-500`", 4: "points to the engine"}},
		"buffering": {labelled(slowed("", 600), 900, east), map[int]string{0: "20 of 100", 5: "residual is above"}},
	} {
		result := evaluate(t, collect(exampleBudget(t), repeat(80, labelled(usual(), 900, east)), repeat(20, test.slow)))
		for step, finding := range result.Diagnosis {
			if want, over := test.want[step]; over != (finding.Status == Over) || !strings.Contains(finding.Text, want) {
				t.Errorf("%s: step %d = %+v, want %q", name, step, finding, want)
			}
		}
	}
}

func TestNoSliceIsBlamedForMissesThatAreSpreadOut(t *testing.T) {
	east, west := map[string]string{"region": "east"}, map[string]string{"region": "west"}
	result := evaluate(t, collect(exampleBudget(t),
		repeat(46, labelled(usual(), 900, east)), repeat(4, labelled(slowed("queue", 600), 900, east)),
		repeat(42, labelled(usual(), 900, west)), repeat(8, labelled(slowed("queue", 600), 900, west))))
	if result.SlowSlice != nil || len(result.Slices) != 2 {
		t.Errorf("slow slice %+v among %d", result.SlowSlice, len(result.Slices))
	}
}

func TestEvidenceIsCountedOrEstimated(t *testing.T) {
	estimated := evaluate(t, collect(exampleBudget(t), repeat(3, labelled(usual(), 3300, nil)))).Evidence
	if !estimated.Estimated || estimated.Admitted.P50.Value != 2500 || estimated.Allowance != 2400 || estimated.Status != Over {
		t.Errorf("estimated = %+v", estimated)
	}
	counts := map[string]string{"evidence_tokens": "2400", "candidates_discarded": "12"}
	counted := evaluate(t, collect(exampleBudget(t), repeat(3, labelled(usual(), 3300, counts)))).Evidence
	if counted.Estimated || counted.Status != Within || counted.Discarded.P50.Value != 12 {
		t.Errorf("counted = %+v", counted)
	}
}
