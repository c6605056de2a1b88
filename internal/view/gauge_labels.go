package view

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// commitLabel is left out of the gauges. It would start new series at every check, and the old ones would keep an alert firing.
const commitLabel = "commit"

// A labelScope is the rows at a tag, or those of one probe there.
type labelScope struct{ tag, probe string }

// noteLabels keeps of each scope's labels those that the group has too.
func (g *gauges) noteLabels(group summary.Group) {
	if g.shared == nil {
		g.shared = map[labelScope]map[string]string{}
	}
	for _, scope := range []labelScope{{tag: safe.Line(group.Tag)}, {safe.Line(group.Tag), safe.Line(group.Probe)}} {
		if _, known := g.shared[scope]; !known {
			g.shared[scope] = maps.Clone(group.Labels)
		}
		maps.DeleteFunc(g.shared[scope], func(name, value string) bool { return name == commitLabel || group.Labels[name] != value })
	}
}

// labelled returns the gauges, each point with the labels that all its rows share.
func (g *gauges) labelled() []render.Gauge {
	for _, gauge := range g.All {
		for i, point := range gauge.Points {
			shared := g.shared[labelScope{point.Label("tag"), point.Label("probe")}]
			own := slices.Sorted(maps.Keys(shared))
			for at, name := range labelNames("label_", own) {
				gauge.Points[i].AddLabel(name, shared[own[at]])
			}
		}
	}
	return g.All
}
