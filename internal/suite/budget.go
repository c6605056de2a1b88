package suite

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// Budget is the [budget] section: a target for the client's TTFT, shared out among stages.
type Budget struct {
	Target time.Duration `toml:"target"`
	// Percentile is where the target holds, such as 95.
	Percentile  float64       `toml:"percentile"`
	Contingency time.Duration `toml:"contingency"`
	Stages      []Stage       `toml:"stage"`
	// Probes limits the budget to the rows of these probes. Empty means all.
	Probes []string `toml:"probes"`

	// RequestSpan names the span that starts with the request, when the trace's root does not.
	RequestSpan string `toml:"request_span"`
	// FirstTokenEvents name the span events that mark the model's first token.
	FirstTokenEvents []string `toml:"first_token_events"`
	// TTFTSpan and TTFTAttribute say where a trace holds the client's TTFT, for use without a ledger.
	TTFTSpan      string `toml:"ttft_span"`
	TTFTAttribute string `toml:"ttft_attribute"`
	TTFTUnit      string `toml:"ttft_unit"`
	// Attributes maps a label to the span or resource attribute that holds it.
	Attributes map[string]string `toml:"attributes"`

	// PromptBands are the most tokens that each band holds, rising.
	PromptBands []int    `toml:"prompt_bands"`
	Evidence    Evidence `toml:"evidence"`
	Alert       Alert    `toml:"alert"`
}

// Evidence is [budget.evidence]: how much of the prompt is left for retrieved text.
type Evidence struct {
	InputTokens    int `toml:"input_tokens"`
	TemplateTokens int `toml:"template_tokens"`
	QueryTokens    int `toml:"query_tokens"`
}

// Alert is [budget.alert]: how long and how busy a bad stretch must be to fire.
type Alert struct {
	Window      time.Duration `toml:"window"`
	Windows     int           `toml:"windows"`
	MinRequests int           `toml:"min_requests"`
}

var ttftUnits = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

// TTFTAttributeUnit returns the unit of the number in TTFTAttribute.
func (b *Budget) TTFTAttributeUnit() time.Duration { return ttftUnits[b.TTFTUnit] }

// DefaultBudget has no target and no stages, and says how traces are read.
func DefaultBudget() Budget {
	var budget Budget
	budget.setDefaults()
	return budget
}

func (b *Budget) setDefaults() {
	b.Percentile = 95
	b.TTFTUnit = "ms"
	b.FirstTokenEvents = []string{"first_token", "gen_ai.first_token", "First Token Stream Event"}
	b.PromptBands = []int{500, 1000, 2000, 4000, 8000, 16000, 32000, 64000, 128000}
	b.Alert.setDefaults()
}

func (b *Budget) validate() error {
	switch {
	case b.Target <= 0:
		return badKey("target", `is needed: the TTFT that the client should see, such as target = "1200ms"`)
	case !(b.Percentile >= 50 && b.Percentile < 100):
		return badKey("percentile", "is %v, but must be at least 50 and below 100; for p95 write percentile = 95", b.Percentile)
	case b.Contingency < 0:
		return badKey("contingency", "cannot be negative")
	case ttftUnits[b.TTFTUnit] == 0:
		return badKey("ttft_unit", "is %q, but must be one of %s", b.TTFTUnit, strings.Join(slices.Sorted(maps.Keys(ttftUnits)), ", "))
	}
	return cmp.Or(b.validateBands(), b.validateStages(), b.validateSum())
}

func (b *Budget) validateBands() error {
	previous := 0
	for _, edge := range b.PromptBands {
		if edge <= previous {
			return badKey("prompt_bands", "must be rising token counts above 0, such as [1000, 2000, 4000]")
		}
		previous = edge
	}
	return nil
}

func (b *Budget) validateStages() error {
	names := map[string]bool{}
	claimedBy := map[string]string{}
	for i, stage := range b.Stages {
		if names[metric.FoldStage(stage.Name)] {
			return badItem("stage", i, "two stages are named %q; rename one", stage.Name)
		}
		if other := stage.ParallelWith; other != "" && !names[metric.FoldStage(other)] {
			return badItem("stage", i, "%q has parallel_with = %q, but no stage above it has that name", stage.Name, other)
		}
		names[metric.FoldStage(stage.Name)] = true
		for _, span := range stage.SpanNames() {
			if other, claimed := claimedBy[metric.FoldStage(span)]; claimed && other != stage.Name {
				return badItem("stage", i, "%q and %q both count the span %q; give it to one of them", other, stage.Name, span)
			}
			claimedBy[metric.FoldStage(span)] = stage.Name
		}
	}
	return nil
}

func (b *Budget) validateSum() error {
	// A float cannot overflow, and holds the nanoseconds of any sensible sum exactly.
	sum := float64(b.Contingency)
	for _, stage := range b.Stages {
		sum += float64(stage.Allowance)
	}
	if target := float64(b.Target); sum > target {
		return badKey("target", "the allowances and the contingency add up to %s, which is %s more than the target of %s; "+
			"lower one of them or raise the target",
			inMillis(sum), inMillis(sum-target), inMillis(target))
	}
	return nil
}

func inMillis(nanoseconds float64) string {
	return strconv.FormatFloat(nanoseconds/float64(time.Millisecond), 'f', -1, 64) + "ms"
}

// Allowance returns the tokens left for evidence, or 0 when the suite sets no limit.
func (e Evidence) Allowance() int { return e.InputTokens - e.TemplateTokens - e.QueryTokens }

func (e *Evidence) setDefaults() {}

func (e *Evidence) validate() error {
	switch {
	case e.TemplateTokens < 0:
		return badKey("template_tokens", "cannot be negative")
	case e.QueryTokens < 0:
		return badKey("query_tokens", "cannot be negative")
	case *e != Evidence{} && e.Allowance() <= 0:
		return badKey("input_tokens", "is %d, which leaves no room for evidence after %d template and %d query tokens",
			e.InputTokens, e.TemplateTokens, e.QueryTokens)
	}
	return nil
}

func (a *Alert) setDefaults() {
	*a = Alert{Window: 5 * time.Minute, Windows: 3, MinRequests: 200}
}

func (a *Alert) validate() error {
	switch {
	case a.Window < time.Second:
		return badKey("window", `must be at least a second, such as window = "5m"`)
	case a.Windows < 1:
		return badKey("windows", "must be at least 1")
	case a.MinRequests < 1:
		return badKey("min_requests", "must be at least 1")
	}
	return nil
}
