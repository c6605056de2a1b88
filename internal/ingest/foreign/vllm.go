package foreign

import (
	"fmt"
	"math"
	"time"

	"github.com/tidwall/gjson"
)

// vllmResult holds a list for each figure, with an entry for each request. Times are in seconds.
type vllmResult struct {
	Model string `json:"model_id"`
	// Date is the end of the run, in the local time of a zone that the file does not name.
	Date     string
	Duration float64

	// Rate is infinite, as the word "inf" or as Python's Infinity, where all requests are due at once.
	Rate        float64 `json:"request_rate"`
	Burstiness  float64
	Concurrency int     `json:"max_concurrency"`
	Ramp        string  `json:"ramp_up_strategy"`
	RampFrom    float64 `json:"ramp_up_start_rps"`
	RampTo      float64 `json:"ramp_up_end_rps"`

	TTFTs        []float64
	ITLs         [][]float64
	Errors       []string
	Starts       []float64 `json:"start_times"`
	Queues       []float64 `json:"queue_times"`
	InputTokens  []int     `json:"input_lens"`
	OutputTokens []int     `json:"output_lens"`
}

func vllmRun(object *gjson.Result) (Run, error) {
	result, err := decode[vllmResult](object)
	if err != nil {
		return Run{}, err
	}
	return result.run(result.load())
}

func (v *vllmResult) run(load Load) (Run, error) {
	if err := v.checkLists(); err != nil {
		return Run{}, err
	}
	requests := make([]Request, len(v.TTFTs))
	for i := range requests {
		requests[i] = v.request(i)
		// Without a rate all are due at once, and their queue is only their place in line.
		if load.Rate > 0 && v.Concurrency > 0 && len(v.Queues) > 0 {
			requests[i].Queue = new(v.Queues[i] * millisPerSecond)
		}
	}
	if len(v.Starts) == 0 {
		estimateStarts(requests, load)
	}
	step := newStep(load, requests, ownClock)
	if ended, err := time.Parse("20060102-150405", v.Date); err == nil {
		step.Began = ended.Add(-time.Duration(v.Duration * float64(time.Second)))
	}
	return Run{Model: v.Model, Steps: []Step{step}}, nil
}

func (v *vllmResult) checkLists() error {
	switch count := len(v.TTFTs); {
	case count == 0:
		return errSummary
	case count > maxRequests:
		return errTooMany
	}
	for _, list := range []struct {
		key    string
		length int
	}{
		{"itls", len(v.ITLs)}, {"errors", len(v.Errors)}, {"start_times", len(v.Starts)}, {"queue_times", len(v.Queues)},
		{"input_lens", len(v.InputTokens)}, {"output_lens", len(v.OutputTokens)},
	} {
		if list.length != 0 && list.length != len(v.TTFTs) {
			return fmt.Errorf("has %d entries in ttfts and %d in %s, so they cannot be matched: copy it again as the benchmark wrote it",
				len(v.TTFTs), list.length, list.key)
		}
	}
	return nil
}

func (v *vllmResult) request(i int) Request {
	request := Request{
		Start: entry(v.Starts, i) * millisPerSecond, TTFT: v.TTFTs[i] * millisPerSecond,
		InputTokens: entry(v.InputTokens, i), OutputTokens: entry(v.OutputTokens, i),
	}
	// A refusal without a reason phrase leaves an empty message.
	if message := entry(v.Errors, i); message != "" || request.TTFT == 0 {
		request.fail(0, message)
	} else if len(v.ITLs) > 0 {
		request.Chunks = arrivals(request.TTFT, v.ITLs[i], millisPerSecond)
		request.Total = request.Chunks[len(request.Chunks)-1]
	}
	return request
}

// entry is 0 for a list that the file lacks.
func entry[T any](list []T, i int) (value T) {
	if i < len(list) {
		return list[i]
	}
	return value
}

func (v *vllmResult) load() Load {
	load := Load{Rate: v.Rate, Arrivals: "poisson"}
	switch {
	case math.IsInf(v.Burstiness, 1):
		load.Arrivals = "constant"
	case v.Burstiness != 0 && v.Burstiness != 1:
		load.Arrivals = fmt.Sprint("gamma", v.Burstiness)
	}
	switch {
	case (v.Ramp == "linear" || v.Ramp == "exponential") && v.RampTo > 0 && !math.IsInf(v.RampTo, 1):
		load.Rate, load.Arrivals = v.RampTo, fmt.Sprint(load.Arrivals, "-", v.Ramp, "-from", v.RampFrom)
	case (v.Rate <= 0 || math.IsInf(v.Rate, 1)) && v.Concurrency > 0:
		return Load{Concurrency: v.Concurrency}
	case v.Rate <= 0 || math.IsInf(v.Rate, 1):
		return Load{Concurrency: len(v.TTFTs)}
	}
	return load.capped(v.Concurrency)
}
