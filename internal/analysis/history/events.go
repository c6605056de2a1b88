package history

import (
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// A likeness is what the departures of one event have in common.
type likeness struct {
	suite, tag, round, models string
	metric                    metric.Key
	rose, lasted, holds       bool
}

// events holds the first departure of each likeness.
type events struct {
	first map[likeness]*Departure
	count int
}

// numberEvents finds the changes and the incidents that several probes of a tag have in common.
func (r *Result) numberEvents() {
	all := events{first: map[likeness]*Departure{}}
	for _, s := range r.Series {
		for i, change := range s.Changes {
			all.add(s, &s.Changes[i].Departure, likeness{lasted: true, holds: change.Standing})
		}
		for i, incident := range s.Incidents {
			all.add(s, &s.Incidents[i].Departure, likeness{holds: incident.Ongoing})
		}
	}
}

// add joins a departure to a like one of the same round. A change may also be dated a round apart.
func (e *events) add(s Series, d *Departure, like likeness) {
	like.suite, like.tag, like.metric = s.Suite, s.Tag, d.Metric
	like.models, like.rose = strings.Join(d.To, "\n"), d.Metric != Model && d.moved() > 0
	places := []int{d.At}
	if like.lasted {
		places = append(places, max(d.At-together, 0), min(d.At+together, len(s.Rounds)-1))
	}
	for _, at := range places {
		like.round = s.Rounds[at].ID
		first := e.first[like]
		if first == nil {
			continue
		}
		if first.Event == 0 {
			e.count++
			first.Event = e.count
		}
		d.Event = first.Event
		return
	}
	like.round = d.Round
	e.first[like] = d
}
