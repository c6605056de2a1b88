// Package harm draws what an endpoint does before and after a change, and says whether anyone would feel it.
// It knows nothing of the gate, so that the property tests can hold every way of judging to it.
package harm

import (
	"math"
	"slices"
)

// A Request is what an endpoint does with one request. Times are in milliseconds from when it was sent.
type Request struct {
	// Failure is nil for a request that is answered.
	Failure *Failure
	// Chunks are the arrivals, of which the first Thoughts hold reasoning and no text.
	Chunks   []float64
	Thoughts int
	// Linger is how long the stream stays open after its last chunk.
	Linger float64
	// Tokens is the count that the server reports, or 0. Bytes is the length of the text.
	Tokens, Bytes int
	// Control is the time of the request beside it that reaches no model.
	Control float64
	// Provider is a weak sign of who answered.
	Provider string
}

// A Failure is a way in which a request gets no whole answer.
type Failure struct {
	// Status is the HTTP status. With 200, the stream breaks off, and with 0 the connection closes unanswered.
	Status int
}

// End is when the stream closes.
func (r Request) End() float64 { return r.Chunks[len(r.Chunks)-1] + r.Linger }

func (r Request) firstText() float64 { return r.Chunks[r.Thoughts] }

func (r Request) silence() (longest float64) {
	for i := 1; i < len(r.Chunks); i++ {
		longest = max(longest, r.Chunks[i]-r.Chunks[i-1])
	}
	return longest
}

// delay makes the chunks from one on come later.
func (r *Request) delay(from int, by float64) {
	r.Chunks = slices.Clone(r.Chunks)
	for i := from; i < len(r.Chunks); i++ {
		r.Chunks[i] += by
	}
}

// beyondChance is a count of requests that no quiet endpoint explains, in a round of up to some hundreds.
const beyondChance = 9

// Felt is the oracle. It reports whether many requests fail, or wait twice as long as any did
// before and by enough to notice, or whether the median request waits so much longer than in every round before.
func Felt(before [][]Request, now []Request) bool {
	for _, wait := range []struct {
		of      func(Request) float64
		noticed float64
	}{{Request.firstText, 100}, {Request.silence, 1000}, {Request.End, 100}} {
		waits := sorted(now, wait.of)
		doubled := func(usual float64) float64 { return max(2*usual, usual+wait.noticed) }
		many, most := true, true
		for _, round := range before {
			usual := sorted(round, wait.of)
			many = many && waits[len(waits)-beyondChance] > doubled(usual[len(usual)-1])
			most = most && waits[(len(waits)-1)/2] > doubled(usual[len(usual)/2])
		}
		if many || most {
			return true
		}
	}
	return false
}

// sorted counts a request that fails as one that waits for ever.
func sorted(requests []Request, wait func(Request) float64) []float64 {
	waits := make([]float64, len(requests))
	for i, request := range requests {
		waits[i] = math.Inf(1)
		if request.Failure == nil {
			waits[i] = wait(request)
		}
	}
	slices.Sort(waits)
	return waits
}
