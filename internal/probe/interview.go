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
	"github.com/tokenlag/tokenlag/internal/probe/wire"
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
	mostUntimedTokens = wire.MostRaisedLimit
)

// An interview is the untimed requests of one fingerprint.
type interview struct {
	*Client
	// by starts as the client's route. It follows refusals until the first answer, after which they are of what a question adds.
	by       route
	answered bool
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

// ask sends one prompt. Unless the server has taken such a request before, any answer is final
// but a rate limit, or a refusal that can be avoided.
func (i *interview) ask(ctx context.Context, prompt string, forLogprobs, takenBefore bool) reply {
	for !i.over && !i.spoiled && i.pacer.wait(ctx) == nil {
		question := Prepare(suite.Probe{Prompt: prompt, MaxTokens: i.spoken().ShortestAnswer()})
		if forLogprobs {
			question.work.ExtraBody = i.spoken().LogprobFields()
		}
		response, err := i.post(ctx, question)
		wait, limited := leastRetryWait, false
		if err == nil {
			given, complaint, whole := i.read(response)
			if whole {
				i.answered = true
				return given
			}
			wait, limited = max(wait, namedWait(response.header, response.body)), (&ledger.Row{Status: response.status}).TurnedAway()
			if !limited && i.adapt(complaint, question.work) {
				continue
			}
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

// spoken is the API that takes the questions, none of which has tools.
func (i *interview) spoken() *wire.API { return i.by.dialect.API(suite.Work{}) }

func (i *interview) adapt(complaint string, work suite.Work) bool {
	dialect, settings := i.by.dialect.Adapt(complaint, work)
	if i.answered || len(settings) == 0 {
		return false
	}
	i.by.dialect = dialect
	return true
}

func (i *interview) post(ctx context.Context, question *Prepared) (wholeResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, i.timeout)
	defer cancel()
	x := i.newExchange(ctx, question, new(user), i.by) // It has no prefix: the prompt must be the same every time.
	defer x.cancel(nil)
	request, err := x.buildRequest(x.ctx)
	if err != nil {
		return wholeResponse{}, err
	}
	return i.fetch(request)
}

// read returns the server's complaint, and false, for a request that failed.
func (i *interview) read(response wholeResponse) (_ reply, complaint string, whole bool) {
	if response.status/100 != 2 {
		return reply{}, wire.Complaint(response.body), false
	}
	contentType := response.header.Get("Content-Type")
	decoder := i.spoken().NewDecoder(contentType)
	decoder.Feed(response.body, 0)
	decoder.Finish(0, false)
	decoder.ReadHeaders(response.header, nil)
	if decoder.Failure != nil {
		return reply{}, decoder.Failure.ServerText, false
	}
	served := strings.TrimSpace(i.withoutCredentials(decoder.Model))
	// A response cache would go on answering for the old weights.
	i.spoiled = identity.Differ(i.served, served) || decoder.Signals[ledger.SignalResponseCache] != ""
	i.over = max(len(decoder.Arrivals), decoder.OutputTokens.Value) > mostUntimedTokens
	i.onOllama = i.api.IsOllama(&decoder.Answer)
	if served != "" {
		i.served = served
	}
	return reply{inputTokens: decoder.InputTokens.Value, top: i.spoken().FirstLogprobs(contentType, response.body)}, "", true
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
