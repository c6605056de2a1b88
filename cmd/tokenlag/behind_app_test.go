package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// A chatApp answers Chat Completions through its own model. Its zero value is a healthy one, and each field a change to it.
type chatApp struct {
	// retrieval comes before the model is called, and filter between its first text and the client.
	retrieval, filter time.Duration
	// title is when the app also asks for one: "before" the answer, "beside" it or "after" it.
	title string
	// context is how many tokens it adds to the question, which no cache has seen.
	context int

	clock, awaits, unstreamed, ignoresHangUp, rewritesQuestion, showsStatus bool
	// elsewhere is a model that it asks in place of the one that it was given.
	elsewhere string
}

// become changes an app that is being served, once the requests that it has begun are over.
func (a *chatApp) become(changed chatApp) {
	time.Sleep(time.Minute)
	synctest.Wait()
	*a = changed
}

// behind serves an app before a model of its own, and returns the app's URL.
func (s *stage) behind(table suite.Upstream, handler func(modelURL string, client *http.Client) http.Handler) string {
	model, err := upstream.Start(table, upstream.Network{Listen: s.network.Listen, Dial: s.network.Dial})
	testkit.Must(s, err)
	s.Cleanup(model.Close)
	client := &http.Client{Transport: &http.Transport{DialContext: s.network.Dial}}
	s.Cleanup(client.CloseIdleConnections)
	url := s.network.Serve(s, handler(model.URL(), client)) + "/v1"
	s.options = append(s.options, probe.WithUpstreams(func(server string) *upstream.Model {
		if server != (suite.Endpoint{URL: url}).Server() {
			return nil
		}
		return model
	}))
	return url
}

func (a *chatApp) handler(modelURL string, client *http.Client) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		ask := func(ctx context.Context, w io.Writer, stream bool, system, question string) {
			body, _ := json.Marshal(map[string]any{"model": "m", "stream": stream, "messages": []map[string]string{
				{"role": "system", "content": system}, {"role": "user", "content": question},
			}})
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(a.elsewhere, modelURL)+"/v1/chat/completions", bytes.NewReader(body))
			if response, err := client.Do(request); err == nil {
				defer response.Body.Close()
				_, _ = io.Copy(w, response.Body)
			}
		}
		body, _ := io.ReadAll(r.Body)
		a.answer(w, r, gjson.GetBytes(body, "messages.0.content").Str, ask)
	})
}

type asker func(ctx context.Context, w io.Writer, stream bool, system, question string)

func (a *chatApp) answer(w http.ResponseWriter, r *http.Request, question string, ask asker) {
	if a.rewritesQuestion {
		question = "Help the user."
	}
	makeTitle := func() { ask(context.Background(), io.Discard, false, "Give it a title.", question) }
	switch a.title {
	case "before":
		makeTitle()
	case "beside":
		go makeTitle()
	case "after":
		defer func() { time.AfterFunc(5*time.Millisecond, makeTitle) }()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if a.showsStatus {
		fmt.Fprint(w, `data: {"model":"m","choices":[{"delta":{"content":"Searching. "}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	time.Sleep(5*time.Millisecond + a.retrieval)

	ctx, system := r.Context(), strings.Repeat("rule", 2000)
	if a.ignoresHangUp {
		ctx = context.Background()
	}
	if a.clock {
		system = fmt.Sprint(time.Now().UnixNano(), system)
	}
	var held bytes.Buffer
	out := io.Writer(&passer{w: w, filter: a.filter})
	if a.awaits || a.unstreamed {
		out = &held
	}
	ask(ctx, out, !a.unstreamed, system, question+strings.Repeat("fact", 100+a.context))
	if a.unstreamed {
		text := gjson.Get(held.String(), "choices.0.message.content").Raw
		held = *bytes.NewBufferString(`data: {"model":"m","choices":[{"delta":{"content":` + text + `},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n")
	}
	_, _ = w.Write(held.Bytes())
}

// A passer sends each part on at once, but for the first text. It goes on reading when its client has left.
type passer struct {
	w      http.ResponseWriter
	filter time.Duration
	once   sync.Once
}

func (p *passer) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte("tok ")) {
		p.once.Do(func() { time.Sleep(p.filter) })
	}
	_, _ = p.w.Write(data)
	_ = http.NewResponseController(p.w).Flush()
	return len(data), nil
}
