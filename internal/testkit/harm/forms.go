package harm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// Model is the one that answers.
const Model = "m"

// Rows returns a round as a ledger has it, with a cold run first. All its rows are otherwise like the one given.
func Rows(round []Request, like ledger.Row) []ledger.Row {
	var rows []ledger.Row
	for run, request := range append([]Request{round[0]}, round...) {
		row := like
		row.V, row.Run, row.Cold, row.Model, row.Status = ledger.Version, run, run == 0, Model, http.StatusOK
		row.Total = ledger.Some(request.End())
		switch {
		case request.Failure == nil:
			request.fill(&row)
		case request.Failure.Status == http.StatusOK:
			row.Error = ledger.ErrorTruncated
		case request.Failure.Status == 0:
			row.Status, row.Error = 0, ledger.ErrorConnect
		default:
			row.Status, row.Error = request.Failure.Status, ledger.ErrorHTTP
		}
		rows = append(rows, row)
	}
	return rows
}

func (r Request) fill(row *ledger.Row) {
	row.OK, row.ServedModel, row.Signals = true, Model, map[string]string{"provider": r.Provider}
	row.Chunks, row.FirstText, row.Control = r.Chunks, ledger.Some(r.firstText()), ledger.Some(r.Control)
	row.TextBytes = ledger.Some(r.Bytes)
	if r.Tokens > 0 {
		row.OutputTokens = ledger.Some(r.Tokens)
	}
	row.Derive()
}

// Benchmarked returns a round as vLLM's benchmark sees it, which is without reasoning, and only up to the last chunk.
func Benchmarked(round []Request) []Request {
	seen := make([]Request, len(round))
	for i, request := range round {
		seen[i] = Request{Failure: request.Failure, Chunks: request.Chunks, Tokens: request.Tokens}
	}
	return seen
}

// VLLMResult returns a round as vLLM's benchmark writes it.
func VLLMResult(round []Request, ended time.Time) ([]byte, error) {
	var result struct {
		Date     string      `json:"date"`
		Model    string      `json:"model_id"`
		Rate     int         `json:"request_rate"`
		Duration int         `json:"duration"`
		Tokens   []int       `json:"output_lens"`
		Waits    []float64   `json:"ttfts"`
		Gaps     [][]float64 `json:"itls"`
		Starts   []int       `json:"start_times"`
		Errors   []string    `json:"errors"`
	}
	for i, request := range round {
		between, failure := []float64{}, ""
		for k := 1; k < len(request.Chunks); k++ {
			between = append(between, (request.Chunks[k]-request.Chunks[k-1])/1000)
		}
		if request.Failure != nil {
			failure = "Internal Server Error"
		}
		result.Waits, result.Gaps = append(result.Waits, request.Chunks[0]/1000), append(result.Gaps, between)
		result.Starts, result.Tokens = append(result.Starts, i), append(result.Tokens, request.Tokens)
		result.Errors = append(result.Errors, failure)
	}
	result.Date, result.Model, result.Rate, result.Duration = ended.Format("20060102-150405"), Model, 1, len(round)
	return json.Marshal(result)
}

// A Server plays a round over and over, in OpenAI's protocol. It is for a fake clock.
type Server struct {
	mutex sync.Mutex
	round []Request
	sent  int
}

// Play starts on a round.
func (s *Server) Play(round []Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.round, s.sent = round, 0
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	isRun := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/chat/completions")
	s.mutex.Lock()
	request := s.round[s.sent%len(s.round)]
	if isRun {
		s.sent++
	}
	s.mutex.Unlock()

	began := time.Now()
	until := func(ms float64) {
		select {
		case <-time.After(time.Until(began.Add(time.Duration(ms * float64(time.Millisecond))))):
		case <-r.Context().Done():
		}
	}
	switch {
	case !isRun:
		until(request.Control)
		fmt.Fprint(w, `{"data":[]}`)
	case request.Failure != nil && request.Failure.Status == 0:
		panic(http.ErrAbortHandler)
	case request.Failure != nil && request.Failure.Status != http.StatusOK:
		http.Error(w, `{"error":{"message":"no answer"}}`, request.Failure.Status)
	default:
		request.stream(w, until)
	}
}

func (r Request) stream(w http.ResponseWriter, until func(ms float64)) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice string, tokens int) {
		usage := "null"
		if tokens > 0 {
			usage = fmt.Sprintf(`{"prompt_tokens":20,"completion_tokens":%d}`, tokens)
		}
		fmt.Fprintf(w, `data: {"model":%q,"provider":%q,"choices":[{"index":0,%s}],"usage":%s}`+"\n\n", Model, r.Provider, choice, usage)
		_ = http.NewResponseController(w).Flush()
	}
	text := strings.Repeat("a", max(1, r.Bytes/(len(r.Chunks)-r.Thoughts)))
	for i, at := range r.Chunks {
		until(at)
		if i < r.Thoughts {
			send(`"delta":{"reasoning_content":"hm"}`, 0)
		} else {
			send(fmt.Sprintf(`"delta":{"content":%q}`, text), 0)
		}
		if r.Failure != nil {
			return
		}
	}
	until(r.End())
	send(`"delta":{},"finish_reason":"stop"`, r.Tokens)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
