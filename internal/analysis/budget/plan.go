package budget

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A plan is a suite's budget, made ready for matching names against.
type plan struct {
	suite.Budget
	// parts holds the stages, at the same places as in Stages, and then every sub-stage.
	parts []part

	requestSpan, ttftSpan, firstToken pattern
	labelSources                      map[string][]string
	// unclaimed counts the spans and reported durations that belong to no part, by name.
	unclaimed map[string]int
	folded    map[string]string
}

// A part is a stage or a sub-stage.
type part struct {
	name, foldedName, kind string
	spans, from, to        pattern
	// substages are places in plan.parts.
	substages []int
	// lane is shared by stages that run at the same time.
	lane int
}

func newPlan(budget suite.Budget) *plan {
	p := &plan{
		Budget:       budget,
		requestSpan:  newPattern(budget.RequestSpan),
		ttftSpan:     newPattern(budget.TTFTSpan),
		firstToken:   newPattern(budget.FirstTokenEvents...),
		labelSources: labelSources(budget),
		unclaimed:    map[string]int{},
		folded:       map[string]string{},
	}
	for i, stage := range budget.Stages {
		next := newPart(stage.Name, stage.SpanNames(), stage.FromEvent, stage.ToEvent)
		next.kind, next.lane = stage.ResolvedKind(), i
		other := slices.IndexFunc(p.parts, func(other part) bool { return other.foldedName == metric.FoldStage(stage.ParallelWith) })
		if other >= 0 {
			next.lane = p.parts[other].lane
		}
		p.parts = append(p.parts, next)
	}
	for i, stage := range budget.Stages {
		for _, sub := range stage.Substages {
			p.parts[i].substages = append(p.parts[i].substages, len(p.parts))
			p.parts = append(p.parts, newPart(sub.Name, sub.SpanNames(), sub.FromEvent, sub.ToEvent))
		}
	}
	return p
}

func newPart(name string, spans []string, from, to string) part {
	return part{name: name, foldedName: metric.FoldStage(name), spans: newPattern(spans...), from: newPattern(from), to: newPattern(to)}
}

func (p *plan) stages() []part { return p.parts[:len(p.Stages)] }

// stageOf returns the first stage that counts a folded name, or -1.
func (p *plan) stageOf(name string) int {
	return slices.IndexFunc(p.stages(), func(stage part) bool { return stage.spans.matches(name) })
}

// maxNames bounds what is remembered by name, since some spans have an ID in theirs.
const maxNames = 10_000

// fold is metric.FoldStage, remembered: a million rows repeat a few names.
func (p *plan) fold(name string) string {
	folded, ok := p.folded[name]
	if !ok {
		folded = metric.FoldStage(name)
		if len(p.folded) < maxNames {
			p.folded[name] = folded
		}
	}
	return folded
}

func (p *plan) noteIfUnclaimed(name string) {
	folded := p.fold(name)
	claimed := slices.ContainsFunc(p.parts, func(part part) bool { return part.foldedName == folded || part.spans.matches(folded) })
	if !claimed && (len(p.unclaimed) < maxNames || p.unclaimed[name] > 0) {
		p.unclaimed[name]++
	}
}

// commonUnclaimed returns the names that a user most likely wants to add to a stage.
func (p *plan) commonUnclaimed() []string {
	const most = 8
	names := slices.SortedFunc(maps.Keys(p.unclaimed), func(a, b string) int {
		return cmp.Or(cmp.Compare(p.unclaimed[b], p.unclaimed[a]), cmp.Compare(a, b))
	})
	return names[:min(len(names), most)]
}

// A pattern matches folded names. In it, * stands for any text.
type pattern struct {
	exact []string
	globs []*regexp.Regexp
}

func newPattern(names ...string) pattern {
	var p pattern
	for _, name := range names {
		switch name = metric.FoldStage(name); {
		case strings.Contains(name, "*"):
			p.globs = append(p.globs, regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, ".*")+"$"))
		case name != "":
			p.exact = append(p.exact, name)
		}
	}
	return p
}

func (p pattern) matches(name string) bool {
	return slices.Contains(p.exact, name) || slices.ContainsFunc(p.globs, func(glob *regexp.Regexp) bool { return glob.MatchString(name) })
}
