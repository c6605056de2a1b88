package foreign

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A guidellmBenchmark is the requests at one load. Times are in seconds unless their key says otherwise.
// Version 2 of the report keeps in Config and Metrics what version 1 kept in Args, Worker and Totals.
type guidellmBenchmark struct {
	Config, Args struct {
		Strategy guidellmStrategy
		Profile  struct {
			Kind string
			Type string `json:"type_"`
		}
		Backend struct{ Model string }
	}
	Worker struct {
		Model string `json:"backend_model"`
	}
	Totals  guidellmTotals `json:"request_totals"`
	Metrics struct {
		Totals guidellmTotals `json:"request_totals"`
	}
	// From Start to End is the measured part, without warm-up and cool-down.
	Start    float64 `json:"start_time"`
	End      float64 `json:"end_time"`
	Requests *struct{ Successful, Errored, Incomplete []guidellmRequest }
}

type guidellmTotals struct{ Successful, Errored int }

type guidellmStrategy struct {
	Type        string `json:"type_"`
	Rate        float64
	Streams     int
	Concurrency int `json:"max_concurrency"`
}

type guidellmRequest struct {
	Start        float64 `json:"request_start_time"`
	OldStart     float64 `json:"start_time"`
	TTFT         float64 `json:"time_to_first_token_ms"`
	FirstText    float64 `json:"time_to_first_output_token_ms"`
	Gap          float64 `json:"inter_token_latency_ms"`
	Total        float64 `json:"request_latency"`
	InputTokens  int     `json:"prompt_tokens"`
	OutputTokens int     `json:"output_tokens"`
	Info         struct {
		Error   string
		Timings struct {
			Due float64 `json:"targeted_start"`
		}
	}
	OldError string `json:"error"`
	OldInfo  struct {
		Due float64 `json:"targeted_start_time"`
	} `json:"scheduler_info"`
}

func guidellmRun(object *gjson.Result) (Run, error) {
	report, err := decode[struct{ Benchmarks []guidellmBenchmark }](object)
	if err != nil {
		return Run{}, err
	}
	var run Run
	unfinished := 0
	for i := range report.Benchmarks {
		benchmark := &report.Benchmarks[i]
		requests, err := benchmark.requests()
		if err != nil {
			return Run{}, err
		}
		run.Model = cmp.Or(run.Model, benchmark.Config.Backend.Model, benchmark.Worker.Model)
		strategy := cmp.Or(benchmark.Config.Strategy, benchmark.Args.Strategy)
		load := strategy.load()
		run.Steps = append(run.Steps, newStep(load, requests, wallClock))
		for i := range requests {
			if requests[i].Outcome == Unfinished {
				unfinished++
			}
			if load.Rate == 0 || strategy.Concurrency == 0 {
				requests[i].Queue = nil
			}
		}
	}
	if len(run.Steps) == 0 {
		return Run{}, errSummary
	}
	first := &report.Benchmarks[0]
	if first.Config.Profile.Kind == "sweep" || cmp.Or(first.Config.Profile.Type, first.Args.Profile.Type) == "sweep" {
		run.Warnings = append(run.Warnings, "a sweep of GuideLLM chooses other rates each time, which no baseline will have: "+
			"to gate it, give it fixed rates")
	}
	if unfinished > 0 {
		run.Warnings = append(run.Warnings, "GuideLLM's time was up with "+words.Plural(unfinished, "request")+
			" still open; a report lists them as `canceled`, and a check leaves them out")
	}
	return run, nil
}

func (b *guidellmBenchmark) requests() ([]Request, error) {
	switch {
	case b.Requests != nil:
	case b.Config.Strategy.Type == "" && b.Args.Strategy.Type == "":
		return nil, ErrOtherKind // the reports of pytest-benchmark and Google Benchmark list "benchmarks" too
	default:
		return nil, errSummary
	}
	listed, totals := b.Requests, cmp.Or(b.Metrics.Totals, b.Totals)
	switch kept, made := len(listed.Successful)+len(listed.Errored), totals.Successful+totals.Errored; {
	case kept+len(listed.Incomplete) == 0:
		return nil, errSummary
	case kept > maxRequests:
		return nil, errTooMany
	case kept < made:
		// It samples good and failed requests apart, so the share of failures would be wrong.
		return nil, fmt.Errorf("keeps %d of its %d requests, and for the rest it %w", kept, made, errSummary)
	}
	var requests []Request
	slowest := 0.0
	for _, each := range b.measured(listed.Successful) {
		request := each.request()
		if request.TTFT == 0 {
			request.Outcome = Empty
		}
		requests, slowest = append(requests, request), max(slowest, request.Total)
	}
	for _, each := range b.measured(listed.Errored) {
		request := each.request()
		request.fail(0, cmp.Or(each.Info.Error, each.OldError))
		requests = append(requests, request)
	}
	for _, each := range b.measured(listed.Incomplete) {
		request := each.request()
		// A request that hangs is also still open at the end, and must count against the server.
		request.Outcome = Unfinished
		if request.Total > 2*slowest {
			request.Outcome = TimedOut
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// measured drops the requests of the warm-up and the cool-down, as the tool's own figures do.
func (b *guidellmBenchmark) measured(requests []guidellmRequest) []guidellmRequest {
	return slices.DeleteFunc(requests, func(r guidellmRequest) bool {
		start := cmp.Or(r.Start, r.OldStart)
		return start > 0 && b.End > 0 && (start+r.Total < b.Start || start > b.End)
	})
}

func (r guidellmRequest) request() Request {
	request := Request{
		Start: cmp.Or(r.Start, r.OldStart) * millisPerSecond,
		TTFT:  r.TTFT, FirstText: r.FirstText, Gap: r.Gap, Total: r.Total * millisPerSecond,
		InputTokens: r.InputTokens, OutputTokens: r.OutputTokens,
	}
	if due := cmp.Or(r.Info.Timings.Due, r.OldInfo.Due); due > 0 && request.Start > 0 {
		request.Queue = new(max(request.Start-due*millisPerSecond, 0))
	}
	if r.Gap > 0 && r.OutputTokens > 1 {
		request.LastToken = r.TTFT + r.Gap*float64(r.OutputTokens-1)
	}
	return request
}

func (s guidellmStrategy) load() Load {
	s.Type = strings.ToLower(strings.TrimSpace(s.Type))
	switch {
	case s.Type == "synchronous":
		return Load{Concurrency: 1}
	case s.Type == "concurrent" && s.Streams > 0:
		return Load{Concurrency: s.Streams}
	case s.Type == "throughput" && s.Concurrency > 0:
		return Load{Concurrency: s.Concurrency}
	case (s.Type == "constant" || s.Type == "poisson") && s.Rate > 0 && !math.IsInf(s.Rate, 1):
		return Load{Rate: stats.Round(s.Rate, 4), Arrivals: s.Type}.capped(s.Concurrency)
	case s.Type == "throughput", s.Type == "trace":
		return Load{Arrivals: s.Type}
	default:
		return Load{Arrivals: unstated}
	}
}
