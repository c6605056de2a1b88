package metric

import "math"

// A Sample is one warm request. Cold runs are not samples. Durations are in milliseconds.
type Sample struct {
	// Run numbers the request in its round. It pairs the two arms of a paired round.
	Run int
	// Block numbers, from 1, each start of a side where the sides take turns. It is 0 where they do not.
	Block int
	// Failure is empty when the request was answered.
	Failure Failure

	// Model is the model that answered. It is empty where the server names none.
	Model string
	// Digest identifies the weights, where the server tells.
	Digest string
	// Signals are weaker signs of identity, such as a provider or a fingerprint.
	// A change in them is a note, never a reroute.
	Signals map[string]string

	// TTFT is the wait for the first content. On a timeout it is the time waited, if known.
	TTFT float64
	// Gen is the time from the first content to the end of the stream, Gap the
	// mean and Stall the longest time between two chunks. Nil is unmeasured.
	Gen, Gap, Stall *float64

	// Chunks and the token counts are 0 when unknown. An estimate counts as unknown.
	// OutputTokens leaves out reasoning that was not streamed.
	Chunks, InputTokens, OutputTokens int

	// FirstText is the wait for the first visible text, and Control the time of the
	// request beside this one that reached no model. Nil is unmeasured.
	FirstText, Control *float64
	// TextBytes is the length of the visible text. Nil is unknown, and 0 an answer without any.
	TextBytes *float64
	// CachedTokens are those of InputTokens that the prompt cache held. Nil is unknown.
	CachedTokens *float64
	// Bursts counts the arrivals, in which chunks that came together are one. It is 0 when unknown.
	Bursts int
	// Line says, from 1, which of a probe's several prompts was sent. It is 0 where there is one.
	Line int
	// FileLine is where that prompt stands in its file today, if known. A baseline does not keep it.
	FileLine int
	// Agent is what the steps of the answer show.
	Agent Agent
	// Stages are the durations of the parts of the request, by name. A baseline keeps only their medians.
	Stages map[string]float64
	// App is what the model behind a served app saw.
	App App
	// Turns are the waits for the first text in each of a conversation's later turns, where it has several.
	Turns []float64
	// Requests are those of a run that has several, which the sample sums up. A baseline does not keep them.
	Requests []Sample
}

// SignalResponseCache is the signal of an answer that a response cache replayed.
// Its value is the header that said so.
const SignalResponseCache = "response_cache"

// Answered reports whether the request gave timings.
func Answered(s Sample) bool {
	_, timed := Duration(&s.TTFT)
	return s.Failure == NoFailure && timed
}

// Excused reports whether the request failed in a way that the default Terms do not hold against the endpoint.
func Excused(s Sample) bool { return s.Failure != NoFailure && !s.Failure.Counts(Terms{}) }

// Replayed reports whether the answer came from a response cache.
func Replayed(s Sample) bool { return s.Signals[SignalResponseCache] != "" }

const (
	// Resolution is the shortest duration told apart from none. It keeps logs finite.
	Resolution = 0.1
	// Longest bounds a duration (it is some thirty years), which keeps ratios finite.
	Longest = 1e12
)

// Duration floors a time at the Resolution, and rejects what is no time at all.
func Duration(ms *float64) (float64, bool) {
	if ms == nil || math.IsNaN(*ms) || *ms < 0 || math.IsInf(*ms, 0) {
		return 0, false
	}
	return min(max(*ms, Resolution), Longest), true
}
