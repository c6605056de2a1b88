package history

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// follow finds the levels, the changes and the incidents of ordered rounds.
func (s *Series) follow(policy gate.Policy) {
	s.Changes, s.Incidents, s.Levels = []Change{}, []Incident{}, map[metric.Key][]Level{}
	if metric.RateLimited.Counts(metric.Terms{RateLimitsFail: policy.RateLimitsFail}) {
		s.countRateLimits()
	}
	s.followModels(identity.Rule{Patterns: policy.SameModel})
	for _, m := range Followed {
		var tolerance float64
		tolerance, m.Floor = policy.BoundsOf(s.Probe, m.Key)
		t := s.trackOf(m, tolerance, func(r Round) (float64, bool) {
			figure, has := r.Metrics[m.Key]
			return figure.Value, has
		})
		if len(t.values) == 0 {
			continue
		}
		s.Levels[m.Key] = t.spans()
		steps := s.stepsOf(t)
		if m.Key == metric.TTFT {
			steps = s.allowForControl(t, steps, policy.Drift)
		}
		for _, st := range steps {
			if !s.repeatsAnother(st) && !s.rechunked(t, st) {
				st.With = s.companions(st)
				s.Changes = append(s.Changes, st.Change)
			}
		}
		s.addIncidents(s.incidentsOf(t))
	}
	slices.SortStableFunc(s.Changes, func(a, b Change) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(s.Incidents, func(a, b Incident) int { return cmp.Compare(a.At, b.At) })
}

func (s *Series) countRateLimits() {
	for i := range s.Rounds {
		if round := &s.Rounds[i]; round.RateLimited > 0 {
			lost, metrics := round.Failed+round.RateLimited, map[metric.Key]Figure{}
			maps.Copy(metrics, round.Metrics) // the log shares them
			metrics[metric.Errors], round.Metrics = share(lost, lost+round.Answered), metrics
		}
	}
}

// addIncidents tells each bad spell once: by the first metric that shows it, unless requests failed or another model answered.
func (s *Series) addIncidents(found []Incident) {
	told := map[int]bool{}
	for _, incident := range s.Incidents {
		for i := range incident.Rounds {
			told[incident.At+i] = incident.Metric != Model || told[incident.At+i]
		}
	}
	for _, incident := range found {
		if incident.Metric == metric.Errors || !told[incident.At] || !told[incident.At+incident.Rounds-1] {
			s.Incidents = append(s.Incidents, incident)
		}
	}
}

// together is how many rounds apart two metrics may date one event.
const together = 1

func near(a, b int) bool { return max(a-b, b-a) <= together }

// repeatsAnother reports whether the changes that were found before a step account for it.
func (s *Series) repeatsAnother(st step) bool {
	return slices.ContainsFunc(s.Changes, func(earlier Change) bool {
		if earlier.Metric == Model || !near(earlier.At, st.At) || (earlier.moved() > 0) != (st.moved() > 0) {
			return false
		}
		switch st.Metric {
		case metric.Stall:
			return earlier.Metric == metric.Gap && !gate.StallOutgrewGap(st.factor(), earlier.factor())
		case metric.FirstText, metric.Total:
			return earlier.Metric == metric.Gap || gate.Explains(earlier.moved(), st.moved())
		}
		return false
	})
}

func (d Departure) moved() float64 { return d.After - d.Before }

// factor is the size of a duration's change, whichever its direction.
func (d Departure) factor() float64 { return max(d.After/d.Before, d.Before/d.After) }

// rechunked reports whether the gaps changed only because each chunk holds more tokens, or fewer.
func (s *Series) rechunked(t track, st step) bool {
	if st.Metric != metric.Gap && st.Metric != metric.Stall {
		return false
	}
	low, high := st.Before, st.After
	size := s.around(st, func(r Round) float64 { return r.TokensPerChunk })
	growth := gate.ChunkGrowth(size.Before, size.Now)
	if high < low {
		low, high, growth = high, low, 1/growth // A fall is a rise, read backwards.
	}
	allowed := high / growth
	if st.Metric == metric.Stall {
		allowed = gate.StallAtEarlierBatches(high, low, growth)
	}
	return growth > 1 && !t.worse(low, allowed)
}

func (s *Series) companions(st step) []Companion {
	var with []Companion
	if slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Metric == Model && near(c.At, st.At) }) {
		with = append(with, Companion{What: WithModel})
	}
	last, first := s.Rounds[st.before.End-1], s.Rounds[st.At]
	if last.request().Differs(first.request()) {
		with = append(with, Companion{What: WithRequest})
	}
	with = append(with, first.VersionsSince(last)...)
	if st.Metric == metric.Total {
		length := s.across(st, func(r Round) float64 { return r.OutputTokens })
		if gate.Explains(math.Log(length), math.Log(*st.Ratio)) {
			with = append(with, Companion{What: WithLength, Ratio: stats.Significant(length, 4)})
		}
	}
	return with
}

// VersionsSince lists the versions that an earlier round had too, with another value.
func (r Round) VersionsSince(earlier Round) []Companion {
	var changed []Companion
	for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
		if before := earlier.Versions[name]; before != "" && before != r.Versions[name] {
			changed = append(changed, Companion{What: WithVersion, Name: name, Before: before, After: r.Versions[name]})
		}
	}
	return changed
}
