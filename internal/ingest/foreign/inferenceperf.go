package foreign

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tidwall/gjson"
)

// inferencePerfRecord holds readings of a monotonic clock, in seconds.
// Older releases kept the figures of the answer in Info itself, and timed tokens only.
type inferencePerfRecord struct {
	Start *float64 `json:"start_time"`
	End   *float64 `json:"end_time"`
	Info  struct {
		Request struct {
			Text struct {
				InputTokens int `json:"input_tokens"`
			}
		} `json:"request_metrics"`
		Response struct {
			// Text, Reasoning and Tools time the chunks of each kind.
			Text         []float64 `json:"chunk_times"`
			Reasoning    []float64 `json:"reasoning_chunk_times"`
			Tools        []float64 `json:"tool_chunk_times"`
			Tokens       []float64 `json:"output_token_times"`
			OutputTokens int       `json:"output_tokens"`
		} `json:"response_metrics"`
		OldTokens       []float64 `json:"output_token_times"`
		OldInputTokens  int       `json:"input_tokens"`
		OldOutputTokens int       `json:"output_tokens"`
	}
	Error *struct {
		Type    string `json:"error_type"`
		Message string `json:"error_msg"`
	}
}

func inferencePerfRequest(object *gjson.Result) (Request, error) {
	record, err := decode[inferencePerfRecord](object)
	if err != nil {
		return Request{}, err
	}
	if record.Start == nil || record.End == nil {
		return Request{}, errors.New("has a request here without its start_time or end_time: copy it again as the benchmark wrote it")
	}
	info, start := &record.Info, *record.Start
	request := Request{
		Start: start * millisPerSecond, Total: (*record.End - start) * millisPerSecond,
		InputTokens:  cmp.Or(info.Request.Text.InputTokens, info.OldInputTokens),
		OutputTokens: cmp.Or(info.Response.OutputTokens, info.OldOutputTokens),
	}
	if record.Error != nil {
		request.fail(0, record.Error.Type+" "+record.Error.Message)
		return request, nil
	}
	answer := &info.Response
	if len(answer.Text) > 0 {
		request.FirstText = (answer.Text[0] - start) * millisPerSecond
	}
	for _, times := range [][]float64{merged(merged(answer.Text, answer.Tools), answer.Reasoning), answer.Tokens, info.OldTokens} {
		for _, reading := range times {
			request.Chunks = append(request.Chunks, (reading-start)*millisPerSecond)
		}
		if len(times) > 0 {
			request.TTFT = request.Chunks[0]
			return request, nil
		}
	}
	request.Outcome = Empty
	return request, nil
}

// merged joins two rising lists of readings. One that stands in both is one chunk that held both kinds.
func merged(first, second []float64) []float64 {
	if len(second) == 0 {
		return first
	}
	all := slices.Clone(first)
	for _, reading := range second {
		if _, inBoth := slices.BinarySearch(first, reading); !inBoth {
			all = append(all, reading)
		}
	}
	slices.Sort(all)
	return all
}
