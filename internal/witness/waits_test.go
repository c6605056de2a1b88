package witness

import (
	"slices"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestWhichCallsTheFirstTextWaitedFor(t *testing.T) {
	dispatch := time.Now()
	at := func(ms int) time.Time {
		if ms == 0 {
			return time.Time{}
		}
		return dispatch.Add(time.Duration(ms) * time.Millisecond)
	}
	call := func(start, first, text, end int) upstream.Call {
		return upstream.Call{Start: at(start), First: at(first), FirstText: at(text), End: at(end)}
	}
	whole := func(start, end int) upstream.Call { return call(start, end, 0, end) }
	for _, c := range []struct {
		name   string
		calls  []upstream.Call
		shown  int
		isText bool
		want   []time.Duration
	}{
		{"no call", nil, 10, true, nil},
		{"a stream that is still open", []upstream.Call{call(5, 300, 300, 0)}, 302, true, []time.Duration{295}},
		{"a stream that is held back", []upstream.Call{call(5, 300, 300, 600)}, 602, true, []time.Duration{295}},
		{"reasoning", []upstream.Call{call(5, 300, 900, 1200)}, 902, true, []time.Duration{895}},
		{"a tool step", []upstream.Call{call(5, 300, 0, 350), call(400, 700, 700, 990)}, 702, true, []time.Duration{345, 300}},
		{"an answer that is a tool call", []upstream.Call{call(5, 300, 0, 350)}, 302, false, []time.Duration{295}},
		{"a retry", []upstream.Call{call(5, 0, 0, 50), call(550, 850, 850, 990)}, 852, true, []time.Duration{45, 300}},
		{"a title that ends first", []upstream.Call{whole(2, 100), call(5, 300, 300, 600)}, 302, true, []time.Duration{0, 295}},
		{"a title afterwards", []upstream.Call{call(5, 300, 300, 600), whole(605, 900)}, 302, true, []time.Duration{295, 0}},
		{"two calls at once before", []upstream.Call{whole(2, 200), whole(3, 100), call(205, 500, 500, 600)}, 502, true, []time.Duration{198, 0, 295}},
		{"a guardrail beside", []upstream.Call{whole(2, 500), call(5, 300, 300, 600)}, 502, true, []time.Duration{498, 0}},
		{"a guardrail after", []upstream.Call{call(5, 300, 300, 600), whole(601, 800)}, 802, true, []time.Duration{595, 199}},
	} {
		got := waits(c.calls, at(c.shown), c.isText)
		for i := range got {
			got[i] /= time.Millisecond
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: waited %d, want %d", c.name, got, c.want)
		}
	}
}
