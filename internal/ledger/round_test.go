package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// sent returns the first n rows of a probe in a round that plans two probes of two warm runs.
func sent(probe string, n int, changes ...func(*Row)) []Row {
	var rows []Row
	for run := range n {
		row := Row{
			Round: "r", Tag: "t", Probe: probe, Run: run, Cold: run == 0, Time: noon.Add(time.Duration(run) * time.Second),
			PlannedRuns: 2, PlannedProbes: 2, OK: true, Model: "m", TTFT: Some(100.0),
		}
		for _, change := range changes {
			change(&row)
		}
		rows = append(rows, row)
	}
	return rows
}

func onBase(row *Row)     { row.Arm = ArmBase }
func onHead(row *Row)     { row.Arm = ArmHead }
func confirming(row *Row) { row.Attempt, row.PlannedProbes = ConfirmationAttempt, 1 }

func TestCompleteness(t *testing.T) {
	whole := slices.Concat(sent("a", 3), sent("b", 3))
	refused := sent("b", 2, func(row *Row) { row.OK, row.Status, row.TTFT = false, 429, Optional[float64]{} })
	for name, test := range map[string]struct {
		rows []Row
		want string
	}{
		"whole":                 {whole, ""},
		"no plan":               {sent("a", 1, func(row *Row) { row.PlannedRuns, row.PlannedProbes = 0, 0 }), ""},
		"a run short":           {whole[:5], "probe `b` has 1 of 2 runs"},
		"a probe short":         {whole[:3], "it has 1 of 2 probes"},
		"retries":               {slices.Concat(refused, whole), ""},
		"retries are no runs":   {slices.Concat(refused, whole[:5]), "probe `b` has 1 of 2 runs"},
		"canceled":              {slices.Concat(whole[:3], sent("b", 3, func(row *Row) { row.Error = ErrorCanceled })), "a request was canceled"},
		"one probe confirmed":   {slices.Concat(whole, sent("b", 3, confirming)), ""},
		"confirmation cut":      {slices.Concat(whole, sent("b", 2, confirming)), ""},
		"one arm short":         {slices.Concat(sent("a", 3, onBase), sent("b", 3, onBase), sent("a", 3, onHead)), "it has 1 of 2 probes on the head arm"},
		"a load test cut short": {sent("a", 2, func(row *Row) { row.Load = &Load{Step: 1, Planned: 5} }), "the test stopped after 1 of 5 requests"},
	} {
		round := Rounds(test.rows)[0]
		if round.Incomplete != test.want || (round.Gate("a", ArmHead).Ending != gate.Whole) != (test.want != "") {
			t.Errorf("%s: incomplete %q, want %q", name, round.Incomplete, test.want)
		}
	}
}

func TestOnlyAWholeConfirmationCounts(t *testing.T) {
	for runs, want := range map[int]int{3: 2, 2: 0} {
		round := Rounds(slices.Concat(sent("a", 3), sent("b", 3), sent("b", runs, confirming)))[0]
		both := round.Gate("b", ArmHead)
		if got := len(both.BothAttempts()) - len(both.Samples); got != want {
			t.Errorf("after %d rows of a confirmation it has %d samples, want %d", runs, got, want)
		}
	}
}

func TestAProbeCanFinishInARoundThatDoesNot(t *testing.T) {
	stopped := Rounds(slices.Concat(sent("a", 3), sent("b", 2)))[0]
	interrupted := Rounds(slices.Concat(sent("a", 3), sent("b", 1, func(row *Row) { row.Error = ErrorCanceled })))[0]
	if got := [3]bool{stopped.Finished("a"), stopped.Finished("b"), interrupted.Finished("a")}; got != [3]bool{true, false, false} {
		t.Errorf("finished: %v", got)
	}
}

func TestChunksAreCountedFromTheMeanGap(t *testing.T) {
	rows := mustScan(t, `{"probe":"default","run":1,"ok":true,"ttft_ms":600,"last_token_ms":1500,"gap_mean_ms":300}`)
	if got := Rounds(rows)[0].Gate(DefaultProbe, ArmHead).Samples[0].Chunks; got != 4 {
		t.Errorf("%d chunks, want 4", got)
	}
}

func TestRoundsMergeByIDAndTag(t *testing.T) {
	earlier := sent("a", 2, func(row *Row) { row.Round, row.Time = "e", row.Time.Add(-time.Hour) })
	elsewhere := sent("a", 1, func(row *Row) { row.Tag = "u" })
	load := sent("a", 2, func(row *Row) { row.Load = &Load{Step: row.Run, Rate: float64(row.Run)} })
	rows := sent("a", 3)
	rounds := Rounds(slices.Concat(rows[:2], earlier, elsewhere, load, rows[2:]))
	if got := outline(rounds); got != "t:01 t:012 u:0 t:01" || rounds[0].ID != "e" || !rounds[1].Time.Equal(noon) {
		t.Fatalf("rounds %q", got)
	}
	if got := rounds[3].Probes(); !slices.Equal(got, []string{"a@1rps"}) || len(rounds[3].Gate("a", ArmHead).Samples) != 0 {
		t.Errorf("the load test has the probes %q", got)
	}
}

func TestGate(t *testing.T) {
	lines := []string{
		`"run":0,"ok":true,"ttft_ms":900,"stages_ms":{"queue":800},"prompt_sha":"p","max_tokens":8,"versions":{"index":"7"}`,
		`"run":1,"ok":true,"chunks_ms":[100,110,140],"total_ms":150,"served_model":"m-1","model_digest":"d","stages_ms":{"queue":10},` +
			`"input_tokens":50,"output_tokens":9,"hidden_reasoning_tokens":5,"signals":{"provider":"p"}`,
		`"run":2,"ok":true,"ttft_ms":101,"input_tokens":50,"output_tokens":9,"tokens_estimated":true,"stages_ms":{"queue":20}`,
		`"run":3,"ok":false,"error":"idle","total_ms":3000`,
		`"run":4,"ok":false,"status":429`,
		`"run":4,"ok":false,"status":500,"total_ms":7`,
		`"run":5,"ok":false,"status":504,"total_ms":60000`,
		`"run":1,"ok":true,"ttft_ms":102,"attempt":2`,
		`"run":1,"ok":true,"ttft_ms":55,"arm":"base"`,
	}
	const start = `{"v":1,"round":"r","tag":"t","probe":"a","model":"m",`
	round := Rounds(mustScan(t, start+strings.Join(lines, "}\n"+start)+"}"))[0]
	want := gate.Round{
		ID: "r", Model: "m", Request: gate.Request{PromptSHA: "p", MaxTokens: 8},
		Versions: map[string]string{"index": "7"}, Stages: map[string]float64{"queue": 15}, Cold: 900,
		Samples: []gate.Sample{
			{
				Run: 1, Model: "m-1", Digest: "d", Signals: map[string]string{"provider": "p"},
				TTFT: 100, Gen: new(50.0), Gap: new(20.0), Stall: new(30.0), Chunks: 3, Bursts: 3, InputTokens: 50, OutputTokens: 4,
				Stages: map[string]float64{"queue": 10},
			},
			{Run: 2, TTFT: 101, Stages: map[string]float64{"queue": 20}},
			{Run: 3, Failure: metric.TimedOut, TTFT: 3000},
			{Run: 4, Failure: metric.RateLimited},
			{Run: 4, Failure: metric.Failed},
			{Run: 5, Failure: metric.TimedOut, TTFT: 60000},
		},
		Second: &gate.Round{Samples: []gate.Sample{{Run: 1, TTFT: 102}}},
	}
	if diff := cmp.Diff(want, round.Gate("a", ArmHead)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]gate.Sample{{Run: 1, TTFT: 55}}, round.Gate("a", ArmBase).Samples); diff != "" || !round.Paired() {
		t.Errorf("base arm: %s", diff)
	}
}

func TestAMixOfPromptsPassesForNeither(t *testing.T) {
	rows := sent("a", 3, func(row *Row) { row.PromptSHA = "ppq"[row.Run : row.Run+1] })
	request := Rounds(rows)[0].Gate("a", ArmHead).Request
	if !request.Differs(gate.Request{PromptSHA: "p"}) || !request.Differs(gate.Request{PromptSHA: "q"}) {
		t.Errorf("request %+v", request)
	}
}

func TestALiveRowMeetsItsRecordedSelf(t *testing.T) {
	live := sent("a", 3, func(row *Row) { row.V, row.ServedModel, row.ModelDigest = Version, "m-1 ", " d" })
	recorded := mustScan(t, jsonLines(t, live...))
	if diff := cmp.Diff(Rounds(recorded)[0].Gate("a", ArmHead), Rounds(live)[0].Gate("a", ArmHead)); diff != "" {
		t.Error(diff)
	}
}

func outline(rounds []Round) string {
	var parts []string
	for _, round := range rounds {
		part := round.Tag + ":"
		for _, row := range round.Rows {
			part += fmt.Sprint(row.Run)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}
