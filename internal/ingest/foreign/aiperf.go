package foreign

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// aiperfRecord has the keys of today's AIPerf, and after each the one that its first releases wrote.
type aiperfRecord struct {
	Metadata struct {
		Start    float64 `json:"request_start_ns"`
		OldStart float64 `json:"timestamp_ns"`
		End      float64 `json:"request_end_ns"`
		Phase    string  `json:"benchmark_phase"`
		OldPhase string  `json:"credit_phase"`
	}
	Metrics struct {
		TTFT         aiperfTimes         `json:"time_to_first_token"`
		OldTTFT      aiperfTimes         `json:"ttft"`
		FirstText    aiperfTimes         `json:"time_to_first_output_token"`
		Total        aiperfTimes         `json:"request_latency"`
		Gaps         aiperfTimes         `json:"inter_chunk_latency"`
		InputTokens  struct{ Value int } `json:"input_sequence_length"`
		OutputTokens struct{ Value int } `json:"output_sequence_length"`
	}
	Error *struct {
		Code          int
		Type, Message string
	}
}

// aiperfTimes is one duration or a list of them.
type aiperfTimes struct {
	Value []float64
	Unit  string
}

const millisPerNanosecond = 1e-6

var millisPer = map[string]float64{"ns": millisPerNanosecond, "us": 1e-3, "ms": 1, "s": millisPerSecond, "sec": millisPerSecond}

func (t aiperfTimes) millis() float64 { return entry(t.Value, 0) * millisPer[t.Unit] }

func aiperfRequest(object *gjson.Result) (Request, error) {
	record, err := decode[aiperfRecord](object)
	if err != nil {
		return Request{}, err
	}
	about, metrics := &record.Metadata, &record.Metrics
	if strings.EqualFold(cmp.Or(about.Phase, about.OldPhase), "warmup") {
		return Request{}, errWarmUp
	}
	for _, times := range []aiperfTimes{metrics.TTFT, metrics.OldTTFT, metrics.FirstText, metrics.Total, metrics.Gaps} {
		if len(times.Value) > 0 && millisPer[times.Unit] == 0 {
			return Request{}, errors.New("has a duration here whose unit is none of ns, us, ms and s")
		}
	}
	request := Request{
		Start:     cmp.Or(about.Start, about.OldStart) * millisPerNanosecond,
		TTFT:      cmp.Or(metrics.TTFT.millis(), metrics.OldTTFT.millis()),
		FirstText: metrics.FirstText.millis(), Total: metrics.Total.millis(),
		InputTokens: metrics.InputTokens.Value, OutputTokens: metrics.OutputTokens.Value,
	}
	switch {
	case record.Error != nil:
		request.fail(record.Error.Code, record.Error.Type+" "+record.Error.Message)
		request.Total = cmp.Or(request.Total, max(about.End*millisPerNanosecond-request.Start, 0))
	case request.Start == 0 && request.TTFT == 0 && request.Total == 0:
		return Request{}, ErrOtherKind
	case request.TTFT == 0:
		request.Outcome = Empty
	case len(metrics.Gaps.Value) > 0:
		request.Chunks = arrivals(request.TTFT, metrics.Gaps.Value, millisPer[metrics.Gaps.Unit])
	}
	return request, nil
}
