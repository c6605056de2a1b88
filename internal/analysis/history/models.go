package history

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A roster is who answered in a round. It has one sample for each model.
type roster struct {
	at int
	identity.Side
}

func (s *Series) rosters() []roster {
	var rosters []roster
	for i, round := range s.Rounds {
		if round.Answered == 0 || len(round.Served) == 0 && round.Model == "" {
			continue
		}
		samples := make([]metric.Sample, max(len(round.Served), 1))
		for j, served := range round.Served {
			samples[j] = metric.Sample{Model: served.Model, Digest: served.Digest}
		}
		rosters = append(rosters, roster{i, identity.Side{Requested: round.Model, Samples: samples}})
	}
	return rosters
}

func (r roster) equal(other roster) bool {
	return r.Requested == other.Requested && slices.EqualFunc(r.Samples, other.Samples, func(a, b metric.Sample) bool {
		return a.Model == b.Model && a.Digest == b.Digest
	})
}

// strangers returns the models of any of these rounds that none of the others had.
func strangers(these, others []roster, rule identity.Rule) identity.Models {
	sides, all := make([]identity.Side, len(others)), identity.Side{Requested: these[0].Requested}
	for i, other := range others {
		sides[i] = other.Side
	}
	for _, r := range these {
		all.Samples = append(all.Samples, r.Samples...)
	}
	found, _ := identity.Strangers(sides, all, rule)
	return found
}

// followModels dates each time that a model came to stay, or that one of several left.
func (s *Series) followModels(rule identity.Rule) {
	rosters := s.rosters()
	// usual holds one roster of each kind since the latest change, which began at start.
	var usual []roster
	start := 0
	for i := 0; i < len(rosters); i++ {
		now, ahead := rosters[i], rosters[i:min(i+stats.Lasting, len(rosters))]
		switch {
		case len(usual) == 0:
			usual = []roster{now}
		case len(usual) == 1 && usual[0].equal(now):
		case len(ahead) == stats.Lasting && (arrived(ahead, usual, rule) || s.left(ahead, rosters[start:i], rule)):
			s.Changes = append(s.Changes, Change{Departure: s.modelDeparture(now, usual, rule)})
			usual, start = []roster{now}, i
		case len(strangers(ahead[:1], usual, rule)) > 0:
			s.addModelIncident(s.modelDeparture(now, usual, rule))
		case len(usual) < mostServed && !slices.ContainsFunc(usual, now.equal):
			usual = append(usual, now)
		}
	}
	s.followSwaps()
	slices.SortStableFunc(s.Changes, func(a, b Change) int { return a.At - b.At })
	previous := 0
	for i := range s.Changes {
		change, end := &s.Changes[i], len(s.Rounds)
		change.Standing = i == len(s.Changes)-1
		if !change.Standing {
			end = s.Changes[i+1].At
		}
		s.compareWaits(&change.Departure, previous, end)
		previous = change.At
	}
}

// arrived reports whether the same new model answers in each of the rounds.
func arrived(rounds, usual []roster, rule identity.Rule) bool {
	first := strangers(rounds[:1], usual, rule)
	for i := 1; i < len(rounds) && len(first) > 0; i++ {
		again := strangers(rounds[i:i+1], usual, rule)
		if len(again) == 0 || len(strangers(rounds[i:i+1], append(slices.Clip(usual), rounds[0]), rule)) == len(again) {
			return false
		}
	}
	return len(first) > 0
}

// left reports whether one of several models is missing from the rounds, although
// it gave so many answers just before them that chance cannot explain it.
func (s *Series) left(rounds, before []roster, rule identity.Rule) bool {
	const beyondChance = 15
	before = before[max(len(before)-stats.Lasting, 0):]
	gone, answers := strangers(before, rounds, rule), 0
	for _, r := range before {
		for _, served := range s.Rounds[r.at].Served {
			if gone[served.Model] != nil {
				answers += served.Answers
			}
		}
	}
	return answers >= beyondChance && len(strangers(rounds[:1], before, rule)) == 0
}

func (s *Series) modelDeparture(now roster, usual []roster, rule identity.Rule) Departure {
	models := func(rosters []roster) identity.Models {
		var samples []metric.Sample
		for _, r := range rosters {
			samples = append(samples, r.ByRequest()...)
		}
		return identity.Of(rule.Namer().Rename(samples))
	}
	d, from, to := s.departure(now.at, Model, 0, 0), models(usual), models([]roster{now})
	d.From, d.To = from.Names(to), to.Names(from)
	return d
}

// addModelIncident adds one round in which another model answered.
func (s *Series) addModelIncident(d Departure) {
	ongoing := d.At == len(s.Rounds)-1
	if n := len(s.Incidents); n > 0 && s.Incidents[n-1].At+s.Incidents[n-1].Rounds == d.At {
		s.Incidents[n-1].Rounds++
		s.Incidents[n-1].Ongoing = ongoing
		return
	}
	s.compareWaits(&d, max(d.At-stats.Lasting, 0), d.At+1)
	s.Incidents = append(s.Incidents, Incident{d, 1, ongoing})
}

// compareWaits gives a departure of the model the times to first token of the rounds on both sides of it.
func (s *Series) compareWaits(d *Departure, start, end int) {
	wait := valueOf(metric.TTFT)
	before, after := s.typical(Level{Start: start, End: d.At}, wait), s.typical(Level{Start: d.At, End: end}, wait)
	figures := s.departure(d.At, Model, stats.Significant(before, 4), stats.Significant(after, 4))
	d.Before, d.After, d.Ratio = figures.Before, figures.After, figures.Ratio
}
