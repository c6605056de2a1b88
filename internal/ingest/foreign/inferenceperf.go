package foreign

import (
	"cmp"
	"errors"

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
			Chunks       []float64 `json:"chunk_times"`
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
	for _, times := range [][]float64{info.Response.Chunks, info.Response.Tokens, info.OldTokens} {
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
