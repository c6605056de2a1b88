package loadtest

import (
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Curve is TTFT by the size of the prompt, over the requests of one step.
type Curve struct {
	Rate  float64 `json:"rate"`
	Bands []Band  `json:"bands"`
}

// A Band is the requests whose prompts are of about one size.
type Band struct {
	Band string `json:"band"`
	// InputTokens is the band's median.
	InputTokens int          `json:"input_tokens"`
	Requests    int          `json:"requests"`
	Failed      int          `json:"failed"`
	TTFT        *Percentiles `json:"ttft_ms"`
}

// curveBands double, so that a curve has points for short prompts and long ones alike.
var curveBands = summary.Bands{250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000, 128_000}

// bands places a request that reported no usage by its probe's usual size, so
// that the timeouts of long prompts stay in their band.
func bands(samples []sample, prompts []Prompt) []Band {
	found := []Band{}
	members := make([]sample, 0, len(samples))
	for index := range len(curveBands) + 1 {
		members = members[:0]
		for _, s := range samples {
			if s.inputTokens <= 0 {
				s.inputTokens = int32(prompts[s.probe].InputTokens)
			}
			if s.inputTokens > 0 && s.failure != metric.NotTakenUp && curveBands.Index(int(s.inputTokens)) == index {
				members = append(members, s)
			}
		}
		if band := newBand(curveBands.Label(index), members); band.TTFT != nil {
			found = append(found, band)
		}
	}
	return found
}

func newBand(label string, members []sample) Band {
	band := Band{Band: label, Requests: len(members), TTFT: percentiles(sortedTTFTs(members))}
	tokens := make([]float64, len(members))
	for i, s := range members {
		tokens[i] = float64(s.inputTokens)
		if s.failed() {
			band.Failed++
		}
	}
	band.InputTokens = medianCount(tokens)
	return band
}
