package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	// stepAllowance bounds a client's requests and pauses together: the job is paid by the minute.
	stepAllowance  = 115 * time.Second
	requestTimeout = 30 * time.Second
	// maxAnswerBytes is above the 100 MB that GitHub serves of a file.
	maxAnswerBytes = 128 << 20
)

var (
	errSilent    = errors.New("the API did not answer")
	errOutOfTime = errors.New("the API has used up the two minutes that a step waits for it")
	errTooLarge  = fmt.Errorf("the API's answer is over %d MB", maxAnswerBytes>>20)
)

// An allowance is the time that a step still has for the API. As the client's
// transport it sees every request, and only those count: not the measuring between them.
type allowance struct{ left time.Duration }

type sparingKey struct{}

// Sparing marks calls that can be many. They leave a quarter of the step's time for the comment and the issue.
func Sparing(ctx context.Context) context.Context { return context.WithValue(ctx, sparingKey{}, true) }

func (a *allowance) leftFor(ctx context.Context) time.Duration {
	if ctx.Value(sparingKey{}) != nil {
		return a.left - stepAllowance/4
	}
	return a.left
}

// RoundTrip gives a request at most a third of what is left, so that an outage
// at the start of a step leaves time for the comment at its end.
func (a *allowance) RoundTrip(request *http.Request) (*http.Response, error) {
	limit := min(requestTimeout, a.leftFor(request.Context())/3)
	if limit < time.Second {
		return nil, errOutOfTime
	}
	ctx, cancel := context.WithTimeout(request.Context(), limit)
	defer cancel()
	started := time.Now()
	response, err := wholeAnswer(request.WithContext(ctx))
	a.left -= time.Since(started)
	if err != nil && ctx.Err() != nil && request.Context().Err() == nil {
		return nil, fmt.Errorf("%w within %s", errSilent, limit.Round(time.Second))
	}
	return response, err
}

// wholeAnswer reads the body too, since a server can stall there as well.
func wholeAnswer(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxAnswerBytes {
		return nil, errTooLarge
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// pausesFor reports whether there is time to wait and repeat what failed, and takes the wait off if so.
// Silence costs a whole timeout each time, so it is given up on sooner.
func (a *allowance) pausesFor(ctx context.Context, failure error, wait time.Duration) bool {
	reserve := stepAllowance / 5
	if errors.Is(failure, errSilent) {
		reserve = stepAllowance * 3 / 5
	}
	if a.leftFor(ctx)-wait < reserve {
		return false
	}
	a.left -= wait
	return true
}
