package loadtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const ms = time.Millisecond

func newPlan(rate float64, duration time.Duration) *Plan {
	plan := &Plan{Load: suite.DefaultLoad(), Tag: "test", Probes: []suite.Probe{{Name: "short", Prompt: "hi", MaxTokens: 2, Weight: 1}}}
	plan.Rate, plan.Duration = rate, duration
	return plan
}

// A rig calls the scripted endpoint without a network, so that a test can run on a fake clock.
type rig struct {
	server         *upstream.Server
	beforeDispatch func()
	mu             sync.Mutex
	rows           []ledger.Row
}

func newRig(config upstream.Config) *rig {
	return &rig{server: upstream.New(config), beforeDispatch: func() {}}
}

func (r *rig) runner() Runner {
	return Runner{Send: r.send, StepEnded: func(Step) {}, Write: func(row ledger.Row) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.rows = append(r.rows, row)
		return nil
	}}
}

func (r *rig) run(t *testing.T, plan *Plan) Result {
	t.Helper()
	if err := plan.Check(); err != nil {
		t.Error(err)
	}
	result, err := r.runner().Run(t.Context(), plan)
	if err != nil {
		t.Error(err)
	}
	return result
}

type timedResponse struct {
	*httptest.ResponseRecorder
	row *ledger.Row
}

func (r timedResponse) Write(event []byte) (int, error) {
	if !r.row.TTFT.Known && bytes.Contains(event, []byte(`"tok "`)) {
		r.row.TTFT = ledger.Some(millis(time.Since(r.row.Time)))
	}
	return len(event), nil
}

func (r *rig) send(ctx context.Context, one *probe.Prepared) (*ledger.Row, error) {
	r.beforeDispatch()
	row := &ledger.Row{Time: time.Now(), Probe: one.Name, InputTokens: ledger.Some(max(1, len(one.Prompt)/4))}
	body := fmt.Sprintf(`{"stream":true,"max_tokens":%d,"messages":[{"content":%q}]}`, one.MaxTokens, one.Prompt)
	response := timedResponse{httptest.NewRecorder(), row}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "/chat/completions", strings.NewReader(body))
	if err != nil {
		return row, err
	}
	r.server.ServeHTTP(response, request)
	row.Total = ledger.Some(millis(time.Since(row.Time)))
	switch {
	case ctx.Err() != nil:
		row.Error = ledger.ErrorCanceled
	case response.Code == http.StatusUnauthorized:
		row.Error, err = ledger.ErrorHTTP, errors.New("wrong key")
	case response.Code != http.StatusOK:
		row.Error = ledger.ErrorHTTP
	default:
		row.OK = true
	}
	return row, err
}

func collect(rows []ledger.Row) []Result {
	var collector Collector
	for i := range rows {
		collector.Add(&rows[i])
	}
	return collector.Results()
}
