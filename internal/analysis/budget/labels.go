package budget

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// The labels that hold counts. Every other label is a slice of the traffic.
const (
	labelPromptTokens = "prompt_tokens"
	labelEvidence     = "evidence_tokens"
	labelRetrieved    = "documents_retrieved"
	labelReranked     = "candidates_reranked"
	labelDiscarded    = "candidates_discarded"
)

// usualAttributes lists where a trace holds each label, after the attribute of the label's own name.
var usualAttributes = map[string][]string{
	"region":          {"cloud.region"},
	"worker":          {"worker.id", "worker_id", "service.instance.id"},
	"cache":           {"cache.status", "cache_status", "cache.hit"},
	"deployment":      {"deployment.id", "deployment.name", "service.version"},
	"retrieval_mode":  {"retrieval.mode"},
	labelPromptTokens: {"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"},
	labelEvidence:     {"evidence.tokens"},
	labelRetrieved:    {"documents.retrieved"},
	labelReranked:     {"candidates.reranked"},
	labelDiscarded:    {"candidates.discarded"},
}

func isCount(label string) bool {
	return slices.Contains([]string{labelPromptTokens, labelEvidence, labelRetrieved, labelReranked, labelDiscarded}, label)
}

func labelSources(budget suite.Budget) map[string][]string {
	sources := map[string][]string{}
	for label, attributes := range usualAttributes {
		sources[label] = append([]string{label}, attributes...)
	}
	for label, attribute := range budget.Attributes {
		sources[label] = []string{attribute}
	}
	return sources
}

func usedAttributes(budget suite.Budget) []string {
	return append(slices.Concat(slices.Collect(maps.Values(labelSources(budget)))...), budget.TTFTAttribute)
}

// label adds a trace's labels to the row's. The server's word on a label beats the client's.
func (p *plan) label(q *request, t *trace.Trace) {
	labels := map[string]string{}
	maps.Copy(labels, q.labels)
	for label, attributes := range p.labelSources {
		for _, attribute := range attributes {
			if value := attributeOf(t, attribute, isCount(label)); value != "" {
				labels[label] = value
				break
			}
		}
	}
	q.labels = labels
}

// attributeOf takes the largest of a count, which is the answering call's, and
// otherwise the value on the span that starts last, which is the nearest to the model.
func attributeOf(t *trace.Trace, key string, isCount bool) (value string) {
	var best *trace.Span
	for i := range t.Spans {
		span := &t.Spans[i]
		next := span.Attribute(key)
		if next != "" && (best == nil || isCount && number(next) > number(value) || !isCount && span.Start > best.Start) {
			best, value = span, next
		}
	}
	return value
}

// number reads a count or a duration. It is NaN for anything else.
func number(text string) float64 {
	if text == "" {
		return math.NaN()
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value < maxWait {
		return value
	}
	return math.NaN()
}

func (q *request) count(label string) float64 {
	value := number(q.labels[label])
	if label == labelPromptTokens && !known(value) {
		return q.promptTokens
	}
	return value
}

// clientTTFT finds a trace's TTFT, and the start of the span that holds it.
func (p *plan) clientTTFT(t *trace.Trace) (ttft float64, start time.Time, found bool) {
	for _, span := range t.Spans {
		if p.TTFTSpan != "" && !p.ttftSpan.matches(p.fold(span.Name)) {
			continue
		}
		value := math.NaN()
		if p.TTFTAttribute != "" {
			value = number(span.Attributes[p.TTFTAttribute]) * millis(p.TTFTAttributeUnit())
		} else if p.TTFTSpan != "" {
			value = millis(time.Duration(span.End - span.Start))
		}
		if at := time.Unix(0, span.Start).UTC(); known(value) && (!found || at.Before(start)) {
			ttft, start, found = value, at, true
		}
	}
	return ttft, start, found
}
