// Package trace reads spans from the JSON that tracing tools export: OTLP in
// its several spellings, Jaeger's, and the flat spans of Phoenix and the SDKs.
package trace

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// A Trace is the spans of one request, in the order they were read.
type Trace struct {
	ID    string
	Spans []Span
}

// A Span is one timed piece of work. Times are Unix nanoseconds on its Process's clock.
type Span struct {
	ID, Parent string
	Name       string
	Start, End int64
	// Calls is set on a client span, which waits for its children.
	Calls bool
	// Detached is set on work that its parent only set off, such as a queue's consumer.
	Detached   bool
	Process    *Process
	Attributes map[string]string
	Events     []Event
}

// An Event is a moment within a span.
type Event struct {
	Name string
	Time int64
}

// A Process is the source of spans.
type Process struct {
	// Clock is the same for spans whose times can be compared.
	Clock      string
	Attributes map[string]string
}

// Attribute returns the span's own value for a key, or else its process's.
func (s *Span) Attribute(key string) string {
	if value := s.Attributes[key]; value != "" {
		return value
	}
	return s.Process.Attributes[key]
}

// A Set gathers the traces of any number of files. One trace may be spread over several.
type Set struct {
	traces []*Trace
	byID   map[string]*Trace
	seen   map[[2]string]bool
	keep   map[string]bool
	spans  int
	// maxValue is maxValueBytes, but for a test.
	maxValue int
}

// NewSet returns an empty Set that keeps only the named attributes. The others,
// which hold prompts and answers, are dropped as they are read.
func NewSet(attributes []string) *Set {
	set := &Set{byID: map[string]*Trace{}, seen: map[[2]string]bool{}, keep: map[string]bool{}, maxValue: maxValueBytes}
	for _, key := range attributes {
		set.keep[key] = true
	}
	return set
}

// Traces returns every trace, in the order they were first met.
func (s *Set) Traces() []*Trace { return s.traces }

// Spans counts the spans of every trace.
func (s *Set) Spans() int { return s.spans }

// Find returns the trace with an ID in any spelling, or nil.
func (s *Set) Find(id string) *Trace { return s.byID[canonicalID(id)] }

// add ignores a span that it has already, since exports overlap.
func (s *Set) add(traceID string, span Span) {
	trace := s.byID[traceID]
	if trace == nil {
		trace = &Trace{ID: traceID}
		s.byID[traceID] = trace
		s.traces = append(s.traces, trace)
	}
	if key := [2]string{trace.ID, span.ID}; span.ID == "" || !s.seen[key] {
		s.seen[key] = true
		trace.Spans = append(trace.Spans, span)
		s.spans++
	}
}

// canonicalID gives one spelling to an ID in hex or base64: lower-case hex
// without the leading zeros that Jaeger drops. An ID of only zeros means none.
func canonicalID(id string) string {
	id = strings.TrimSpace(id)
	if strings.HasSuffix(id, "=") {
		if raw, err := base64.StdEncoding.DecodeString(urlAlphabet.Replace(id)); err == nil {
			id = hex.EncodeToString(raw)
		}
	}
	id = strings.TrimPrefix(strings.ToLower(id), "0x")
	return strings.Clone(strings.TrimLeft(strings.ReplaceAll(id, "-", ""), "0"))
}

var urlAlphabet = strings.NewReplacer("-", "+", "_", "/")
