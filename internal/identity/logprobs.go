package identity

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// TopTokens is how many of the likeliest tokens are asked for. Some servers allow no more.
const TopTokens = 5

// A Top holds the logprobs of the likeliest first tokens of an answer, in nats.
type Top map[string]float64

// Logprobs sum up how a model begins its answers.
type Logprobs struct {
	// Top is the typical answer to each prompt, with a short hash in place of each token.
	Top map[string]Top `json:"logprobs,omitempty"`
	// Spread is the mean distance of an answer from the typical one.
	Spread float64 `json:"spread,omitempty"`
	// Coarse marks a server that computes in 16 bits, as hosted models do.
	Coarse bool `json:"coarse,omitempty"`
}

// decimals keeps all that a 32-bit logprob has to say.
const decimals = 6

// Summarize sums up the repeated answers to each prompt. None of them may be empty.
func Summarize(answers map[string][]Top) Logprobs {
	summary := Logprobs{Top: map[string]Top{}}
	var distances []float64
	coarse := 0
	for _, prompt := range slices.Sorted(maps.Keys(answers)) {
		typical := medianTop(answers[prompt])
		for _, answer := range answers[prompt] {
			distances = append(distances, answer.distance(typical))
			if answer.onGrid() {
				coarse++
			}
		}
		summary.Top[prompt] = typical.hashed()
	}
	summary.Spread, summary.Coarse = stats.Round(mean(distances), decimals), 2*coarse > len(distances)
	return summary
}

func medianTop(answers []Top) Top {
	medians := Top{}
	for _, answer := range answers {
		for token := range answer {
			values := make([]float64, len(answers))
			for i, other := range answers {
				values[i] = other.atMost(token)
			}
			medians[token] = stats.Median(values)
		}
	}
	// A token that most answers lack can tie with one that they have.
	holders := func(token string) (n int) {
		for _, answer := range answers {
			if _, held := answer[token]; held {
				n++
			}
		}
		return n
	}
	tokens := slices.SortedFunc(maps.Keys(medians), func(a, b string) int {
		return cmp.Or(cmp.Compare(medians[b], medians[a]), holders(b)-holders(a), cmp.Compare(a, b))
	})
	for _, token := range tokens[min(len(tokens), TopTokens):] {
		delete(medians, token)
	}
	return medians
}

// hashed keeps the server's text out of files.
func (t Top) hashed() Top {
	hashed := Top{}
	for token, logprob := range t {
		sum := sha256.Sum256([]byte(token))
		hashed[hex.EncodeToString(sum[:3])] = stats.Round(logprob, decimals)
	}
	return hashed
}

// atMost is the token's logprob or, if it is not among the likeliest, the most that it can be.
func (t Top) atMost(token string) float64 {
	if logprob, held := t[token]; held {
		return logprob
	}
	return slices.Min(t.values())
}

func (t Top) values() []float64 { return slices.Sorted(maps.Values(t)) }

// distance is the mean difference over the tokens of either side. Two tokens that
// merely trade places at the end of the list add next to nothing.
func (t Top) distance(other Top) float64 {
	both := maps.Clone(t)
	maps.Copy(both, other)
	var differences []float64
	leastHere, leastThere := t.values()[0], other.values()[0]
	for _, token := range slices.Sorted(maps.Keys(both)) {
		here, isHere := t[token]
		there, isThere := other[token]
		switch {
		case !isHere:
			here = min(leastHere, there)
		case !isThere:
			there = min(leastThere, here)
		}
		differences = append(differences, math.Abs(here-there))
	}
	return mean(differences)
}

// onGrid reports whether the logprobs lie whole steps apart, as those made from 16-bit logits do.
func (t Top) onGrid() bool {
	const step, slack = 1.0 / 128, 1.1e-4
	values := t.values()
	for _, value := range values[1:] {
		if math.Abs(math.Remainder(value-values[0], step)) > slack {
			return false
		}
	}
	return true
}

// distance is the mean over the prompts that both sides have, if they share any.
func (l Logprobs) distance(other Logprobs) (nats float64, shared bool) {
	var distances []float64
	for _, prompt := range slices.Sorted(maps.Keys(l.Top)) {
		if len(l.Top[prompt]) > 0 && len(other.Top[prompt]) > 0 {
			distances = append(distances, l.Top[prompt].distance(other.Top[prompt]))
		}
	}
	return mean(distances), len(distances) > 0
}

// span is the mean distance from the likeliest token to the last one kept. Rounding errors grow with it.
func (l Logprobs) span() float64 {
	var spans []float64
	for _, prompt := range slices.Sorted(maps.Keys(l.Top)) {
		if values := l.Top[prompt].values(); len(values) > 0 {
			spans = append(spans, values[len(values)-1]-values[0])
		}
	}
	return mean(spans)
}

// mean is 0 for no values.
func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(max(len(values), 1))
}
