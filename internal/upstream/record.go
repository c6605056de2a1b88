package upstream

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Call is one request that the app made of its model. It holds no prompt, answer or key.
// Its times are on this process's monotonic clock, as a probe's are.
type Call struct {
	// Start is the request's arrival. First is when its first content left, be it text or a tool call, which for an answer
	// that is not streamed is its End. First is zero if no content left, and End while the call is open.
	// Where the caller left before the answer was whole, End is the moment at which it left.
	Start, First, End time.Time
	// FirstText is when the first visible text of a stream left. Reasoning comes before it, and a tool call has none.
	FirstText time.Time

	// Route is a protocol's name, RouteEmbeddings, or else the method and the path.
	Route string
	// Lacking marks a route that the scripted model does not serve.
	Lacking bool
	// Model is the one that was asked for.
	Model    string
	Streamed bool
	// CalledTool names the first tool that the answer calls, if it calls any.
	CalledTool string
	// ToolResults counts the results of tools that the request brings since the user last spoke.
	ToolResults int
	// Status is that of the response, or 0 before there is one.
	Status int
	// TraceID is from the request's traceparent header, if the app sent one.
	TraceID string

	// InputTokens includes CachedTokens, which is what the vendor's cache served.
	InputTokens, CachedTokens, OutputTokens int
	// Estimated marks a relayed call whose answer gave no counts. They are then worked out from sizes and the vendor's rule.
	Estimated bool
	// Shared is the share of the prompt, from its start, that an earlier call also had, whether or not a vendor would cache it.
	Shared float64
	// Break is the part in which that shared start ends. It is empty for the first call, and for a prompt that is shared whole.
	Break Part
	// Prefix is the digits by which the prompt shows whose request it serves, if it does.
	Prefix string
}

// Open reports whether the call is still being answered.
func (c Call) Open() bool { return c.End.IsZero() }

const (
	// MaxCalls is how many calls a record holds, in about 250 MB.
	MaxCalls = 1_000_000
	// maxNameBytes keeps a caller from filling the record through a path or a model's name.
	maxNameBytes = 200
)

// A record is the calls of one side, in order of arrival.
type record struct {
	mutex      sync.Mutex
	calls      []*Call
	overflowed bool
}

// An entry is one call's place in a record. That of a nil record notes nothing.
type entry struct {
	record *record
	call   *Call
}

var traceparent = regexp.MustCompile(`^[0-9a-f]{2}-([0-9a-f]{32})-`)

func (r *record) begin(request *http.Request, route *route) entry {
	if r == nil {
		return entry{}
	}
	call := &Call{Route: routeName(request, route)}
	if match := traceparent.FindStringSubmatch(request.Header.Get("Traceparent")); match != nil {
		call.TraceID = strings.Clone(match[1])
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.calls) == MaxCalls {
		r.overflowed = true
		return entry{}
	}
	call.Start = time.Now()
	r.calls = append(r.calls, call)
	return entry{r, call}
}

func (e entry) note(change func(*Call)) {
	if e.record == nil {
		return
	}
	e.record.mutex.Lock()
	defer e.record.mutex.Unlock()
	change(e.call)
}

// notePrompt counts by size. A relay replaces that with the vendor's counts.
func (e entry) notePrompt(asked request, seen sharing) {
	if e.record == nil {
		return
	}
	prefix := prefixIn(asked.prompt)
	e.note(func(call *Call) {
		call.Prefix = prefix
		call.Model, call.Streamed = shortened(asked.model), asked.stream
		call.InputTokens, call.CachedTokens = asked.prompt.tokens(), seen.cacheRead
		call.Shared = float64(seen.shared) / float64(max(asked.prompt.size, 1))
		call.Break, call.ToolResults = seen.broke, asked.steps
	})
}

// end closes the call, unless it is closed already.
func (e entry) end(at time.Time) {
	e.note(func(call *Call) {
		if call.Open() {
			call.End = at
		}
	})
}

func (r *record) between(from, to time.Time) []Call {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	first, last := r.place(from), len(r.calls)
	if !to.IsZero() {
		last = max(first, r.place(to))
	}
	calls := make([]Call, 0, last-first)
	for _, call := range r.calls[first:last] {
		calls = append(calls, *call)
	}
	return calls
}

// place is that of the first call to start at the moment or later. The mutex must be held.
func (r *record) place(at time.Time) int {
	i, _ := slices.BinarySearchFunc(r.calls, at, func(call *Call, at time.Time) int { return call.Start.Compare(at) })
	return i
}

// shortened copies, so that a name does not keep its whole request in memory.
func shortened(name string) string {
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], ""))
}
