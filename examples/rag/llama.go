package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// A chunk is one event of llama.cpp's stream. The last one has the timings.
type chunk struct {
	Choices []struct {
		Delta struct{ Content string }
	}
	Timings *struct {
		CachedTokens int     `json:"cache_n"`
		PromptTokens int     `json:"prompt_n"`
		PromptMillis float64 `json:"prompt_ms"`
	}
}

// chat streams the model's answer to emit, and marks the events that bound queue and prefill.
func (s service) chat(ctx context.Context, prompt string, maxTokens int, emit func(string)) error {
	ctx, span := s.tracer.Start(ctx, "chat", trace.WithSpanKind(trace.SpanKindClient))
	defer span.End()
	span.AddEvent("enqueue")
	stream, err := s.openStream(ctx, prompt, maxTokens)
	if err != nil {
		return err
	}
	defer stream.Close()

	var firstToken time.Time
	lines := bufio.NewScanner(stream)
	for lines.Scan() {
		var c chunk
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); !ok || json.Unmarshal(data, &c) != nil {
			continue
		}
		if len(c.Choices) > 0 && c.Choices[0].Delta.Content != "" {
			if firstToken.IsZero() {
				firstToken = time.Now()
				span.AddEvent("first_token", trace.WithTimestamp(firstToken))
			}
			emit(c.Choices[0].Delta.Content)
		}
		if t := c.Timings; t != nil && !firstToken.IsZero() {
			// llama.cpp says how long its prefill took, and so when it began.
			span.AddEvent("scheduled", trace.WithTimestamp(firstToken.Add(-time.Duration(t.PromptMillis*float64(time.Millisecond)))))
			span.SetAttributes(
				attribute.Int("gen_ai.usage.input_tokens", t.CachedTokens+t.PromptTokens),
				attribute.Bool("cache.hit", t.CachedTokens > 0),
			)
		}
	}
	return lines.Err()
}

func (s service) openStream(ctx context.Context, prompt string, maxTokens int) (io.ReadCloser, error) {
	body, err := json.Marshal(map[string]any{
		"stream": true, "max_tokens": maxTokens, "temperature": 0,
		"messages": []map[string]string{{"role": "user", "content": prompt}},
	})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.llamaURL+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	// llama.cpp hangs up after a stream without saying so, and a POST on that connection would fail.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("llama.cpp answered %s", response.Status)
	}
	return response.Body, nil
}
