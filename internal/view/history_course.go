package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A course is a series with what it takes to speak of it.
type course struct {
	history.Series
	name  string
	timed bool
	// spacing is the usual time from one round to the next.
	spacing time.Duration
	state   history.State
	// events are by their numbers, and nil where a probe is told by itself.
	events map[int]event
}

func (c course) tone() render.Tone {
	return [...]render.Tone{
		history.Unknown: render.Neutral, history.Steady: render.Good, history.Unsteady: render.Warning,
		history.OtherModel: render.Warning, history.TroubledLately: render.Warning, history.SlowerForGood: render.Bad,
	}[c.state.Gravity]
}

const (
	dayLength   = 24 * time.Hour
	dayWithYear = "2 January 2006"
	clockUTC    = "15:04 UTC"
)

func newCourse(s history.Series, name string) course {
	return course{Series: s, name: name, timed: s.Timed(), spacing: s.Spacing()}
}

// status tells the probe's state: briefly for a table's cell, and as a headline unless all is well.
func (c course) status() (brief, headline string) {
	state, last := c.state, len(c.Rounds)-1
	switch {
	case state.Ended:
		return "no round since " + c.Rounds[last].Time.Format("2 Jan 2006"), ""
	case state.NoAnswer:
		return "no answer in the latest round", fmt.Sprintf("%s had no answer in its latest round, %s.", c.name, c.on(last))
	case state.FailedCheck:
		return "failed its latest check", fmt.Sprintf("%s failed its latest check, %s.", c.name, c.on(last))
	case state.Gravity == history.Unsteady:
		troubled, of := c.Troubled()
		return fmt.Sprintf("unsteady: %d bad rounds in the latest %d", troubled, of),
			fmt.Sprintf("%s is unsteady: %d of its latest %d rounds had an incident.", c.name, troubled, of)
	case state.Incident != nil:
		return briefly(state.Departure()) + " in the " + latestRounds(state.Incident.Rounds), c.incidentSentence(*state.Incident)
	case state.Change != nil && state.Change.Standing:
		return briefly(state.Departure()) + " since " + c.shortDate(state.Change.At), c.changeSentence(*state.Change)
	case state.Change != nil:
		return "steady since " + c.shortDate(state.Change.At), ""
	case state.Gravity == history.Unknown:
		return "too few rounds", ""
	}
	return "steady", ""
}

// statusWithMetric also names the metric, where the status gives a figure of one.
func (c course) statusWithMetric() string {
	brief, _ := c.status()
	if d := c.state.Departure(); c.state.Gravity > history.OtherModel && d.Metric != history.Model && d.After > 0 {
		return strings.ToLower(metric.Of(c.watched()).Label) + " " + brief
	}
	return brief
}

// watched is the metric to look at.
func (c course) watched() metric.Key { return showsIn(cmp.Or(c.state.Departure().Metric, metric.TTFT)) }

// showsIn is the metric in whose picture a change shows.
func showsIn(key metric.Key) metric.Key {
	if key == history.Model || key == metric.NetTTFT {
		return metric.TTFT
	}
	return key
}

// usual is a metric's latest level, or NaN.
func (c course) usual(key metric.Key) float64 {
	if levels := c.Levels[key]; len(levels) > 0 {
		return levels[len(levels)-1].Value
	}
	return math.NaN()
}

// date names a round by its day, with the year and the time only where they are needed.
func (c course) date(at int) string { return c.dateAs(at, "2 January") }

func (c course) shortDate(at int) string { return c.dateAs(at, "2 Jan") }

func (c course) dateAs(at int, layout string) string {
	when := c.Rounds[at].Time
	if when.IsZero() {
		return "round " + safe.Code(c.Rounds[at].ID)
	}
	if when.Year() != c.Rounds[len(c.Rounds)-1].Time.Year() {
		layout += " 2006"
	}
	sameDay := func(other int) bool {
		return other >= 0 && other < len(c.Rounds) && c.Rounds[other].Time.Truncate(dayLength).Equal(when.Truncate(dayLength))
	}
	if sameDay(at-1) || sameDay(at+1) {
		layout += " at " + clockUTC
	}
	return when.UTC().Format(layout)
}

func (c course) on(at int) string {
	if c.Rounds[at].Time.IsZero() {
		return "in " + c.date(at)
	}
	return "on " + c.date(at)
}

// pauseBefore is the time without rounds before one, if that is far longer than usual and than a weekend, else 0.
func (c course) pauseBefore(at int) time.Duration {
	if at == 0 || !c.timed {
		return 0
	}
	usual := c.spacing
	if len(c.Rounds) <= stats.Lasting {
		usual = 0
	}
	if pause := c.Rounds[at].Time.Sub(c.Rounds[at-1].Time); pause > max(usual*7/2, 2*dayLength) {
		return pause
	}
	return 0
}

// subject opens a sentence about a metric of this probe.
func (c course) subject(key metric.Key) string {
	subject, aside := metric.Of(showsIn(key)).Subject+" of ", ""
	switch {
	case key == metric.NetTTFT:
		aside = ", with the network allowed for,"
	case metric.Of(key).IsShare:
		subject = metric.Of(key).Subject + " in "
	}
	return strings.ToUpper(subject[:1]) + subject[1:] + c.name + aside
}

func (c course) changeSentence(change history.Change) string {
	followed := slices.ContainsFunc(c.Changes, func(later history.Change) bool {
		return later.Metric == change.Metric && later.At > change.At
	})
	latest := !c.state.Ended && !followed
	if change.Metric == history.Model {
		if latest {
			return fmt.Sprintf("%s has been answered by %s since %s.", c.name, answerer(change.Departure), c.date(change.At))
		}
		return fmt.Sprintf("%s began to be answered by %s %s.", c.name, answerer(change.Departure), c.on(change.At))
	}
	m, rose := metric.Of(change.Metric), change.After > change.Before
	direction, verb := "lower", "fell"
	if rose {
		direction, verb = "higher", "rose"
	}
	switch {
	case m.IsShare && latest:
		return fmt.Sprintf("%s has been %s since %s.", c.subject(m.Key), m.Format(change.After), c.date(change.At))
	case m.IsShare:
		return fmt.Sprintf("%s %s to %s %s.", c.subject(m.Key), verb, m.Format(change.After), c.on(change.At))
	case latest:
		return fmt.Sprintf("%s has been %s %s since %s.", c.subject(m.Key), unsigned(change.Departure), direction, c.date(change.At))
	default:
		return fmt.Sprintf("%s %s by %s %s.", c.subject(m.Key), verb, unsigned(change.Departure), c.on(change.At))
	}
}

// answerer names the model of a departure.
func answerer(d history.Departure) string {
	if d.Swap != nil {
		return "another model under the ID " + safe.Code(d.Swap.Model)
	}
	return safe.CodeList(d.To)
}

// formerModel says what answered before a departure or, where the ID is the same, what shows the change.
func formerModel(d history.Departure) string {
	if d.Swap != nil {
		return "Its fingerprint changed: " + finding.Swap{Swap: *d.Swap, Reference: finding.EarlierRounds}.Evidence() + "."
	}
	return "Before, it was " + safe.CodeList(d.From) + "."
}

func unsigned(d history.Departure) string {
	return words.Count(int(math.Round(100*math.Abs(*d.Ratio-1)))) + "%"
}

// circumstances follow a change's sentence: its figures, its commit, and what came with it.
func (c course) circumstances(change history.Change) string {
	var said []string
	if change.Metric == history.Model {
		said = append(said, formerModel(change.Departure))
		if change.Ratio != nil && change.After > 0 {
			said = append(said, fmt.Sprintf("The first token took %s before and %s after.",
				words.Millis(change.Before), words.Millis(change.After)))
		}
	} else {
		m := metric.Of(change.Metric)
		said = append(said, fmt.Sprintf("It went from %s to %s.", m.Format(change.Before), m.Format(change.After)))
	}
	if change.Gradual {
		return " " + said[0] + " It came gradually, so no one round or commit began it."
	}
	if c.pauseBefore(change.At) > 0 {
		said = append(said, fmt.Sprintf("It may have begun sooner, as there is no round after %s until then.", c.date(change.At-1)))
	}
	previous := c.Rounds[change.At-1].Commit
	if change.Commit != "" {
		commit := shortCommit(change.Commit)
		switch previous {
		case "":
			said = append(said, "That round ran at commit "+commit+".")
		case change.Commit:
			said = append(said, "That round ran at commit "+commit+", like the one before it.")
		default:
			said = append(said, "That round ran at commit "+commit+", and the one before it at "+shortCommit(previous)+".")
		}
	}
	if change.Where != "" {
		said = append(said, sideSentence(change))
	}
	for _, with := range change.With {
		said = append(said, companionSentence(with))
	}
	if command := c.bisectCommand(change); command != "" {
		said = append(said, "With `[serve]` in the suite, "+safe.Code(command)+" finds the commit.")
	}
	return " " + strings.Join(said, " ")
}

func sideSentence(change history.Change) string {
	_, byServer := change.Evidence.(finding.ServerTimes)
	switch {
	case byServer && change.Where == gate.InServer:
		return "The server's own timings changed with it, so it lies in the server."
	case byServer:
		return "The server's own timings do not explain it, so it lies on the path, outside what the server times."
	case change.Where == gate.InServer:
		return "A request that reaches no model does not explain it, so it lies in the server."
	}
	return "A request that reaches no model changed with it, so it lies in the network or a gateway."
}

func companionSentence(with history.Companion) string {
	switch with.What {
	case history.WithVersion:
		return fmt.Sprintf("At the same time, %s went from %s to %s.", safe.Code(with.Name), safe.Code(with.Before), safe.Code(with.After))
	case history.WithLength:
		return fmt.Sprintf("The length of the answers changed by %s.", words.Change(with.Ratio))
	default:
		return fmt.Sprintf("The %s changed at the same time.", with.What)
	}
}

func shortCommit(commit string) string { return safe.Code(fmt.Sprintf("%.12s", commit)) }

func (c course) incidentSentence(incident history.Incident) string {
	incident.Ongoing = incident.Ongoing && !c.state.Ended
	when := c.on(incident.At)
	switch {
	case incident.Ongoing && incident.Rounds == 1:
		when = "in the latest round, " + when
	case incident.Ongoing:
		when = fmt.Sprintf("in the %s, from %s on", latestRounds(incident.Rounds), c.date(incident.At))
	case incident.Rounds > 1:
		when = fmt.Sprintf("for %d rounds from %s on", incident.Rounds, c.date(incident.At))
	}
	if incident.Swap != nil {
		return fmt.Sprintf("%s was answered by %s %s. %s", c.name, answerer(incident.Departure), when, formerModel(incident.Departure))
	}
	if incident.Metric == history.Model {
		return fmt.Sprintf("%s was answered by %s %s, where %s is usual.",
			c.name, safe.CodeList(incident.To), when, safe.CodeList(incident.From))
	}
	m := metric.Of(incident.Metric)
	return fmt.Sprintf("%s reached %s %s, where %s is usual.", c.subject(m.Key), m.Format(incident.After), when, m.Format(incident.Before))
}

func latestRounds(count int) string {
	if count == 1 {
		return "latest round"
	}
	return fmt.Sprintf("latest %d rounds", count)
}

// briefly is a departure in a few words.
func briefly(d history.Departure) string {
	if d.Metric == history.Model {
		return "another model"
	}
	return stepSize(d)
}

func stepSize(d history.Departure) string {
	if m := metric.Of(d.Metric); m.IsShare {
		return m.Format(d.After)
	}
	return words.Change(*d.Ratio)
}

// servedNames lists the models that answered in a round, each with the start of its digest.
func servedNames(round history.Round) []string {
	names := make([]string, len(round.Served))
	for i, served := range round.Served {
		names[i] = served.Model
		if served.Digest != "" {
			names[i] = identity.WithDigest(served.Model, served.Digest)
		}
	}
	slices.Sort(names)
	return names
}
