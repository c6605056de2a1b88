package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A History is every probe over time, with its changes dated.
type History struct {
	history.Result
	// Repository is the web address under which the page links commits. It may be empty.
	Repository string `json:"-"`
}

// mostOpenChanges is how many changes a reader sees before the rest fold away.
const mostOpenChanges = 10

// courses returns the series, those that need a person first.
func (h History) courses() []course {
	courses := make([]course, len(h.Series))
	tags, suites := map[string]bool{}, map[string]bool{}
	for _, s := range h.Series {
		tags[s.Tag], suites[s.Suite] = true, true
	}
	_, latest := h.span()
	for i, s := range h.Series {
		name := safe.Code(s.Probe)
		if len(suites) > 1 && s.Suite != "" {
			name += " of " + safe.Code(s.Suite)
		}
		if len(tags) > 1 {
			name += " at " + safe.Code(s.Tag)
		}
		courses[i] = newCourse(s, name)
		courses[i].state = s.State(latest)
	}
	slices.SortStableFunc(courses, func(a, b course) int {
		return cmp.Or(cmp.Compare(b.state.Gravity, a.state.Gravity), b.state.Departure().Time.Compare(a.state.Departure().Time))
	})
	shareEvents(courses)
	return courses
}

// Document lays the history out: the gravest change, the others, and a line for each probe.
func (h History) Document() render.Document {
	courses := h.courses()
	document, changes := historyOpening(courses)
	document.Add(changes...)
	table := render.Table{Header: []string{"Probe", "Rounds", "Usual first token", "Usual gap", "Now"}}
	for _, c := range courses {
		table.Rows = append(table.Rows, render.Row{Tone: c.tone(), Cells: []string{
			c.name, words.Count(len(c.Rounds)), words.Millis(c.usual(metric.TTFT)), words.Millis(c.usual(metric.Gap)), c.statusWithMetric(),
		}})
	}
	document.Add(table)
	document.Add(pastIncidents(courses)...)
	document.Add(h.closing()...)
	return document
}

func pastIncidents(courses []course) []render.Block {
	var incidents []dated
	for _, c := range courses {
		for _, incident := range c.Incidents {
			if (!incident.Ongoing || c.state.Ended) && !c.toldElsewhere(incident.Departure) {
				incidents = append(incidents, dated{incident.Time, c.incidentSentence(incident) + c.inOthers(incident.Departure)})
			}
		}
	}
	if len(incidents) == 0 {
		return nil
	}
	summary := words.Plural(len(incidents), "incident") + ", too short to tell from chance"
	return []render.Block{render.Details{Summary: summary, Blocks: []render.Block{latestFirst(incidents)}}}
}

// A dated sentence can be put in order with those of other probes.
type dated struct {
	time     time.Time
	sentence string
}

func latestFirst(all []dated) render.List {
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b dated) int { return b.time.Compare(a.time) })
	list := make(render.List, len(all))
	for i, d := range all {
		list[i] = d.sentence
	}
	return list
}

// historyOpening is the gravest change. The others follow: what still stands, and then what is over.
func historyOpening(courses []course) (document render.Document, others []render.Block) {
	if len(courses) == 0 {
		return render.Document{Headline: "There are no rounds yet."}, nil
	}
	var standing render.List
	var over []dated
	_, headline := courses[0].status()
	for i, c := range courses {
		now, earlier := c.told(i == 0 && headline != "")
		standing, over = append(standing, now...), append(over, earlier...)
	}
	document = render.Document{Tone: courses[0].tone(), Headline: headline}
	if headline == "" {
		document = calmOpening(courses, len(over))
	} else if more := courses[0].underHeadline(); more != "" {
		document.Add(render.Paragraph(more))
	}
	return document, slices.Concat(foldedList("Still the case:", standing), foldedList("Over, or for the better:", latestFirst(over)))
}

func (c course) underHeadline() string {
	var said string
	if c.state.Change != nil {
		said = c.circumstances(*c.state.Change)
	}
	return strings.TrimSpace(said + c.inOthers(c.state.Departure()))
}

// told puts a course's changes into words: what stands, the latest first, and what is over.
// Where the course's state is the headline, that is not said twice.
func (c course) told(inHeadline bool) (standing render.List, over []dated) {
	for i, change := range c.Changes {
		sentence := c.changeSentence(change) + c.circumstances(change) + c.inOthers(change.Departure)
		switch {
		case inHeadline && c.state.Change == &c.Changes[i], c.toldElsewhere(change.Departure):
		case change.Standing && !c.state.Ended:
			standing = append(standing, sentence)
		default:
			over = append(over, dated{change.Time, sentence})
		}
	}
	for i, incident := range c.Incidents {
		said := inHeadline && c.state.Incident == &c.Incidents[i] || c.toldElsewhere(incident.Departure)
		if incident.Ongoing && !c.state.Ended && !said {
			standing = append(standing, c.incidentSentence(incident)+c.inOthers(incident.Departure))
		}
	}
	slices.Reverse(standing)
	return standing, over
}

func calmOpening(courses []course, changes int) render.Document {
	most := 0
	for _, c := range courses {
		most = max(most, len(c.Rounds))
	}
	of := courses[0].name
	if len(courses) > 1 {
		of = words.Plural(len(courses), "probe")
	}
	if most < history.LeastRounds {
		headline := fmt.Sprintf("It takes %d rounds to date a step, and the history has %d so far.", history.LeastRounds, most)
		return render.Document{Headline: headline}
	}
	headline := "No lasting change shows in %s of %s."
	if changes > 0 {
		headline = "No slowdown remains after %s of %s."
	}
	return render.Document{Tone: render.Good, Headline: fmt.Sprintf(headline, words.Plural(most, "round"), of)}
}

func foldedList(lead string, list render.List) []render.Block {
	if len(list) == 0 {
		return nil
	}
	blocks := []render.Block{render.Paragraph(lead), list[:min(len(list), mostOpenChanges)]}
	if len(list) > mostOpenChanges {
		rest := list[mostOpenChanges:]
		blocks = append(blocks, render.Details{Summary: words.Count(len(rest)) + " more", Blocks: []render.Block{rest}})
	}
	return blocks
}

func (h History) closing() []render.Block {
	var blocks []render.Block
	if len(h.Notes) > 0 {
		blocks = append(blocks, render.List(h.Notes))
	}
	closing := fmt.Sprintf("A change counts once it has lasted %d rounds.", stats.Lasting)
	if first, latest := h.span(); !first.IsZero() {
		closing = fmt.Sprintf("The rounds run from %s to %s. %s",
			first.Format(dayWithYear), latest.Format(dayWithYear+", "+clockUTC), closing)
	}
	return append(blocks, render.Paragraph(closing))
}

// span is the time from the first round of any probe to the latest. It is zero without times.
func (h History) span() (first, latest time.Time) {
	var times []time.Time
	for _, s := range h.Series {
		if s.Timed() {
			times = append(times, s.Rounds[0].Time, s.Rounds[len(s.Rounds)-1].Time)
		}
	}
	if len(times) == 0 {
		return first, latest
	}
	return slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
}

// Sheet has a line for each round of each probe.
func (h History) Sheet() [][]render.Cell {
	header := []string{"suite", "tag", "probe", "round", "time", "commit", "verdict", "models", "changes", "incidents", "runs", "answered"}
	for _, m := range history.Followed {
		key := string(m.Key)
		if m.IsShare {
			header = append(header, key)
		} else {
			header = append(header, key+"_p25_ms", key+"_p50_ms", key+"_p75_ms")
		}
	}
	header = append(header, "control_p50_ms")
	for _, m := range history.Followed {
		if !m.IsShare {
			header = append(header, string(m.Key)+"_p95_ms")
		}
	}
	lines := [][]render.Cell{render.Texts(header...)}
	for _, s := range h.Series {
		changes, incidents := map[int][]string{}, map[int][]string{}
		for _, change := range s.Changes {
			changes[change.At] = append(changes[change.At], string(change.Metric))
		}
		for _, incident := range s.Incidents {
			incidents[incident.At] = append(incidents[incident.At], string(incident.Metric))
		}
		for i, round := range s.Rounds {
			when := ""
			if !round.Time.IsZero() {
				when = round.Time.Format(time.RFC3339)
			}
			texts := render.Texts(s.Suite, s.Tag, s.Probe, round.ID, when, round.Commit, string(round.Verdict),
				strings.Join(servedNames(round), ", "), strings.Join(changes[i], " "), strings.Join(incidents[i], " "))
			lines = append(lines, append(texts, roundCells(round)...))
		}
	}
	return lines
}

func roundCells(round history.Round) []render.Cell {
	numbers, none := []float64{float64(round.Runs), float64(round.Answered)}, math.NaN()
	for _, m := range history.Followed {
		f, has := round.Metrics[m.Key]
		if !has {
			f = history.Figure{Value: none, Low: none, High: none}
		}
		if m.IsShare {
			numbers = append(numbers, f.Value)
		} else {
			numbers = append(numbers, f.Low, f.Value, f.High)
		}
	}
	numbers = append(numbers, cmp.Or(round.Control, none))
	for _, m := range history.Followed {
		if !m.IsShare {
			numbers = append(numbers, cmp.Or(round.Metrics[m.Key].P95, none))
		}
	}
	return render.Numbers(numbers...)
}
