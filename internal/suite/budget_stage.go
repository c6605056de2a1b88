package suite

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Stage is one [[budget.stage]]: a part of the wait with someone to answer for it.
type Stage struct {
	Name      string        `toml:"name"`
	Allowance time.Duration `toml:"allowance"`
	Owner     string        `toml:"owner"`
	Action    string        `toml:"action"`
	// Kind is the stage's place in the diagnosis, when its name does not tell.
	Kind string `toml:"kind"`
	// Spans name the spans, or the entries of a row's stages_ms, that make up the stage.
	Spans []string `toml:"spans"`
	// FromEvent and ToEvent bound the stage by two span events.
	FromEvent string `toml:"from_event"`
	ToEvent   string `toml:"to_event"`
	// ParallelWith names an earlier stage that runs at the same time, which bare durations cannot show.
	ParallelWith string     `toml:"parallel_with"`
	Substages    []Substage `toml:"substage"`
}

// A Substage is one [[budget.stage.substage]], shown when its stage misses.
type Substage struct {
	Name      string   `toml:"name"`
	Spans     []string `toml:"spans"`
	FromEvent string   `toml:"from_event"`
	ToEvent   string   `toml:"to_event"`
}

// The kinds of stage.
const (
	KindNetwork   = "network"
	KindRetrieval = "retrieval"
	KindRerank    = "rerank"
	KindPrompt    = "prompt"
	KindQueue     = "queue"
	KindPrefill   = "prefill"
	KindBuffering = "buffering"
	KindOther     = "other"
)

// ResidualName stands for the time outside every stage, so no stage may take it.
const ResidualName = "residual"

var stageKinds = []string{KindNetwork, KindRetrieval, KindRerank, KindPrompt, KindQueue, KindPrefill, KindBuffering, KindOther}

// kindHints are tried in order: "search queue" is retrieval's, not the engine's.
var kindHints = []struct {
	kind  string
	words []string
}{
	{KindRerank, []string{"rerank"}},
	{KindRetrieval, []string{"retriev", "search", "embed", "datastore"}},
	{KindPrefill, []string{"prefill", "prompteval", "promptprocessing"}},
	{KindPrompt, []string{"prompt", "assembl"}},
	{KindQueue, []string{"queue", "admission"}},
	{KindBuffering, []string{"buffer", "flush"}},
	{KindNetwork, []string{"network", "transit"}},
}

// ResolvedKind returns Kind, or else the kind that the stage's name suggests.
func (s Stage) ResolvedKind() string {
	if s.Kind != "" {
		return s.Kind
	}
	name := metric.FoldStage(s.Name)
	for _, hint := range kindHints {
		if slices.ContainsFunc(hint.words, func(word string) bool { return strings.Contains(name, word) }) {
			return hint.kind
		}
	}
	return KindOther
}

// SpanNames returns Spans, which default to the stage's name.
func (s Stage) SpanNames() []string { return spansOrName(s.Spans, s.Name) }

// SpanNames returns Spans, which default to the sub-stage's name.
func (s Substage) SpanNames() []string { return spansOrName(s.Spans, s.Name) }

func spansOrName(spans []string, name string) []string {
	if len(spans) == 0 {
		return []string{name}
	}
	return spans
}

func (s *Stage) setDefaults() {}

func (s *Stage) validate() error {
	switch {
	case metric.FoldStage(s.Name) == "":
		return badKey("name", `is needed, such as name = "retrieval"`)
	case metric.FoldStage(s.Name) == ResidualName:
		return badKey("name", "%q is what reports call the time outside every stage; its allowance is [budget]'s contingency", s.Name)
	case s.Allowance <= 0:
		return badKey("allowance", `is needed for the stage %q, such as allowance = "180ms"`, s.Name)
	case s.Kind != "" && !slices.Contains(stageKinds, s.Kind):
		return badKey("kind", "is %q, but must be one of %s", s.Kind, strings.Join(stageKinds, ", "))
	}
	return cmp.Or(validateSpanNames(s.Spans), validateEventPair(s.FromEvent, s.ToEvent))
}

func (s *Substage) setDefaults() {}

func (s *Substage) validate() error {
	if metric.FoldStage(s.Name) == "" {
		return badKey("name", `is needed, such as name = "embedding"`)
	}
	return cmp.Or(validateSpanNames(s.Spans), validateEventPair(s.FromEvent, s.ToEvent))
}

func validateSpanNames(spans []string) error {
	if slices.ContainsFunc(spans, func(span string) bool { return metric.FoldStage(span) == "" }) {
		return badKey("spans", "holds an empty name")
	}
	return nil
}

func validateEventPair(from, to string) error {
	switch {
	case from != "" && to == "":
		return badKey("from_event", "needs a to_event, the span event that ends the stage")
	case from == "" && to != "":
		return badKey("to_event", "needs a from_event, the span event that starts the stage")
	}
	return nil
}
