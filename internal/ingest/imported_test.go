package ingest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func foreignFixture(t testing.TB, name string) string {
	return testkit.ReadFile(t, filepath.Join("testdata", "foreign", name))
}

// brief puts the figures of a row into a line.
func brief(row ledger.Row) string {
	line := fmt.Sprintf("%s +%v", row.ProbeKey(), row.Load.Due)
	if !row.Time.IsZero() {
		line += row.Time.Format(" 15:04:05.000")
	}
	if !row.OK {
		return fmt.Sprintf("%s %s %d after %v", line, row.Error, row.Status, row.Total.Value)
	}
	return fmt.Sprintf("%s ttft %v text %v gap %v stall %v total %v tokens %d/%d %s", line, row.TTFT.Value, row.FirstText.Value,
		row.GapMean.Value, row.GapMax.Value, row.Total.Value, row.InputTokens.Value, row.OutputTokens.Value, row.ServedModel)
}

var foreignRows = map[string][]string{
	"vllm.json": {
		"vllm@2rps-poisson +0 03:00:00.000 ttft 120 text 0 gap 20 stall 30 total 160 tokens 64/3 acme/small",
		"vllm@2rps-poisson +500 03:00:00.500 rate_limited 429 after 0",
		"vllm@2rps-poisson +1250 03:00:01.250 ttft 140 text 0 gap 20 stall 20 total 160 tokens 62/2 acme/small",
		"vllm@2rps-poisson +2000 03:00:02.000 timeout 0 after 0",
	},
	"sglang.jsonl": {
		"sglang@2-concurrent +0 ttft 120 text 0 gap 20 stall 30 total 160 tokens 64/3 acme/small",
		"sglang@2-concurrent +0 rate_limited 429 after 0",
		"sglang@2-concurrent +0 ttft 140 text 0 gap 20 stall 20 total 160 tokens 62/2 acme/small",
	},
	"aiperf.jsonl": {
		"aiperf@2-concurrent +0 03:00:00.000 ttft 120 text 130 gap 20 stall 30 total 160 tokens 64/3 ",
		"aiperf@2-concurrent +2 03:00:00.002 ttft 140 text 0 gap 20 stall 20 total 160 tokens 62/2 ",
		"aiperf@2-concurrent +161 03:00:00.161 http 503 after 20",
		"aiperf@2-concurrent +163 03:00:00.163 ttft 150 text 0 gap 0 stall 0 total 170 tokens 0/0 ",
	},
	"guidellm.json": {
		"guidellm@2rps-constant +0 03:00:00.000 ttft 120 text 140 gap 20 stall 0 total 165 tokens 64/3 acme/small",
		"guidellm@2rps-constant +500 03:00:00.500 rate_limited 429 after 10",
		"guidellm@2rps-constant +1000 03:00:01.000 timeout 0 after 9000",
		"guidellm@2rps-constant +9900 03:00:09.900 canceled 0 after 100",
		"guidellm@8-concurrent +0 03:00:20.000 ttft 250 text 0 gap 40 stall 0 total 300 tokens 62/2 acme/small",
	},
	"inference-perf.json": {
		"inference-perf@unstated-load +0 ttft 120 text 120 gap 20 stall 30 total 165 tokens 64/3 ",
		"inference-perf@unstated-load +500 http 500 after 20",
		"inference-perf@unstated-load +1250 ttft 140 text 0 gap 20 stall 20 total 160 tokens 62/2 ",
		"inference-perf@unstated-load +2000 empty 0 after 200",
	},
	"llmperf.json": {
		"llmperf@unstated-load +0 ttft 120 text 0 gap 20 stall 0 total 160 tokens 64/3 ",
		"llmperf@unstated-load +0 timeout 0 after 0",
		"llmperf@unstated-load +0 rate_limited 429 after 0",
	},
}

func TestEachToolsFileIsOneWholeRoundWithoutItsTexts(t *testing.T) {
	for name, want := range foreignRows {
		var paths []string
		for _, saved := range testkit.Resavings(foreignFixture(t, name)) {
			paths = append(paths, testkit.TempFile(t, "results", saved))
		}
		// However it was saved again, it is a copy of the same round.
		rows, err := Read(paths, nil)
		testkit.Must(t, err)
		var got []string
		for _, row := range rows {
			got = append(got, brief(row))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if rounds := ledger.Rounds(rows); len(rounds) != 1 || rounds[0].Incomplete != "" {
			t.Errorf("%s: %d rounds, the first incomplete for %q", name, len(rounds), rounds[0].Incomplete)
		}
		written := jsonLines(t, rows...)
		testkit.WantNotIn(t, strings.ToLower(written), "private")
		if diff := cmp.Diff(rows, mustScan(t, written)); diff != "" {
			t.Errorf("%s does not read back from a ledger: %s", name, diff)
		}
	}
}

func TestOnlyAQueueAtACappedRateIsPartOfTheWait(t *testing.T) {
	const vllm = `{"backend":"vllm","model_id":"m","num_prompts":2,"completed":2,"max_concurrency":1,"request_rate":%s,` +
		`"ttfts":[0.1,0.1],"itls":[[0.9],[0.9]],"start_times":[7,8],"queue_times":[0,0.5]}`
	const guidellm = `{"benchmarks":[{"config":{"strategy":{"type_":%q,"rate":2,"max_concurrency":1}},"requests":{"successful":[` +
		`{"request_start_time":7,"time_to_first_token_ms":100,"request_latency":1,"info":{"timings":{"targeted_start":7}}},` +
		`{"request_start_time":8,"time_to_first_token_ms":100,"request_latency":1,"info":{"timings":{"targeted_start":7.5}}}]}}]}`
	const queued, plain = "500 600 1500 map[client_queue:500]", "1000 100 1000 map[]"
	for text, want := range map[string]string{
		fmt.Sprintf(vllm, "2"): queued, fmt.Sprintf(vllm, `"inf"`): plain,
		fmt.Sprintf(guidellm, "constant"): queued, fmt.Sprintf(guidellm, "throughput"): plain,
	} {
		row := mustScan(t, text)[1]
		if got := fmt.Sprint(row.Load.Due, row.TTFT.Value, row.Total.Value, row.Stages); got != want {
			t.Errorf("%.120s: got %s, want %s", text, got, want)
		}
	}
}

func TestTheFilesOfRealBenchmarks(t *testing.T) {
	type reading struct {
		Probe                    string
		Good, Failed, Unfinished int
		MedianTTFT               float64
	}
	for name, want := range map[string]reading{
		"aiperf.jsonl": {"aiperf@1-concurrent", 10, 0, 0, 31.4},
		// Despite its name, 9 of its lines have timings and no error, under the older key ttft.
		"aiperf-all-failed.jsonl": {"aiperf@unstated-load", 9, 11, 0, 730.1},
		"guidellm.json":           {"guidellm@10rps-constant", 586, 0, 23, 1005.8},
		"llmperf.json":            {"llmperf@unstated-load", 150, 0, 0, 221.9},
		"inference-perf.json":     {"inference-perf@unstated-load", 5, 1, 0, 111.1},
	} {
		rows, err := Read([]string{testkit.Path(t, "results/"+name)}, nil)
		testkit.Must(t, err)
		got := reading{Probe: strings.Join(ledger.Rounds(rows)[0].Probes(), " ")}
		var waits []float64
		for _, row := range rows {
			switch {
			case row.OK:
				got.Good, waits = got.Good+1, append(waits, row.TTFT.Value)
			case row.Error == ledger.ErrorCanceled:
				got.Unfinished++
			default:
				got.Failed++
			}
		}
		got.MedianTTFT = stats.Round(stats.Median(waits), 1)
		if got != want {
			t.Errorf("%s reads as %+v, want %+v", name, got, want)
		}
	}
}

func TestTheToolAndItsLoadNameTheProbe(t *testing.T) {
	for settings, want := range map[string]string{
		`"request_rate":"inf","max_concurrency":2`:                                                   "vllm@2-concurrent [0 0 100]",
		`"request_rate":Infinity`:                                                                    "vllm@3-concurrent [0 0 0]",
		`"request_rate":4,"burstiness":0.5`:                                                          "vllm@4rps-gamma0.5 [0 250 500]",
		`"request_rate":4,"burstiness":Infinity`:                                                     "vllm@4rps-constant [0 250 500]",
		`"request_rate":4,"burstiness":"inf"`:                                                        "vllm@4rps-constant [0 250 500]",
		`"backend":"vllm","dataset_name":"random","model_id":"m","request_rate":4`:                   "vllm@4rps-poisson [0 250 500]",
		`"backend":"vllm","dataset_name":"random","request_rate":4`:                                  "sglang@4rps-poisson [0 250 500]",
		`"backend":"sglang","dataset_name":"mooncake","request_rate":"trace"`:                        "sglang@trace-load [0 300 400]",
		`"request_rate":4,"max_concurrency":16`:                                                      "vllm@4rps-poisson-max16 [0 250 500]",
		`"request_rate":"inf","ramp_up_strategy":"linear","ramp_up_start_rps":1,"ramp_up_end_rps":5`: "vllm@5rps-poisson-linear-from1 [0 200 400]",
	} {
		rows := mustScan(t, `{`+settings+`,"ttfts":[0.3,0.1,0.1],"itls":[[],[],[]]}`)
		if got := fmt.Sprint(rows[0].ProbeKey(), " ", []float64{rows[0].Load.Due, rows[1].Load.Due, rows[2].Load.Due}); got != want {
			t.Errorf("%s gives %s, want %s", settings, got, want)
		}
	}
}

func TestAppendedResultsAreRoundsOfTheirOwn(t *testing.T) {
	first := foreignFixture(t, "vllm.json")
	if rounds := ledger.Rounds(mustScan(t, first+strings.Replace(first, "20261117", "20261118", 1))); len(rounds) != 2 {
		t.Errorf("%d rounds, want 2", len(rounds))
	}
}

const sglangSummary = `{"backend":"sglang","dataset_name":"random","request_rate":4,"mean_ttft_ms":200}` + "\n"

func TestASummaryBeforeTheDetailIsLeftOut(t *testing.T) {
	rows, warnings, err := scanText(sglangSummary + foreignFixture(t, "sglang.jsonl"))
	if err != nil || len(rows) != 3 || len(warnings) != 1 {
		t.Errorf("%d rows, warnings %q, error %v", len(rows), warnings, err)
	}
}

func TestInferencePerfsFirstTokenIsOfAnyKind(t *testing.T) {
	type timing struct {
		FirstText float64
		Chunks    []float64
	}
	for lists, want := range map[string]timing{
		`"chunk_times":[10.5,10.6],"reasoning_chunk_times":[10.1,10.2]`:                      {500, []float64{100, 200, 500, 600}},
		`"chunk_times":[],"tool_chunk_times":[10.3],"reasoning_chunk_times":[10.1]`:          {0, []float64{100, 300}},
		`"chunk_times":[10.2,10.2],"tool_chunk_times":[10.1],"reasoning_chunk_times":[10.2]`: {200, []float64{100, 200, 200}},
	} {
		rows, _, err := scanText(`[{"start_time":10,"end_time":11,"request":"","info":{"response_metrics":{` + lists + `}}}]`)
		testkit.Must(t, err)
		if diff := cmp.Diff(want, timing{rows[0].FirstText.Value, rows[0].Chunks}); diff != "" || rows[0].TTFT.Value != 100 {
			t.Errorf("%s: TTFT %v\n%s", lists, rows[0].TTFT.Value, diff)
		}
	}
}

// A name that moved with the server's speed would hide a slowdown behind a missing baseline.
func TestALoadThatIsNotStatedKeepsItsNameWhenTheServerSlows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	probeOf := func(seconds float64, start func(i int, ends []float64) float64) string {
		var file strings.Builder
		var ends []float64
		for i := range 200 {
			began := start(i, stats.Sorted(ends))
			ends = append(ends, began+seconds*math.Exp(0.3*random.NormFloat64()))
			fmt.Fprintf(&file, `{"start_time":%f,"end_time":%f,"request":"","info":{"output_token_times":[%[2]f]}}`+"\n", began, ends[i])
		}
		rows, _, err := scanText(file.String())
		testkit.Must(t, err)
		return rows[0].ProbeKey()
	}
	for _, seconds := range []float64{0.2, 1, 4} {
		for _, streams := range []int{1, 8, 64} {
			got := probeOf(seconds, func(i int, ends []float64) float64 {
				if i < streams {
					return 0.0002 * float64(i)
				}
				return ends[i-streams] + 0.003
			})
			if want := fmt.Sprintf("inference-perf@%d-concurrent", streams); got != want {
				t.Errorf("answers of %v s: %s, want %s", seconds, got, want)
			}
		}
		for _, rate := range []float64{0.5, 10, 50} {
			if got := probeOf(seconds, func(i int, _ []float64) float64 { return float64(i) / rate }); got != "inference-perf@unstated-load" {
				t.Errorf("answers of %v s at %v a second: %s", seconds, rate, got)
			}
		}
	}
}

func TestForeignFilesThatCannotBeReadSayWhy(t *testing.T) {
	vllm, guidellm, aiperf := foreignFixture(t, "vllm.json"), foreignFixture(t, "guidellm.json"), foreignFixture(t, "aiperf.jsonl")
	for _, test := range [][2]string{
		{`{"date":"20261117-030010","model_id":"m","num_prompts":4,"median_ttft_ms":130}`, "--save-detailed"},
		{`{"request_throughput":{"avg":1},"request_latency":{"avg":2}}`, "--export-level records"},
		{sglangSummary, "--output-details"},
		{foreignFixture(t, "sglang.jsonl") + sglangSummary, "l.jsonl:2: this file of SGLang's bench_serving holds only summaries"},
		{`{"load_summary":{"count":6},"successes":{}}`, "per_request: true"},
		{`{"version":"2023-08-31","model":"m","num_concurrent_requests":5}`, "_individual_responses.json"},
		{`{"benchmarks":[{"requests":{"successful":[]}}]}`, "without `sample_size`"},
		{strings.Replace(guidellm, `"successful": 1,`, `"successful": 500,`, 1), "keeps 3 of its 501 requests"},
		{guidellm[:len(guidellm)/2], "ends before its closing bracket"},
		{strings.TrimSuffix(foreignFixture(t, "llmperf.json"), "]\n"), "ends before its closing bracket"},
		{strings.Replace(vllm, "[0.12, 0.0,", "[0.12,", 1), "3 entries in ttfts and 4 in itls"},
		{strings.Replace(vllm, "[0.12,", `["PRIVATE",`, 1), "needs its ttfts to be a number"},
		{strings.Replace(vllm, "[0.12,", "[-0.12,", 1), "request 1"},
		{strings.Replace(aiperf, `"sec"`, `"ticks"`, 1), "l.jsonl:2: this file of AIPerf has a duration here whose unit"},
		{aiperf + jsonLines(t, richRow()), "l.jsonl:6: this file of AIPerf has an object here that is none of its requests"},
		{strings.ReplaceAll(guidellm, "1794884420.0", "1794884420000"), "start is no time"},
		{strings.Replace(vllm, "5001.25", `"inf"`, 1), "start is no time"},
		{strings.Replace(foreignFixture(t, "inference-perf.json"), "701.25", "null", 1), "l.jsonl:4: this file of inference-perf has a request here without"},
		{strings.SplitAfter(aiperf, "\n")[0], "only warm-up"},
	} {
		_, _, err := scanText(test[0])
		testkit.WantError(t, err, test[1])
		testkit.WantNotIn(t, err.Error(), "PRIVATE")
	}
}

func TestAScriptsRowIsNotTakenForAnotherTools(t *testing.T) {
	rows := mustScan(t, `{"ttft_s":0.1,"metadata":{},"metrics":{},"run":1,"ok":true,"ttft_ms":100}`)
	if rows[0].ProbeKey() != ledger.DefaultProbe {
		t.Errorf("its probe is %s", rows[0].ProbeKey())
	}
}

func TestNoRowIsAppendedToAnotherToolsFile(t *testing.T) {
	_, err := ledger.OpenWriter(testkit.TempFile(t, "profile_export.jsonl", foreignFixture(t, "aiperf.jsonl")))
	testkit.WantError(t, err, "not a ledger")
}

func FuzzForeignFilesAndTables(f *testing.F) {
	for name := range foreignRows {
		f.Add(foreignFixture(f, name))
	}
	f.Add("Title\nRun;OK;ttft_ms;labels.a;chunks_ms\n1;TRUE;1.234,5;x;[1234.5]\n")
	f.Fuzz(func(t *testing.T, text string) {
		if rows, _, err := scanText(text); err == nil {
			jsonLines(t, rows...) // it fails on a figure that is not finite
		}
	})
}

// BenchmarkImport reads 10,000 requests of 128 chunks each.
func BenchmarkImport(b *testing.B) {
	const requests = 10_000
	repeat := func(item string, times int) string { return "[" + strings.Repeat(item+",", times-1) + item + "]" }
	gaps := repeat("0.010369747642457016", 127)
	for name, text := range map[string]string{
		"vllm":   `{"request_rate":10,"ttfts":` + repeat("0.1", requests) + `,"itls":` + repeat(gaps, requests) + `}`,
		"aiperf": strings.Repeat(`{"metadata":{},"metrics":{"ttft":{"value":100,"unit":"ms"},"inter_chunk_latency":{"unit":"s","value":`+gaps+"}}}\n", requests),
		"csv":    "run;ok;ttft_ms;chunks_ms\n" + strings.Repeat("1;WAHR;100,5;"+repeat("100.5", 128)+"\n", requests),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if rows, _, err := scanText(text); err != nil || len(rows) != requests {
					b.Fatal(len(rows), err)
				}
			}
		})
	}
}
