package probe

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// The bounds on one fingerprint.
const (
	interviewRetries = 3
	// A retry waits as long as the server asks, within these bounds, or is given up.
	leastRetryWait, mostRetryWait = time.Second, limitWindow
	listTimeout                   = 10 * time.Second
	maxUntimedBytes               = 4 << 20
	// An answer of more tokens shows a server that ignores the limit.
	mostUntimedTokens = 128
)

// An interview is the untimed requests of one fingerprint.
type interview struct {
	*Client
	retries  int
	served   string
	onOllama bool
	// over is set once more questions would be slow or costly, and spoiled if the answers do not describe one model.
	over, spoiled bool
}

// A reply has zero values for what the server did not give.
type reply struct {
	inputTokens int
	top         identity.Top
}

// ask sends one prompt. Unless the server has taken such a request before, any answer but a rate limit is final.
func (i *interview) ask(ctx context.Context, prompt string, fields map[string]any, takenBefore bool) reply {
	for !i.over && !i.spoiled && i.pacer.wait(ctx) == nil {
		response, err := i.post(ctx, suite.Probe{Prompt: prompt, MaxTokens: i.api.ShortestAnswer(), ExtraBody: fields})
		wait, limited := leastRetryWait, false
		if err == nil {
			if answered, whole := i.read(response); whole {
				return answered
			}
			wait, limited = max(wait, namedWait(response.header, response.body)), (&ledger.Row{Status: response.status}).RateLimited()
		}
		hopeless := i.retries == interviewRetries || wait > mostRetryWait
		i.over = errors.Is(err, context.DeadlineExceeded) || limited && hopeless
		if hopeless || i.over || err == nil && !takenBefore && !limited {
			break
		}
		i.retries++
		_ = pause.For(ctx, wait) // The loop sees the same error.
	}
	return reply{}
}

func (i *interview) post(ctx context.Context, question suite.Probe) (wholeResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, i.timeout)
	defer cancel()
	x := i.newExchange(ctx, Prepare(question))
	defer x.cancel(nil)
	x.row.Cache = suite.CacheReuse // No prefix: the prompt must be the same every time.
	request, err := x.buildRequest(x.ctx)
	if err != nil {
		return wholeResponse{}, err
	}
	return i.fetch(request)
}

// read reports false for a request that failed.
func (i *interview) read(response wholeResponse) (_ reply, whole bool) {
	if response.status/100 != 2 {
		return reply{}, false
	}
	contentType := response.header.Get("Content-Type")
	decoder := i.api.NewDecoder(contentType)
	decoder.Feed(response.body, 0)
	decoder.Finish(0, false)
	decoder.ReadHeaders(response.header, nil)
	if decoder.Failure != nil {
		return reply{}, false
	}
	served := strings.TrimSpace(i.withoutCredentials(decoder.Model))
	// A response cache would go on answering for the old weights.
	i.spoiled = identity.Differ(i.served, served) || decoder.Signals[ledger.SignalResponseCache] != ""
	i.over = max(len(decoder.Arrivals), decoder.OutputTokens.Value) > mostUntimedTokens
	if i.onOllama = i.api.IsOllama(&decoder.Answer); served != "" {
		i.served = served
	}
	return reply{inputTokens: decoder.InputTokens.Value, top: i.api.FirstLogprobs(contentType, response.body)}, true
}

// get returns nothing for a list that cannot be had.
func (i *interview) get(ctx context.Context, address *url.URL) []byte {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	request, err := i.newRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil
	}
	response, err := i.fetch(request)
	if err != nil || response.status/100 != 2 {
		return nil
	}
	return response.body
}

type wholeResponse struct {
	status int
	header http.Header
	body   []byte
}

func (i *interview) fetch(request *http.Request) (wholeResponse, error) {
	response, err := i.transport.RoundTrip(request)
	if err != nil {
		return wholeResponse{}, err
	}
	defer response.Body.Close()
	reader, err := decompressed(response.Body, response.Header.Get("Content-Encoding"))
	if err != nil {
		return wholeResponse{}, err
	}
	body, err := io.ReadAll(io.LimitReader(reader, maxUntimedBytes))
	return wholeResponse{response.StatusCode, response.Header, body}, err
}
