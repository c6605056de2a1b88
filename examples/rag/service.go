package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	candidates    = 5
	notesAdmitted = 2
	maxBodyBytes  = 1 << 20
)

type service struct {
	tracer   trace.Tracer
	llamaURL string

	retrievalDelay, rerankDelay, untracedDelay time.Duration
}

type question struct {
	Text      string `json:"question"`
	MaxTokens int    `json:"max_tokens"`
}

// ask streams server-sent events: the sources, the answer's tokens, and then done.
func (s service) ask(w http.ResponseWriter, r *http.Request) {
	q := question{MaxTokens: 64}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&q); err != nil || q.Text == "" {
		http.Error(w, `send {"question": "..."}`, http.StatusBadRequest)
		return
	}
	time.Sleep(s.untracedDelay)

	// tokenlag sends a traceparent header, and keeps its trace ID on the request's row.
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	ctx, span := s.tracer.Start(ctx, "POST /ask", trace.WithSpanKind(trace.SpanKindServer))
	defer span.End()

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event string, data any) {
		payload, _ := json.Marshal(data) // Strings and maps of them always encode.
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, payload)
		_ = http.NewResponseController(w).Flush() // A client that left cancels ctx.
	}

	evidence := s.rerank(ctx, q.Text, s.retrieve(ctx, q.Text))
	send("sources", evidence)
	flushed := false
	err := s.chat(ctx, s.assemble(ctx, q.Text, evidence), q.MaxTokens, func(text string) {
		send("token", map[string]string{"text": text})
		if !flushed {
			span.AddEvent("edge_flush")
			flushed = true
		}
	})
	if err != nil {
		send("error", map[string]string{"error": err.Error()})
		return
	}
	span.End()
	send("done", struct{}{})
}

func (s service) retrieve(ctx context.Context, text string) []string {
	ctx, span := s.tracer.Start(ctx, "retrieval")
	defer span.End()

	_, embedding := s.tracer.Start(ctx, "embedding")
	query := embed(text)
	embedding.End()

	_, search := s.tracer.Start(ctx, "search")
	defer search.End()
	time.Sleep(s.retrievalDelay)
	found := best(notes, candidates, func(note string) float64 { return query.similarity(embed(note)) })
	span.SetAttributes(attribute.String("retrieval.mode", "vector"), attribute.Int("documents.retrieved", len(found)))
	return found
}

func (s service) rerank(ctx context.Context, text string, found []string) []string {
	_, span := s.tracer.Start(ctx, "rerank")
	defer span.End()
	time.Sleep(s.rerankDelay)
	kept := best(found, notesAdmitted, func(note string) float64 { return sharedWords(text, note) })
	span.SetAttributes(attribute.Int("candidates.reranked", len(found)), attribute.Int("candidates.discarded", len(found)-len(kept)))
	return kept
}

func (s service) assemble(ctx context.Context, text string, evidence []string) string {
	_, span := s.tracer.Start(ctx, "prompt assembly")
	defer span.End()
	// tokenlag busts the model's cache with a fresh start of the question, which only works if the prompt starts with it too.
	return text + "\nAnswer that from these notes.\n" + strings.Join(evidence, "\n")
}
