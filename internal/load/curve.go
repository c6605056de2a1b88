package load

import (
	"github.com/tokenlag/tokenlag/internal/summary"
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
	members := make([][]sample, len(curveBands)+1)
	for _, s := range samples {
		if s.inputTokens <= 0 {
			s.inputTokens = int32(prompts[s.probe].InputTokens)
		}
		if s.inputTokens > 0 && s.outcome != canceled {
			index := curveBands.Index(int(s.inputTokens))
			members[index] = append(members[index], s)
		}
	}
	found := []Band{}
	for index, samples := range members {
		band := Band{Band: curveBands.Label(index), Requests: len(samples), TTFT: percentiles(sortedTTFTs(samples))}
		var tokens []float64
		for _, s := range samples {
			tokens = append(tokens, float64(s.inputTokens))
			if s.outcome != answered {
				band.Failed++
			}
		}
		if band.InputTokens = medianCount(tokens); band.TTFT != nil {
			found = append(found, band)
		}
	}
	return found
}
