package engine

import (
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func page(t testing.TB, name string) string {
	t.Helper()
	return testkit.ReadFile(t, "testdata/"+name+".prom")
}

func summarizePages(pages ...string) (*Summary, error) {
	var readings []snapshot
	for _, text := range pages {
		reading, err := parse("m", text)
		if err != nil {
			return nil, err
		}
		readings = append(readings, reading)
	}
	return summarize(readings, 95)
}

func TestDifferenceOfTwoReadingsInEverySpelling(t *testing.T) {
	want := &Summary{Metrics: []Metric{
		{TTFT, "ms", 20, 300, Estimate{250, 100, new(250.0)}, Estimate{475, 250, new(500.0)}},
		{Queue, "ms", 20, 20, Estimate{150, 0, new(300.0)}, Estimate{285, 0, new(300.0)}},
		{PromptTokens, "tokens", 20, 4000, Estimate{4000, 2000, new(5000.0)}, Estimate{5000, 5000, nil}},
	}}
	for name, respell := range map[string]*strings.Replacer{
		"as vLLM writes it": strings.NewReplacer(),
		"old queue name":    strings.NewReplacer("request_queue_time_seconds", "time_in_queue_requests"),
		"underscore":        strings.NewReplacer("vllm:", "vllm_"),
		"Ray":               strings.NewReplacer("vllm:", "ray_vllm_"),
		"CRLF, blank lines": strings.NewReplacer("\n", "\r\n\r\n"),
		"CR":                strings.NewReplacer("\n", "\r"),
		"timestamps":        strings.NewReplacer("\n", " 1798174800000\n"),
		"awkward label":     strings.NewReplacer(`"demo"`, `"a} \"b\", le=\"9\"",`),
	} {
		got, err := summarizePages(respell.Replace(page(t, "before")), respell.Replace(page(t, "after")))
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestOldAndNewNamesTogetherCountOnce(t *testing.T) {
	got, err := summarizePages(page(t, "after") + "vllm:time_in_queue_requests_count 120\n")
	if err != nil || !got.SinceStart || got.Metrics[1].Count != 120 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadReadingsAreRefused(t *testing.T) {
	before, after := page(t, "before"), page(t, "after")
	for want, pages := range map[string][]string{
		"earlier reading first":     {after, before},
		"did not restart":           {before, strings.ReplaceAll(after, "demo", "other")},
		"none of vLLM's histograms": {"<html>"},
		"appears twice":             {before + after},
		"m:1: the sample":           {`vllm:request_prompt_tokens_sum{a="b`},
		"is not a count":            {"vllm:request_prompt_tokens_sum NaN"},
		"has no bound":              {"vllm:request_prompt_tokens_bucket 1"},
	} {
		if _, err := summarizePages(pages...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestScrapeFindsThePageAndKeepsSecretsOutOfErrors(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/after.prom") })
	server := httptest.NewServer(mux)
	defer server.Close()
	if reading, err := load(t.Context(), " "+server.URL); err != nil || len(reading.families) != 3 {
		t.Errorf("got %d families, %v", len(reading.families), err)
	}
	_, err := load(t.Context(), strings.Replace(server.URL, "//", "//me:hunter2@", 1)+"/v1?key=hunter2")
	if err == nil || !strings.Contains(err.Error(), "HTTP 404") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestRealScrapes(t *testing.T) {
	recorded := func(name string) snapshot {
		reading, err := load(t.Context(), testkit.Path(t, "traces/vllm-metrics-"+name+".prom"))
		if err != nil {
			t.Fatal(err)
		}
		return reading
	}
	before, after := recorded("before"), recorded("after")
	for _, want := range []struct {
		readings []snapshot
		count    int
		means    []float64
	}{
		{[]snapshot{before}, 19, []float64{31.4427, 0.0706, 29.9172}},
		{[]snapshot{after}, 24, []float64{31.1012, 0.0709, 29.5984}},
		{[]snapshot{before, after}, 5, []float64{29.8038, 0.0722, 28.3870}},
	} {
		summary, err := summarize(want.readings, 95)
		if err != nil || len(summary.Metrics) != len(metrics) {
			t.Fatalf("got %+v, %v", summary, err)
		}
		for i, mean := range want.means {
			if got := summary.Metrics[i]; got.Count != want.count || math.Abs(got.Mean-mean) > 0.0001 {
				t.Errorf("%s: %d requests with a mean of %v, want %d and %v", got.Name, got.Count, got.Mean, want.count, mean)
			}
		}
	}
}

func FuzzSummarize(f *testing.F) {
	f.Add(page(f, "before"), page(f, "after"))
	f.Add("vllm_time_in_queue_requests_count 1", "vllm_time_in_queue_requests_count 2\nvllm_time_in_queue_requests_bucket{le=\"1\"} 2")
	f.Fuzz(func(t *testing.T, before, after string) {
		if summary, err := summarizePages(before, after); err == nil {
			if _, err := json.Marshal(summary); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestThePagesOfSGLangAndLlamaCppAreRead(t *testing.T) {
	between := func(texts ...string) *Summary {
		var readings []snapshot
		for _, text := range texts {
			reading, err := parse("page", text)
			testkit.Must(t, err)
			readings = append(readings, reading)
		}
		summary, err := summarize(readings, 95)
		testkit.Must(t, err)
		return summary
	}
	sglang := between("sglang:num_running_reqs 0\n", `sglang:prompt_tokens_total{model_name="m"} 900
sglang:time_to_first_token_seconds_sum{model_name="m"} 0.6
sglang:time_to_first_token_seconds_count{model_name="m"} 3
sglang:queue_time_seconds_sum{model_name="m"} 0.03
sglang:queue_time_seconds_count{model_name="m"} 3
sglang:prompt_tokens_histogram_sum{model_name="m"} 900
sglang:prompt_tokens_histogram_count{model_name="m"} 3`)
	means := map[string]int{}
	for _, metric := range sglang.Metrics {
		means[metric.Name] = int(metric.Mean + 0.5)
	}
	if want := map[string]int{TTFT: 200, Queue: 10, PromptTokens: 300}; !maps.Equal(means, want) || len(sglang.Totals) > 0 {
		t.Errorf("SGLang's page gave %+v, want the means %v", sglang, want)
	}

	llama := between("llamacpp:prompt_seconds_total 1\nllamacpp:prompt_tokens_total 50\n",
		"llamacpp:prompt_seconds_total 1.25\nllamacpp:prompt_tokens_total 350\nllamacpp:prompt_tokens_seconds 1200\n")
	if want := []Total{{Prefill, "ms", 250}, {PromptTokens, "tokens", 300}}; !slices.Equal(llama.Totals, want) {
		t.Errorf("llama.cpp's page gave %+v, want %v", llama, want)
	}
}
