package budget

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// An Alert says whether the target was missed for long enough, on enough requests, to wake someone.
type Alert struct {
	V          int     `json:"v"`
	Fired      bool    `json:"fired"`
	Target     float64 `json:"target_ms"`
	Percentile float64 `json:"percentile"`
	// WindowSeconds, Consecutive and MinRequests are the rule.
	WindowSeconds float64 `json:"window_seconds"`
	Consecutive   int     `json:"consecutive"`
	MinRequests   int     `json:"min_requests"`
	// Windows are those that hold a request, in order.
	Windows []Window `json:"windows"`
	// Streak is the latest stretch that fired or, when none did, the nearest to it.
	Streak *Streak `json:"streak,omitempty"`
	// Attribution covers the requests of a streak that fired.
	Attribution
	Coverage Coverage `json:"coverage"`
	// WithoutTime counts the requests that belong to no window.
	WithoutTime int `json:"without_time"`
}

// A Window is the requests dispatched in one stretch of the clock.
type Window struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Requests includes the Timeouts, and not those that Failed otherwise. Where most failed, the window is Over.
	Requests int    `json:"n"`
	Failed   int    `json:"failed"`
	Timeouts int    `json:"timeouts"`
	TTFT     Spread `json:"ttft_ms"`
	Over     bool   `json:"over"`
	// Firing is set on each window of a stretch that meets the rule.
	Firing bool `json:"firing"`

	requests []*request
}

// A Streak is consecutive windows over the target.
type Streak struct {
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Windows  int       `json:"windows"`
	Requests int       `json:"requests"`
	// Failed counts those of the Requests that failed other than by a timeout.
	Failed int `json:"failed"`
	// Ongoing is set when it reaches the last window that has requests.
	Ongoing bool `json:"ongoing"`
}

// Alert applies the budget's alert rule to the windows that end after since.
func (r *Requests) Alert(since time.Time) (Alert, error) {
	requests, err := r.judged()
	if err != nil {
		return Alert{}, err
	}
	p, rule := r.plan, r.plan.Alert
	timed := slices.DeleteFunc(requests, func(q *request) bool { return q.time.IsZero() })
	if len(timed) == 0 {
		return Alert{}, errors.New(`no row has a "time", so the rows cannot be put in windows; ` +
			`add each request's dispatch, such as "time":"2026-03-01T09:00:00Z"`)
	}
	windows := p.windows(timed, r.failures)
	last := windows[len(windows)-1].End
	if windows = slices.DeleteFunc(windows, func(w Window) bool { return !w.End.After(since) }); len(windows) == 0 {
		return Alert{}, fmt.Errorf("%w since %s: the last window ended at %s",
			ErrNoRequests, since.UTC().Format(time.RFC3339), last.Format(time.RFC3339))
	}
	alert := Alert{
		V: jsonVersion, Target: millis(p.Target), Percentile: p.Percentile,
		WindowSeconds: rule.Window.Seconds(), Consecutive: rule.Windows, MinRequests: rule.MinRequests,
		Windows: windows, Coverage: r.coverage, WithoutTime: len(r.list) - len(timed),
	}
	nearest := alert.markFiring()
	var blamed []*request
	if fired := lastFiring(windows); len(fired) > 0 {
		alert.Fired, nearest = true, fired
		for _, window := range fired {
			blamed = append(blamed, window.requests...)
		}
	}
	failed := failedIn(windows)
	if err := mostFailed(failed, requestsIn(windows)-failed); err != nil && !alert.Fired {
		return Alert{}, err
	}
	alert.Streak = streakOf(nearest, last)
	alert.Attribution = p.attribution(blamed)
	return alert, nil
}

func (p *plan) windows(requests []*request, failures []time.Time) []Window {
	length := p.Alert.Window
	groups := map[time.Time][]*request{}
	for _, q := range requests {
		start := q.time.UTC().Truncate(length)
		groups[start] = append(groups[start], q)
	}
	failed := map[time.Time]int{}
	for _, at := range failures {
		start := at.UTC().Truncate(length)
		if !at.IsZero() {
			failed[start]++
			groups[start] = slices.Clip(groups[start]) // A window may hold nothing but failures.
		}
	}
	var windows []Window
	for _, start := range slices.SortedFunc(maps.Keys(groups), time.Time.Compare) {
		group := groups[start]
		ttft := p.spread(group, ttftOf)
		windows = append(windows, Window{
			Start: start, End: start.Add(length), Requests: len(group), Timeouts: timeouts(group), Failed: failed[start],
			TTFT: ttft, Over: ttft.against(millis(p.Target)) == Over || failed[start] > len(group), requests: group,
		})
	}
	return windows
}

// markFiring slides the rule along the windows, and returns the stretch that came nearest to it.
func (a *Alert) markFiring() (nearest []Window) {
	first := 0
	for i, window := range a.Windows {
		if !window.Over {
			first = i + 1
			continue
		}
		// An empty window is not in the list, and shows as a gap.
		if i > 0 && !a.Windows[i-1].End.Equal(window.Start) {
			first = i
		}
		stretch := a.Windows[max(first, i+1-a.Consecutive) : i+1]
		if len(stretch) > len(nearest) || len(stretch) == len(nearest) && requestsIn(stretch) >= requestsIn(nearest) {
			nearest = stretch
		}
		if len(stretch) == a.Consecutive && requestsIn(stretch) >= a.MinRequests {
			for j := range stretch {
				stretch[j].Firing = true
			}
		}
	}
	return nearest
}

func lastFiring(windows []Window) []Window {
	end := len(windows)
	for end > 0 && !windows[end-1].Firing {
		end--
	}
	start := max(end-1, 0)
	for start > 0 && windows[start-1].Firing && windows[start-1].End.Equal(windows[start].Start) {
		start--
	}
	return windows[start:end]
}

func streakOf(windows []Window, last time.Time) *Streak {
	if len(windows) == 0 {
		return nil
	}
	end := windows[len(windows)-1].End
	return &Streak{
		Start: windows[0].Start, End: end, Windows: len(windows),
		Requests: requestsIn(windows), Failed: failedIn(windows), Ongoing: end.Equal(last),
	}
}

func requestsIn(windows []Window) (n int) {
	for _, window := range windows {
		n += window.Requests + window.Failed
	}
	return n
}

func failedIn(windows []Window) (n int) {
	for _, window := range windows {
		n += window.Failed
	}
	return n
}
