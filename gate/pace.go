package gate

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// alignModels lets a baseline hold models of different speeds. It scales the
// timings of each to those of the model that answers most now, so that a change
// in their mix is neither a regression nor a cover for one.
func alignModels(reference [][]Sample, current []Sample) ([][]Sample, []Sample) {
	byModel := groupByModel(answers(reference...))
	maps.DeleteFunc(byModel, func(_ string, samples []Sample) bool { return len(samples) < leastValues })
	if len(byModel) < 2 {
		return reference, current
	}
	answersNow := groupByModel(answers(current))
	usual := slices.MaxFunc(slices.Sorted(maps.Keys(byModel)), func(a, b string) int {
		return len(answersNow[a]) - len(answersNow[b])
	})
	paces := map[string]pace{}
	for model, samples := range byModel {
		paces[model] = paceBetween(samples, byModel[usual])
	}
	align := func(samples []Sample) []Sample {
		aligned := slices.Clone(samples)
		for i, sample := range aligned {
			if pace, known := paces[sample.Model]; known && metric.Answered(sample) {
				aligned[i] = pace.apply(sample)
			}
		}
		return aligned
	}
	aligned := make([][]Sample, len(reference))
	for i, samples := range reference {
		aligned[i] = align(samples)
	}
	return aligned, align(current)
}

func groupByModel(samples []Sample) map[string][]Sample {
	groups := map[string][]Sample{}
	for _, sample := range samples {
		groups[sample.Model] = append(groups[sample.Model], sample)
	}
	return groups
}

// A pace is the factors that turn the timings of one model, or of one prompt, into another's.
type pace struct{ ttft, gen, gap, stall, firstText float64 }

func paceBetween(from, to []Sample) pace {
	factor := func(f metric.Figure) float64 {
		if have, want := f.Typical(from), f.Typical(to); have > 0 && want > 0 {
			return want / have
		}
		return 1
	}
	// Gaps are later compared per token, so a difference in chunk size is left in them.
	gap := factor(metric.MeanGap) / factor(metric.TokensPerChunk)
	return pace{factor(metric.Wait), factor(metric.Gen), gap, factor(metric.LongestGap), factor(metric.TextWait)}
}

func (p pace) apply(s Sample) Sample {
	s.TTFT = min(s.TTFT, metric.Longest) * p.ttft
	s.Gen, s.Gap, s.Stall = times(s.Gen, p.gen), times(s.Gap, p.gap), times(s.Stall, p.stall)
	s.FirstText, s.Agent.PausedBeforeText = times(s.FirstText, p.firstText), times(s.Agent.PausedBeforeText, p.firstText)
	s.Agent.Paused = times(s.Agent.Paused, p.gen)
	s.Turns = slices.Clone(s.Turns)
	for i := range s.Turns {
		s.Turns[i] *= p.firstText
	}
	return s
}

func times(ms *float64, factor float64) *float64 {
	if ms == nil {
		return nil
	}
	return new(*ms * factor)
}
