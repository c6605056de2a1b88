package view

import (
	"fmt"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// An event is a departure that several probes share. It is told once, of the first of them.
type event struct {
	first  string
	others []string
}

// mostNamedInEvent is how many of an event's other probes are named.
const mostNamedInEvent = 8

// shareEvents has the courses, which are in reading order, know of each other's departures.
func shareEvents(courses []course) {
	events := map[int]event{}
	add := func(c course, d history.Departure) {
		e, known := events[d.Event]
		switch {
		case d.Event == 0:
			return
		case !known:
			e.first = c.name
		case d.Metric == history.Model:
			e.others = append(e.others, c.name)
		default:
			e.others = append(e.others, fmt.Sprintf("%s (%s)", c.name, stepSize(d)))
		}
		events[d.Event] = e
	}
	for i, c := range courses {
		courses[i].events = events
		for _, change := range c.Changes {
			add(c, change.Departure)
		}
		for _, incident := range c.Incidents {
			add(c, incident.Departure)
		}
	}
}

// toldElsewhere reports whether another probe's sentence covers a departure.
func (c course) toldElsewhere(d history.Departure) bool {
	e, shared := c.events[d.Event]
	return shared && e.first != c.name
}

// inOthers follows a departure's sentence, and names the probes that share it.
func (c course) inOthers(d history.Departure) string {
	others := c.events[d.Event].others
	if len(others) == 0 {
		return ""
	}
	named := strings.Join(others[:min(len(others), mostNamedInEvent)], ", ")
	if len(others) > mostNamedInEvent {
		named += " and " + words.Count(len(others)-mostNamedInEvent) + " more"
	}
	return " The same happened in " + named + "."
}
