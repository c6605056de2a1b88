// Package upstream is the model behind a served app: a script that speaks the vendors' APIs, or a relay to a real model.
// It keeps a record of the app's calls. The demo, the simulate command and the tests use the same scripted server.
package upstream

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"time"
)

// DefaultChunks is the length of an answer when the Config gives none.
const DefaultChunks = 20

const maxChunks = 1_000_000

// A Config is the script. Its zero value answers at once and never fails.
type Config struct {
	// Model is the ID in the answers. When empty, the requested one is echoed.
	Model string
	// Key, when set, is the key that a request must carry.
	Key string

	// PathDelay holds every request back before it arrives, whatever its route, as a network or a gateway does.
	PathDelay time.Duration
	// TTFT is the time from getting a slot to the first content.
	TTFT time.Duration
	// PerPromptToken is added to TTFT for each token of the prompt that is not cached.
	PerPromptToken time.Duration
	// Gap is the time from one content chunk to the next.
	Gap time.Duration
	// Stall is one extra pause, halfway through the answer.
	Stall time.Duration
	// UsageDelay is the time from the last content to the usage and the end marker.
	UsageDelay time.Duration
	// Chunks is the length of an answer, one token a chunk, unless max_tokens cuts it short.
	Chunks int

	// Cache keeps the starts of prompts, by the rules of the vendor whose API is called.
	Cache bool
	// ToolSteps is how many times a tool is called, where one is offered, before the answer.
	ToolSteps int
	// Tool is the one to call where it is offered. Otherwise they take turns, in the order of their names.
	Tool string

	// Jitter is the spread of each request's TTFT and gap, as the standard
	// deviation of their logs: 0.05 is about 5% either way. Medians stay as scripted.
	Jitter float64
	// Seed fixes the jitter and the failures, for a given order of requests.
	Seed uint64

	// Slots is how many answers are produced at once, while the rest queue in
	// order of arrival. 0 is no limit.
	Slots int
	// ServerTiming reports queue and prefill in a Server-Timing header. The
	// response then starts when the request has its slot, and not at once.
	ServerTiming bool

	// Weights, when set, names the made-up weights that give the first token's logprobs
	// to a request that asks for them. Another name under the same Model is a swap.
	Weights string
	// LogprobNoise is the standard deviation of each logit from one answer to the next.
	LogprobNoise float64

	// FailShare is the share of requests answered with FailStatus (500 by default).
	FailShare  float64
	FailStatus int

	// OnAnswer is told the true times of each whole answer, just before its end
	// marker is sent. It is called from many goroutines.
	OnAnswer func(Answer)
}

// Check refuses values that make no script, in the words of the simulate command's flags.
func (c Config) Check() error {
	switch {
	case min(c.TTFT, c.Gap, c.PerPromptToken, c.Stall, c.UsageDelay, c.PathDelay) < 0:
		return errors.New("--ttft, --gap, --per-token, --stall, --usage-delay and --path-delay cannot be negative")
	case c.Chunks < 1 || c.Chunks > maxChunks:
		return fmt.Errorf("--chunks must be from 1 to %d", maxChunks)
	case c.ToolSteps < 0:
		return errors.New("--tool-steps cannot be negative")
	case c.Slots < 0:
		return errors.New("--slots cannot be negative; 0 is no limit")
	case !(c.FailShare >= 0 && c.FailShare <= 1):
		return errors.New("--fail-share must be from 0 to 1; for 5% write 0.05")
	case !(c.LogprobNoise >= 0 && c.LogprobNoise <= 10):
		return errors.New("--logprob-noise must be from 0 to 10; a hosted model has about 0.2")
	case c.FailStatus < 400 || c.FailStatus > 599:
		return errors.New("--fail-status must be from 400 to 599")
	}
	return nil
}

// An Answer holds the true times of one stream, counted from the request's arrival.
type Answer struct {
	// Header is the request's, to pair the answer with what the client measured.
	Header http.Header
	Queue  time.Duration
	// Writes are the moments at which the content chunks were handed to the connection.
	Writes []time.Duration
}

// A script is what one request drew from the Config.
type script struct {
	fails  bool
	ttft   time.Duration
	gap    time.Duration
	stall  time.Duration
	chunks int
	// logprobs goes into the first chunk.
	logprobs string
}

func (c Config) draw(r reply) script {
	random := rand.New(rand.NewPCG(c.Seed, r.serial))
	jittered := func(d time.Duration) time.Duration {
		return time.Duration(float64(d) * math.Exp(c.Jitter*random.NormFloat64()))
	}
	wait := c.TTFT + c.PerPromptToken*time.Duration(r.input-r.cacheRead)
	if r.asked.embedding != nil {
		wait /= embeddingSpeedup
	}
	return script{
		ttft:     jittered(wait),
		gap:      jittered(c.Gap),
		stall:    c.Stall,
		chunks:   r.chunks,
		fails:    random.Float64() < c.FailShare,
		logprobs: c.logprobs(r.asked, random),
	}
}

// due is the deadline of a chunk, counted from getting a slot. Deadlines are
// absolute so that one late timer does not delay the chunks after it.
func (s script) due(chunk int) time.Duration {
	due := s.ttft + time.Duration(chunk)*s.gap
	if chunk > 0 && chunk >= s.chunks/2 {
		due += s.stall
	}
	return due
}
