package foreign

import "github.com/tidwall/gjson"

// llmperfRecord holds seconds. It leaves out inter_token_latency_s, which includes the wait for the first token.
type llmperfRecord struct {
	TTFT         float64 `json:"ttft_s"`
	Total        float64 `json:"end_to_end_latency_s"`
	InputTokens  int     `json:"number_input_tokens"`
	OutputTokens int     `json:"number_output_tokens"`
	Code         *int    `json:"error_code"`
	Message      string  `json:"error_msg"`
}

func llmperfRequest(object *gjson.Result) (Request, error) {
	record, err := decode[llmperfRecord](object)
	if err != nil {
		return Request{}, err
	}
	request := Request{
		TTFT: record.TTFT * millisPerSecond, Total: record.Total * millisPerSecond,
		InputTokens: record.InputTokens, OutputTokens: record.OutputTokens,
	}
	switch {
	case record.Code != nil:
		request.fail(*record.Code, record.Message)
	case request.TTFT == 0:
		request.Outcome = Empty
	case request.OutputTokens > 1 && request.Total > request.TTFT:
		request.LastToken = request.Total
		request.Gap = (request.Total - request.TTFT) / float64(request.OutputTokens-1)
	}
	return request, nil
}
