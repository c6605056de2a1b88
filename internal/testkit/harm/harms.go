package harm

import (
	"net/http"
	"slices"
)

// A change alters a request, by a factor above 1 where it has a size.
type change struct {
	name  string
	apply func(r *Request, factor float64)
}

// harms each make a request slower, or fail. None makes any chunk come sooner.
var harms = []change{
	{"a later start", func(r *Request, factor float64) { r.delay(0, r.Chunks[0]*(factor-1)) }},
	{"later text", func(r *Request, factor float64) { r.delay(r.Thoughts, r.firstText()*(factor-1)) }},
	{"a silence", func(r *Request, factor float64) { r.delay(len(r.Chunks)/2, 600*(factor-1)) }},
	{"more steps", func(r *Request, factor float64) {
		pause := r.End() * (factor - 1) / 3
		for step := 1; step <= 3; step++ {
			r.delay(step*len(r.Chunks)/4, pause)
		}
	}},
	{"a stream that stays open", func(r *Request, factor float64) { r.Linger += r.End() * (factor - 1) }},
	{"a slower stream", func(r *Request, factor float64) {
		r.retime(func(at float64) float64 { return at + (at-r.Chunks[0])*(factor-1) })
	}},
	{"all slower", func(r *Request, factor float64) { r.retime(func(at float64) float64 { return at * factor }) }},
	{"a buffer", func(r *Request, _ float64) { r.retime(func(float64) float64 { return r.End() }) }},
	{"a longer answer", func(r *Request, factor float64) {
		last, count := r.Chunks[len(r.Chunks)-1], len(r.Chunks)
		r.Chunks = append(slices.Clip(r.Chunks), spaced(last, last+(last-r.Chunks[0])*(factor-1), count+1)[1:]...)
		r.Tokens, r.Bytes = int(float64(r.Tokens)*factor), int(float64(r.Bytes)*factor)
	}},
	{"a server error", fail(http.StatusInternalServerError)},
	{"a bad gateway", fail(http.StatusBadGateway)},
	{"an overload", fail(529)},
	{"a dropped connection", fail(0)},
	{"a stream that breaks off", fail(http.StatusOK)},
}

// disguises are what an allowance might take for an explanation. They come on top of a harm.
var disguises = []change{
	{"larger chunks", func(r *Request, _ float64) { r.keep(func(i int) bool { return i%4 == 0 }) }},
	{"one chunk, then the rest", func(r *Request, _ float64) { r.keep(func(int) bool { return false }) }},
	{"more tokens counted", func(r *Request, factor float64) { r.Tokens = int(float64(r.Tokens) * factor) }},
	{"no tokens counted", func(r *Request, _ float64) { r.Tokens = 0 }},
	{"more text", func(r *Request, factor float64) { r.Bytes = int(float64(r.Bytes) * factor) }},
	{"a slower control", func(r *Request, factor float64) { r.Control *= factor }},
	{"another provider", func(r *Request, _ float64) { r.Provider = "another" }},
	{"a first chunk at once", func(r *Request, _ float64) { r.Chunks = append([]float64{min(5, r.Chunks[0])}, r.Chunks[1:]...) }},
}

func fail(status int) func(*Request, float64) {
	return func(r *Request, _ float64) { r.Failure = &Failure{Status: status} }
}

func (r *Request) retime(to func(at float64) float64) {
	chunks := make([]float64, len(r.Chunks))
	for i, at := range r.Chunks {
		chunks[i] = to(at)
	}
	r.Chunks = chunks
}

// keep joins each chunk that is not wanted to a later one. The first, the first text and the last stay.
func (r *Request) keep(wanted func(i int) bool) {
	var chunks []float64
	thoughts := 0
	for i, at := range r.Chunks {
		if i == r.Thoughts {
			thoughts = len(chunks)
		}
		if i == 0 || i == r.Thoughts || i == len(r.Chunks)-1 || wanted(i) {
			chunks = append(chunks, at)
		}
	}
	r.Chunks, r.Thoughts = chunks, thoughts
}

func spaced(first, last float64, count int) []float64 {
	times := make([]float64, count)
	for i := range times {
		times[i] = first + (last-first)*float64(i)/float64(count-1)
	}
	return times
}
