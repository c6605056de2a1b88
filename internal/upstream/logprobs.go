package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
)

type tokenLogprob struct {
	Token   string         `json:"token"`
	Logprob float64        `json:"logprob"`
	Top     []tokenLogprob `json:"top_logprobs,omitempty"`
}

// The made-up model chooses among so many tokens, whose logits lie about so far apart.
const vocabulary, logitSpread = 24, 4.0

// logprobs is the "logprobs" member of an answer's first chunk, with its comma, or nothing.
// The weights and the prompt decide the logits, and random adds the noise.
func (c Config) logprobs(asked request, random *rand.Rand) string {
	if c.Weights == "" || !asked.logprobs {
		return ""
	}
	seed := fnv.New64a()
	var messages []struct{ Content json.RawMessage }
	_ = json.Unmarshal([]byte(asked.messages), &messages) // Whatever was read will do as a seed.
	fmt.Fprintf(seed, "%q%s", c.Weights, messages)
	model := rand.New(rand.NewPCG(seed.Sum64(), 0))
	tokens, total := make([]tokenLogprob, vocabulary), 0.0
	for i := range tokens {
		logit := logitSpread*model.NormFloat64() + c.LogprobNoise*random.NormFloat64()
		tokens[i], total = tokenLogprob{Token: fmt.Sprint("tok", i), Logprob: logit}, total+math.Exp(logit)
	}
	for i := range tokens {
		tokens[i].Logprob -= math.Log(total)
	}
	slices.SortFunc(tokens, func(a, b tokenLogprob) int { return cmp.Compare(b.Logprob, a.Logprob) })
	first := tokens[0]
	first.Top = tokens[:min(asked.topLogprobs, vocabulary)]
	encoded, _ := json.Marshal(first) // Check has bounded the noise, so every number is finite.
	return fmt.Sprintf(`"logprobs":{"content":[%s]},`, encoded)
}
