package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A roundLine spaces a course's rounds evenly, and leaves room where there were none for long.
// By the clock, rounds that were recorded minutes apart would hide each other.
type roundLine struct {
	course
	// places holds each round's.
	places []int
	// frame is what the pictures of all metrics share.
	frame chart.Trend
}

const (
	// mostBlank bounds the places that a pause takes.
	mostBlank = 30
	// mostMarks bounds the marks and the pauses that a legend names. The latest are kept.
	mostMarks = 4
)

func (c course) timeline() roundLine {
	l := roundLine{course: c, places: make([]int, len(c.Rounds))}
	for at, round := range c.Rounds {
		if pause := c.pauseBefore(at); pause > 0 {
			width := min(max(int(pause/max(c.spacing, dayLength))-1, 1), mostBlank, len(c.Rounds))
			days := int(pause.Round(dayLength)/dayLength) - 1
			l.frame.Blanks = append(l.frame.Blanks,
				chart.Stretch{From: l.frame.Places, To: l.frame.Places + width - 1, Label: "no round for " + words.Plural(days, "day")})
			l.frame.Places += width
		}
		place := l.frame.Places
		l.places[at], l.frame.Places = place, place+1
		if round.Verdict != gate.Regression {
			continue
		}
		if last := len(l.frame.Flagged) - 1; last >= 0 && l.frame.Flagged[last].To == place-1 {
			l.frame.Flagged[last].To = place
		} else {
			l.frame.Flagged = append(l.frame.Flagged, chart.Stretch{From: place, To: place, Label: "the check failed"})
		}
	}
	for i := range l.frame.Blanks {
		if len(l.frame.Blanks) > mostMarks {
			l.frame.Blanks[i].Label = "no rounds"
		}
	}
	l.frame.Ticks, l.frame.Marks, l.frame.Pins = l.ticks(), l.modelMarks(), l.versionMarks()
	return l
}

// ticks labels the latest round and a few before it, by day or, within one day, by time.
func (l roundLine) ticks() []chart.Tick {
	const mostTicks = 4
	last := len(l.Rounds) - 1
	layout := "2 Jan"
	if span := l.Rounds[last].Time.Sub(l.Rounds[0].Time); span < dayLength {
		layout = "15:04"
	} else if l.timed && span > 300*dayLength {
		return l.monthTicks(mostTicks)
	}
	var ticks []chart.Tick
	// The latest round comes first, so that it is not the label to give way.
	for place, stride := l.frame.Places-1, max((l.frame.Places-1)/(mostTicks-1), 1); place >= 0; place -= stride {
		at, _ := slices.BinarySearch(l.places, place)
		label := "#" + strconv.Itoa(at+1)
		if l.timed {
			label = l.Rounds[at].Time.UTC().Format(layout)
		}
		ticks = append(ticks, chart.Tick{Value: float64(l.places[at]), Label: label})
	}
	return slices.CompactFunc(ticks, func(a, b chart.Tick) bool { return a.Label == b.Label })
}

// monthTicks labels the first round of every few months.
func (l roundLine) monthTicks(most int) []chart.Tick {
	var months []chart.Tick
	for at := len(l.Rounds) - 1; at >= 0; at-- {
		const layout = "Jan ’06"
		if month := l.Rounds[at].Time.UTC().Format(layout); at == 0 || month != l.Rounds[at-1].Time.UTC().Format(layout) {
			months = append(months, chart.Tick{Value: float64(l.places[at]), Label: month})
		}
	}
	var ticks []chart.Tick
	for i := 0; i < len(months); i += (len(months) + most - 1) / most {
		ticks = append(ticks, months[i])
	}
	return ticks
}

func (l roundLine) modelMarks() []chart.Mark {
	var marks []chart.Mark
	for _, change := range l.Changes {
		if change.Metric == history.Model {
			marks = append(marks, chart.Mark{Value: float64(l.places[change.At]) - 0.5, Label: modelLabel(change.Departure)})
		}
	}
	for _, incident := range l.Incidents {
		mark := chart.Mark{Value: float64(l.places[incident.At]) - 0.5, Label: modelLabel(incident.Departure)}
		if !incident.Ongoing {
			mark.Label += " for " + words.Plural(incident.Rounds, "round")
		}
		if incident.Metric == history.Model {
			marks = append(marks, mark)
		}
	}
	slices.SortStableFunc(marks, func(a, b chart.Mark) int { return cmp.Compare(a.Value, b.Value) })
	for i := range marks[:max(len(marks)-mostMarks, 0)] {
		marks[i].Label = "earlier changes of model"
	}
	return marks
}

func modelLabel(d history.Departure) string {
	if d.Swap != nil {
		return "another model under the ID " + modelList(d.To)
	}
	return "model changed to " + modelList(d.To)
}

// versionMarks has a mark before each round that ran another version of something than the round before it.
func (l roundLine) versionMarks() []chart.Mark {
	var marks []chart.Mark
	for at := 1; at < len(l.Rounds); at++ {
		var changes []string
		for _, version := range l.Rounds[at].VersionsSince(l.Rounds[at-1]) {
			changes = append(changes, fmt.Sprintf("%.40s %.20s → %.20s", version.Name, version.Before, version.After))
		}
		if len(changes) > 0 {
			label := fmt.Sprintf("%s: %.200s", plainly(l.shortDate(at)), strings.Join(changes, ", "))
			marks = append(marks, chart.Mark{Value: float64(l.places[at]) - 0.5, Label: label})
		}
	}
	return marks[max(len(marks)-mostDetailed, 0):]
}

func modelList(names []string) string { return fmt.Sprintf("%.200s", strings.Join(names, ", ")) }

// trend draws one metric, with its steps and its incidents.
func (l roundLine) trend(m metric.Metric) chart.Trend {
	t := l.frame
	t.Description, t.Y = m.Label+" in each round", chart.Axis{Format: m.Format, Log: !m.IsShare}
	t.LevelNames = map[chart.Ink]string{chart.Auto: "usual", chart.Alert: "usual since it got worse"}
	t.Name = "each round"
	if !m.IsShare {
		t.Name, t.Band, t.Tail = "median", "middle half", "p95"
	}
	incidents := chart.Series{Name: "incident", Ink: chart.Alert}
	for at := range l.Rounds {
		if point, has := l.point(at, m, len(l.Rounds) <= mostDetailed); has {
			t.Points = append(t.Points, point)
		}
	}
	for _, incident := range l.Incidents {
		for at := incident.At; incident.Metric == m.Key && at < incident.At+incident.Rounds; at++ {
			if point, has := l.point(at, m, true); has {
				incidents.Points = append(incidents.Points, point)
			}
		}
	}
	t.Picked, t.Levels = []chart.Series{incidents}, l.stairs(m)
	return t
}

// mostDetailed is the most rounds that a picture has room to tell apart under the pointer.
const mostDetailed = 60

func (l roundLine) point(at int, m metric.Metric, detailed bool) (chart.Point, bool) {
	round := l.Rounds[at]
	figure, has := round.Metrics[m.Key]
	point := chart.Point{X: float64(l.places[at]), Y: figure.Value, Low: figure.Low, High: figure.High, Tail: figure.P95}
	if detailed && has {
		value := m.Format(figure.Value)
		if figure.P95 > 0 {
			value += " (p95 " + m.Format(figure.P95) + ")"
		}
		point.Detail = fmt.Sprintf("%s: %s, with %d of %d answered", plainly(l.shortDate(at)), value, round.Answered, round.Runs)
		if len(round.Served) > 0 {
			point.Detail += " by " + modelList(servedNames(round))
		}
	}
	return point, has
}

// stairs are a metric's levels. One that is a standing slowdown stands out.
func (l roundLine) stairs(m metric.Metric) []chart.Stretch {
	levels := l.Levels[m.Key]
	if len(levels) < 2 && len(l.Rounds) < history.LeastRounds {
		return nil
	}
	stairs := make([]chart.Stretch, len(levels))
	for i, level := range levels {
		stairs[i] = chart.Stretch{From: l.places[level.Start], To: l.places[level.End-1], Value: level.Value}
		if i == 0 {
			continue
		}
		stairs[i-1].To, stairs[i].Ink = stairs[i].From-1, stairs[i-1].Ink
		stairs[i].Label = stepSize(history.Departure{Metric: m.Key, After: level.Value, Ratio: new(level.Value / levels[i-1].Value)})
		if slices.ContainsFunc(l.Changes, func(c history.Change) bool { return c.Standing && c.Metric == m.Key && c.At == level.Start }) {
			stairs[i].Ink = chart.Alert
		}
	}
	return stairs
}
