package gate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

func lineNumber(s Sample) int { return s.Line }

func hasPrompts(samples []Sample) bool {
	return slices.ContainsFunc(samples, func(s Sample) bool { return s.Line > 0 })
}

// levelPrompts compares a probe of several prompts prompt by prompt. It scales each request by how slow
// its prompt is in the other rounds, so that the mix of short and long prompts is no longer noise.
func levelPrompts(reference [][]Sample, current []Sample) ([][]Sample, []Sample) {
	if !hasPrompts(current) {
		return reference, current
	}
	all := append(slices.Clone(reference), current)
	factors := func(f metric.Figure) []map[int]float64 { return promptFactors(f, all) }
	ttft, text, gen := factors(metric.Wait), factors(metric.TextWait), factors(metric.Gen)
	gap, stall := factors(metric.MeanGap), factors(metric.LongestGap)
	length, tokens := factors(metric.TextBytes), factors(metric.OutputTokens)
	for round, samples := range all {
		all[round] = nil
		for _, s := range samples {
			of := func(factors []map[int]float64) float64 { return cmp.Or(factors[round][s.Line], 1) }
			if _, known := ttft[round][s.Line]; metric.Answered(s) && !known && len(ttft[round]) >= leastValues {
				continue // No other round answered this prompt.
			}
			if metric.Answered(s) {
				s = pace{of(ttft), of(gen), of(gap), of(stall), of(text)}.apply(s)
				s.TextBytes = times(s.TextBytes, of(length))
				s.OutputTokens = scaled(s.OutputTokens, of(tokens))
				s.Chunks, s.Bursts = scaled(s.Chunks, of(tokens)), scaled(s.Bursts, of(tokens))
			}
			all[round] = append(all[round], s)
		}
	}
	return all[:len(reference)], all[len(reference)]
}

func scaled(count int, factor float64) int {
	if count <= 0 {
		return 0
	}
	return int(min(max(math.Round(float64(count)*factor), 1), math.MaxInt32))
}

// promptFactors returns, for each round and prompt, the factor that makes a typical prompt of it.
// The last round is the current one. It informs no other, or its slower prompts would pass for the baseline's noise.
func promptFactors(f metric.Figure, rounds [][]Sample) []map[int]float64 {
	byRound := promptOffsets(f, rounds)
	witnesses := byRound[:len(rounds)-1]
	factors := make([]map[int]float64, len(rounds))
	for i := range rounds {
		factors[i] = map[int]float64{}
		for line := range byRound[i] {
			var offsets []float64
			for j, witness := range witnesses {
				if offset, has := witness[line]; has && (j != i || len(witnesses) == 1) {
					offsets = append(offsets, offset)
				}
			}
			if len(offsets) > 0 {
				factors[i][line] = exp(-stats.Median(offsets))
			}
		}
	}
	return factors
}

// promptOffsets returns, for each round and prompt, the logarithm of how far the prompt lies from that round's typical one.
func promptOffsets(f metric.Figure, rounds [][]Sample) []map[int]float64 {
	byRound := make([]map[int]float64, len(rounds))
	for i, samples := range rounds {
		byRound[i] = logsBy(lineNumber, f, samples)
	}
	// Each round is set against the first on the prompts that they share, since some rounds stop early.
	first := maps.Clone(byRound[0])
	typical := stats.Median(slices.Collect(maps.Values(first)))
	for _, logs := range byRound {
		var differences []float64
		for line, value := range logs {
			if inFirst, shared := first[line]; shared {
				differences = append(differences, value-inFirst)
			}
		}
		if len(differences) == 0 {
			clear(logs)
		}
		level := typical + stats.Median(differences)
		for line := range logs {
			logs[line] -= level
		}
	}
	return byRound
}

// namePrompts says which prompts got slower, unless all did.
func (a *attempt) namePrompts(result *ProbeResult) {
	inFile := map[int]int{}
	for _, s := range a.sent {
		inFile[s.Line] = cmp.Or(s.FileLine, s.Line)
	}
	for _, prompt := range a.slowerPrompts {
		result.SlowerPrompts = append(result.SlowerPrompts, inFile[prompt])
	}
	if prompts := len(logsBy(lineNumber, metric.Wait, a.rawCurrent)); len(a.slowerPrompts) > 0 && len(a.slowerPrompts) < prompts {
		result.note(finding.SlowerPrompts{Lines: result.SlowerPrompts, Prompts: prompts, Reference: a.against()})
	}
}

// onSharedPrompts leaves out the answers to prompts that only one side answered, since another mix of prompts is no slowdown.
func (c comparison) onSharedPrompts() comparison {
	if !hasPrompts(c.current) {
		return c
	}
	before, now := logsBy(lineNumber, metric.Wait, answers(c.reference...)), logsBy(lineNumber, metric.Wait, c.current)
	shared := func(s Sample) bool {
		_, inBefore := before[s.Line]
		_, inNow := now[s.Line]
		return inBefore && inNow || !metric.Answered(s)
	}
	if count(answers(c.current), shared) < leastValues {
		return c
	}
	reference := make([][]Sample, len(c.reference))
	for i, samples := range c.reference {
		reference[i] = filter(samples, shared)
	}
	c.reference, c.current = reference, filter(c.current, shared)
	return c
}
