package view

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// gauges names a result's figures for a monitoring system. The names are a public contract.
type gauges struct {
	render.Gauges
	// shared holds the labels that all the rows of a scope have.
	shared map[labelScope]map[string]string
}

func (g *gauges) add(name string, unit render.Unit, help string, value float64, labels ...render.Label) {
	if unit == render.Seconds {
		value = stats.Round(value/1000, 9) // every duration comes in milliseconds
	}
	g.Add(render.Gauge{Name: "tokenlag." + name, Unit: unit, Help: help}, value, labels...)
}

// with adds a label to a copy of the others.
func with(labels []render.Label, name, value string) []render.Label {
	return append(slices.Clip(labels), render.Label{Name: name, Value: value})
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// Gauges has the percentiles of each group, and the rates of the latest test at each load.
func (r Report) Gauges() []render.Gauge {
	var g gauges
	g.addGroups(r.Summary.Summary)
	g.addLoads(r.Loads)
	return g.labelled()
}

func (g *gauges) addGroups(figures summary.Summary) {
	names := labelNames("by_", figures.By)
	for _, group := range figures.Groups {
		g.noteLabels(group)
		labels := []render.Label{{Name: "tag", Value: group.Tag}, {Name: "probe", Value: group.Probe}, {Name: "arm", Value: string(group.Arm)}}
		for i, by := range figures.By {
			labels = with(labels, names[i], group.By[by])
		}
		if group.N+group.Failed > 0 {
			g.addRuns(group.Runs, with(labels, "runs", "warm"))
		}
		if group.Cold != nil {
			g.addRuns(group.Cold.Runs, with(labels, "runs", "cold"))
		}
		for _, model := range group.Models {
			g.add("model.info", "", "A model that answered.", 1, with(labels, "model", model)...)
		}
	}
}

var unfitInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// labelNames gives each of the user's own names a valid one that is none of ours, and no other's.
func labelNames(prefix string, by []string) []string {
	names := make([]string, len(by))
	for i, name := range by {
		names[i] = prefix + strings.Trim(unfitInLabel.ReplaceAllString(strings.ToLower(name), "_"), "_")
		for slices.Contains(names[:i], names[i]) {
			names[i] += "_" + strconv.Itoa(i+1)
		}
	}
	return names
}

func (g *gauges) addRuns(runs summary.Runs, labels []render.Label) {
	g.add("requests.good", "", "The requests that were answered.", float64(runs.N), labels...)
	g.add("requests.failed", "", "The requests that failed, other than those that the client canceled.",
		float64(runs.Failed-runs.Failures[string(ledger.ErrorCanceled)]), labels...)
	for _, figure := range runs.Figures() {
		name, isDuration := strings.CutSuffix(figure.Key, "_ms")
		unit := render.Unit("")
		if isDuration {
			unit = render.Seconds
		} else if name == "path_tax" {
			unit = render.Ratio
		}
		for _, percentile := range summary.Percentiles {
			g.add("request."+name, unit, "A percentile of "+name+" over the good requests.",
				figure.Percentile(percentile), with(labels, "percentile", strconv.Itoa(percentile))...)
		}
	}
}

// addLoads takes tests that are oldest first.
func (g *gauges) addLoads(tests []loadtest.Result) {
	for _, test := range slices.Backward(tests) {
		tag := []render.Label{{Name: "tag", Value: test.Tag}}
		if test.Capacity != nil {
			g.add("load.capacity", "", "The most requests a second at which a sweep met its target.", *test.Capacity, tag...)
		}
		for _, step := range test.Steps {
			labels := with(tag, "rate", strconv.FormatFloat(step.Rate, 'f', -1, 64))
			if step.Concurrency > 0 {
				labels = with(tag, "concurrency", strconv.Itoa(step.Concurrency))
			}
			if step.Sweep == "" {
				g.add("load.achieved_rate", "", "The requests a second that were sent.", step.AchievedRate, labels...)
				g.add("load.goodput", "", "The requests a second that were answered within the targets.", step.Goodput, labels...)
				g.add("load.output_tokens_per_second", "", "The output tokens a second of all the answers.", step.OutputRate, labels...)
			}
		}
	}
}
