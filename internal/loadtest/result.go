package loadtest

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Result is one load test. Rates are requests a second.
type Result struct {
	V     int    `json:"v"`
	Round string `json:"round"`
	Tag   string `json:"tag"`
	// Shard, such as "2/4", is set on the result that one shard prints of its own rows.
	Shard string `json:"shard,omitempty"`
	// Incomplete says which rows are missing, if any are.
	Incomplete string `json:"incomplete,omitempty"`
	// Stopped names the limit that ended a live test before its time.
	Stopped Limit  `json:"stopped,omitempty"`
	Steps   []Step `json:"steps"`

	// Sweep is empty unless the test was one. Capacity is then the highest rate
	// that met the target (0 if none did), and Recommended is that less the headroom.
	Sweep       SweepOutcome `json:"sweep,omitempty"`
	Capacity    *float64     `json:"capacity"`
	Recommended *float64     `json:"recommended"`

	// Curve is TTFT by prompt size at one controlled load.
	Curve Curve `json:"curve"`
	Sheet Sheet `json:"sheet"`
}

// A Sheet states the conditions that a result holds under.
type Sheet struct {
	Model        string   `json:"model"`
	ServedModels []string `json:"served_models"`
	Prompts      []Prompt `json:"prompts"`
	// Labels and Versions are the suite's, where it states its retrieval settings.
	Labels   map[string]string `json:"labels,omitempty"`
	Versions map[string]string `json:"versions,omitempty"`
	Arrivals string            `json:"arrivals,omitempty"`
	Burst    int               `json:"burst,omitempty"`
	Shards   int               `json:"shards"`
	gate.LoadTargets
}

// A Prompt is one probe's part in the mix. Its token counts are medians.
type Prompt struct {
	Probe           string  `json:"probe"`
	Share           float64 `json:"share"`
	InputTokens     int     `json:"input_tokens"`
	OutputTokens    int     `json:"output_tokens"`
	TokensEstimated bool    `json:"tokens_estimated"`
	MaxTokens       int     `json:"max_tokens,omitempty"`
	Cache           string  `json:"cache,omitempty"`
}

// Answered counts the requests that got a whole answer, over all steps.
func (r *Result) Answered() int {
	total := 0
	for _, step := range r.Steps {
		total += step.Requests - step.Failed - step.Canceled
	}
	return total
}

// Measured reports whether the test ran to its end, has all its rows and got an answer.
func (r *Result) Measured() bool {
	return r.Stopped != LimitInterrupt && r.Incomplete == "" && r.Answered() > 0
}

func (t *test) result() Result {
	result := Result{V: 1, Round: t.round, Tag: t.tag}
	numbers := slices.Sorted(maps.Keys(t.steps))
	for _, number := range numbers {
		step := t.steps[number].summarize()
		result.Steps = append(result.Steps, step)
		result.Incomplete = cmp.Or(result.Incomplete, step.Incomplete)
	}
	first := t.steps[numbers[0]].load
	result.Sheet = Sheet{
		Model: t.model, ServedModels: append([]string{}, slices.Sorted(maps.Keys(t.servedModels))...),
		Prompts: t.prompts(), Labels: t.labels, Versions: t.versions,
		Arrivals: first.Arrivals, Burst: first.Burst, Shards: max(first.Shards, 1), LoadTargets: first.LoadTargets,
	}
	controlled := result.Steps[0]
	if first.Sweep != "" {
		result.conclude()
		controlled = result.controlledStep()
	}
	result.Curve = Curve{Rate: controlled.Rate, Bands: bands(t.steps[controlled.Step].samples, result.Sheet.Prompts)}
	slices.SortFunc(result.Sheet.Prompts, func(a, b Prompt) int {
		return cmp.Or(cmp.Compare(a.InputTokens, b.InputTokens), cmp.Compare(a.Probe, b.Probe))
	})
	return result
}

// prompts are in the order of the samples' probe numbers.
func (t *test) prompts() []Prompt {
	prompts := slices.Clone(t.probes)
	sent := make([]int, len(prompts))
	total := 0
	for s := range t.samples {
		sent[s.probe]++
		total++
	}
	inputs, outputs := make([][]float64, len(prompts)), make([][]float64, len(prompts))
	for i, count := range sent {
		inputs[i], outputs[i] = make([]float64, 0, count), make([]float64, 0, count)
	}
	for s := range t.samples {
		if s.answered() {
			inputs[s.probe] = append(inputs[s.probe], float64(s.inputTokens))
			outputs[s.probe] = append(outputs[s.probe], float64(s.outputTokens))
		}
	}
	for i := range prompts {
		prompts[i].Share = stats.Round(float64(sent[i])/float64(total), 4)
		prompts[i].InputTokens, prompts[i].OutputTokens = medianCount(inputs[i]), medianCount(outputs[i])
	}
	return prompts
}

// samples yields those of every step, in no order.
func (t *test) samples(yield func(sample) bool) {
	for _, step := range t.steps {
		for _, s := range step.samples {
			if !yield(s) {
				return
			}
		}
	}
}

func medianCount(counts []float64) int {
	if len(counts) == 0 {
		return 0
	}
	return int(math.Round(stats.Median(counts)))
}
