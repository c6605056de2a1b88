package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
)

const (
	digestTimeout = 5 * time.Second
	// digestTries bounds the lookups on a server that does not list its models.
	digestTries = 3
	// runsPerDigest spaces the lookups of probes that take turns.
	runsPerDigest    = 10
	unloadPoll       = 50 * time.Millisecond
	ollamaReplyBytes = 4 << 20
)

// A digestCache holds the digest of the model's weights. Ollama echoes the name
// that was asked for, so only the digest shows other weights under that name.
type digestCache struct {
	mutex  sync.Mutex
	digest string
	tries  int
}

// forget makes the next good request look the digest up again.
func (d *digestCache) forget() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.digest, d.tries = "", 0
}

// modelDigest is called after a request's last stamp, so the lookup is never timed.
func (c *Client) modelDigest(ctx context.Context) string {
	c.digest.mutex.Lock()
	defer c.digest.mutex.Unlock()
	if c.digest.digest == "" && c.digest.tries < digestTries {
		c.digest.tries++
		ctx, cancel := context.WithTimeout(ctx, digestTimeout)
		defer cancel()
		c.digest.digest = c.lookUpDigest(ctx)
	}
	return c.digest.digest
}

// lookUpDigest prefers the digest of the weights to that of the manifest. A manifest
// holds a local path, so the same model created on another runner would pass for a reroute.
func (c *Client) lookUpDigest(ctx context.Context) string {
	model := c.findModel(ctx, "/api/tags")
	if !model.HasFile {
		return model.Digest
	}
	request, _ := json.Marshal(map[string]any{"model": c.api.Model})
	shown, answered := c.readOllama(ctx, http.MethodPost, "/api/show", request)
	if !answered {
		return "" // The other kind of digest, for this once, would be a false reroute.
	}
	return cmp.Or(wire.OllamaWeights(shown), model.Digest)
}

// findModel looks for the model in one of Ollama's lists. A list that cannot be read has none.
func (c *Client) findModel(ctx context.Context, route string) wire.OllamaModel {
	list, _ := c.readOllama(ctx, http.MethodGet, route, nil)
	return wire.FindOllamaModel(list, c.api.Model)
}

// readOllama reports false for a failure that may pass.
func (c *Client) readOllama(ctx context.Context, method, route string, request []byte) (body []byte, answered bool) {
	response, err := c.callOllama(ctx, method, route, request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, ollamaReplyBytes))
	return body, err == nil && response.StatusCode/100 != 5 && response.StatusCode != http.StatusTooManyRequests
}

func (c *Client) callOllama(ctx context.Context, method, route string, body []byte) (*http.Response, error) {
	request, err := c.newRequest(ctx, method, wire.OllamaURL(c.currentRoute().url, route), body)
	if err != nil {
		return nil, err
	}
	return c.transport.RoundTrip(request)
}

// unload takes the model out of memory, and waits until it has gone: Ollama answers before it has.
func (x *exchange) unload() *Failure {
	deadline := time.AfterFunc(x.timeout, func() { x.cancel(errTimeout) })
	defer deadline.Stop()
	if failure := x.requestUnload(); failure != nil {
		failure.what = "cannot unload the model: " + failure.what
		return failure
	}
	for x.ctx.Err() == nil {
		if !x.findModel(x.ctx, "/api/ps").Listed {
			break
		}
		_ = pause.For(x.ctx, unloadPoll) // The loop sees the same error.
	}
	failure := x.interruption()
	if failure != nil && failure.cause == causeTimeout {
		// Not a timeout row, which the gate would take for a slow answer.
		failure.kind, failure.what = ledger.ErrorHTTP, fmt.Sprintf("the model was still loaded after %s", x.timeout)
		failure.mend = `cache = "cold" needs a server that nothing else is using`
	}
	return failure
}

func (x *exchange) requestUnload() *Failure {
	body, _ := json.Marshal(map[string]any{"model": x.api.Model, "keep_alive": 0})
	response, err := x.callOllama(x.ctx, http.MethodPost, "/api/generate", body)
	if err != nil {
		return x.transportFailure(err, false)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return x.statusFailure(response)
	}
	_, _ = io.CopyN(io.Discard, response.Body, drainBytes) // Only to keep the connection.
	return nil
}
