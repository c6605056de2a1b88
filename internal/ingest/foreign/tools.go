// Package foreign reads the per-request files of other benchmarks. It takes only
// numbers and the model's name from them, so their prompts and answers go no further.
package foreign

import (
	"bufio"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A Tool is another benchmark. Its files are JSON objects, in a row or in an array.
type Tool struct {
	// Name is the tool's own, and Probe the name under which its requests are recorded.
	Name, Probe string
	// marks and summaryMarks are sets of keys, of which the first object of a file has one whole.
	// The second are those of a file without single requests, and detail says how to get one with them.
	marks, summaryMarks []string
	detail              string
	// sortedMarks are the keys that come before the long lists where keys are sorted. They mark only an object that outlasts the head.
	sortedMarks []string
	// otherMarks rule the tool out.
	otherMarks []string
	// An object is one whole run, or else one request of the file's only run.
	run     func(object *gjson.Result) (Run, error)
	request func(object *gjson.Result) (Request, error)
	// clock says what the requests' start times count from.
	clock clock
}

// tools is the one table of them.
var tools = []Tool{
	{
		Name: "SGLang's bench_serving", Probe: "sglang", run: sglangRun,
		marks: []string{"backend dataset_name"}, otherMarks: []string{"model_id", "date"},
		detail: "run it again with `--output-details`",
	},
	{
		Name: "vllm bench serve", Probe: "vllm", run: vllmRun,
		marks:       []string{"ttfts itls", "model_id num_prompts", "backend completed date"},
		sortedMarks: []string{"date duration errors"},
		detail:      "run it again with `--save-result --save-detailed`",
	},
	{
		Name: "AIPerf", Probe: "aiperf", request: aiperfRequest, clock: wallClock,
		marks:        []string{"metadata metrics"},
		summaryMarks: []string{"request_latency request_throughput", "aiperf_version", "records input_config"},
		detail:       "pass the `profile_export.jsonl` beside it, which `--export-level records` writes",
	},
	{
		Name: "GuideLLM", Probe: "guidellm", run: guidellmRun,
		marks:  []string{"benchmarks"},
		detail: "run it again without `sample_size`, which older versions call `--sample-requests` or `--output-sampling`",
	},
	{
		Name: "inference-perf", Probe: "inference-perf", request: inferencePerfRequest, clock: ownClock,
		marks:        []string{"start_time end_time request", "end_time error info"},
		summaryMarks: []string{"load_summary"},
		detail:       "set `report.request_lifecycle.per_request: true` and pass `per_request_lifecycle_metrics.json`",
	},
	{
		Name: "llmperf", Probe: "llmperf", request: llmperfRequest,
		marks:        []string{"ttft_s", "error_code error_msg"},
		otherMarks:   []string{"ok", "success", "status", "error"}, // failures that it would pass over
		summaryMarks: []string{"num_concurrent_requests"},
		detail:       "pass the `_individual_responses.json` that `--results-dir` writes beside it",
	},
}

// Names lists the tools for a message.
func Names() string {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// Recognize returns the tool that wrote a file which starts with head, or nil.
func Recognize(head string) *Tool {
	// The head may end within the first object, whose keys so far will do.
	text, cutShort := loosejson.Cut(bufio.NewReader(strings.NewReader(strings.TrimLeft(head, "["+textfile.Padding))), len(head), maxNesting)
	first := gjson.Parse(text)
	// Every row of a ledger has a run, whatever else a script has put into it.
	if !first.IsObject() || hasKeys(&first, "run") {
		return nil
	}
	for i, tool := range tools {
		marks := slices.Concat(tool.marks, tool.summaryMarks)
		if cutShort != nil {
			marks = append(marks, tool.sortedMarks...)
		}
		if hasKeys(&first, marks...) && !hasKeys(&first, tool.otherMarks...) {
			return &tools[i]
		}
	}
	return nil
}

// hasKeys reports whether an object, which may be cut short, has all the keys of one of the sets.
func hasKeys(object *gjson.Result, sets ...string) bool {
	if len(sets) == 0 {
		return false
	}
	keys := map[string]bool{}
	for key := range object.ForEach {
		keys[textfile.FoldKey(key.Str)] = true
	}
	return slices.ContainsFunc(sets, func(set string) bool {
		return !slices.ContainsFunc(strings.Fields(set), func(key string) bool { return !keys[textfile.FoldKey(key)] })
	})
}
