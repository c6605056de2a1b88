package foreign

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Run is one invocation of a tool.
type Run struct {
	Model string
	Steps []Step
	// Warnings say what the file leaves open.
	Warnings []string
}

// A Step is the requests under one offered load, in the order in which they were sent.
type Step struct {
	Load
	// Began is zero where the file has no dates.
	Began    time.Time
	Requests []Request
}

// A Load has a Rate of requests a second, or a Concurrency, or else only a name in Arrivals.
type Load struct {
	Rate        float64
	Arrivals    string
	Concurrency int
}

// unstated is the Arrivals of a file that does not say what load was offered.
const unstated = "unstated"

// A Request holds times in milliseconds, and 0 for a figure that the file lacks.
type Request struct {
	// Start counts from the step's first request, and the other times from Start.
	Start                                  float64
	TTFT, FirstText, LastToken, Gap, Total float64
	Chunks                                 []float64
	InputTokens, OutputTokens              int
	Outcome                                Outcome
	// Queue is how long it waited before Start for the tool to have a free slot. It is known only at a capped rate.
	Queue *float64
	// Open counts the requests that were open when this one left, itself included.
	Open int
	// Status is the HTTP status of a failure, if the file tells it.
	Status int
}

// FromItsTurn counts the request's times from when it was due, since a user would have waited in the Queue too.
func (r Request) FromItsTurn() Request {
	if r.Queue == nil {
		return r
	}
	r.Start, r.Chunks = max(r.Start-*r.Queue, 0), slices.Clone(r.Chunks)
	for _, figure := range []*float64{&r.TTFT, &r.FirstText, &r.LastToken, &r.Total} {
		if *figure != 0 {
			*figure += *r.Queue
		}
	}
	for i := range r.Chunks {
		r.Chunks[i] += *r.Queue
	}
	return r
}

// An Outcome is how a request ended.
type Outcome int

// The outcomes.
const (
	Answered Outcome = iota
	Failed
	TimedOut
	// Empty is an answer without a first token.
	Empty
	// Unfinished was still open when the tool's time was up.
	Unfinished
)

var statusInMessage = regexp.MustCompile(`(?i)(?:http error|status(?: code)?|error ')[ :=]*([45]\d\d)\b`)

// fail takes the kind of a failure from a tool's message, which may quote a prompt and is not kept.
func (r *Request) fail(status int, message string) {
	message = strings.TrimSpace(message)
	if strings.HasPrefix(message, "Traceback") {
		message = message[strings.LastIndexByte(message, '\n')+1:] // it ends with its cause
	}
	message = strings.Join(strings.Fields(message), " ")
	r.Outcome, r.Status = Failed, status
	if status < http.StatusBadRequest || status > 599 {
		r.Status = statusOf(message)
	}
	if lower := strings.ToLower(message); r.Status == 0 && (strings.Contains(lower, "timeout") || strings.Contains(lower, "timed out")) {
		r.Outcome = TimedOut
	}
}

// statusOf finds a status by its number, or by the reason phrase with which vllm and SGLang start a message.
func statusOf(message string) int {
	phrase, _, _ := strings.Cut(message, ":")
	for status := http.StatusBadRequest; phrase != "" && status <= http.StatusNetworkAuthenticationRequired; status++ {
		if strings.EqualFold(phrase, http.StatusText(status)) {
			return status
		}
	}
	if found := statusInMessage.FindStringSubmatch(message); found != nil {
		status, _ := strconv.Atoi(found[1]) // three digits
		return status
	}
	return 0
}

// arrivals turns the wait for the first chunk and the gaps after it into the time of each chunk.
func arrivals(first float64, gaps []float64, millisPerUnit float64) []float64 {
	chunks := append(make([]float64, 0, 1+len(gaps)), first)
	for _, gap := range gaps {
		chunks = append(chunks, chunks[len(chunks)-1]+gap*millisPerUnit)
	}
	return chunks
}

const millisPerSecond = 1000

// capped names the most requests that were let open at a rate, since that decides how long they queue in the client.
func (l Load) capped(most int) Load {
	if most > 0 {
		l.Arrivals += "-max" + strconv.Itoa(most)
	}
	return l
}
