package upstream

import (
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// prefixIn returns the digits of the probe's cache prefix in a prompt. It is empty unless the prompt has that of exactly one request.
func prefixIn(p prompt) (found string) {
	for _, part := range partsInOrder {
		for _, segment := range p.segments[part] {
			for before, rest, has := strings.Cut(segment.text, suite.PrefixNote); has; before, rest, has = strings.Cut(rest, suite.PrefixNote) {
				digits := before[max(0, len(before)-suite.PrefixDigits):]
				if found != "" && digits != found {
					return ""
				}
				found = digits
			}
		}
	}
	return strings.Clone(found)
}

// CallsFor returns the calls since a moment that carry a request's cache prefix or its trace ID.
// It is not sure if another call of that time carries nothing that shows whose it is.
func (m *Model) CallsFor(since time.Time, prefix, traceID string) (calls []Call, sure bool) {
	m.record.mutex.Lock()
	defer m.record.mutex.Unlock()
	recent := m.record.calls[m.record.place(since):]
	// An app may start traces of its own, so another ID tells something only where ours came through.
	traced := slices.ContainsFunc(recent, func(call *Call) bool { return call.TraceID == traceID })
	for _, call := range recent {
		switch {
		case call.TraceID != "" && call.TraceID == traceID, call.Prefix != "" && strings.HasPrefix(prefix, call.Prefix):
			calls = append(calls, *call)
		case call.Prefix != "", traced && call.TraceID != "":
		case call.Status != 0: // Until then, its prompt may not have been read.
			return nil, false
		}
	}
	return calls, true
}
