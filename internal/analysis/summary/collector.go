package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Options say how rows are grouped. The zero value groups by tag and probe.
type Options struct {
	// Tag and Probes, when set, choose the rows that count.
	Tag    string
	Probes []string
	// By names further things to slice by: model, round, cache, band, request, or a label.
	By []string
	// Bands apply to "band". Nil is DefaultBands.
	Bands Bands
	// MedianCalls is how many groups, the first to appear, get a MedianCall. The
	// steps of a sweep get none.
	MedianCalls int
}

// A Collector sorts rows into groups.
type Collector struct {
	choice     choice
	dimensions []dimension
	// medianCalls is how many more groups get a MedianCall.
	medianCalls int

	groups map[groupKey]*group
	order  []*group
	// ranks keep the slices of a probe together, in the order in which the probes appeared.
	ranks map[condition]int
	// labels are the names that the rows offer, while one that was asked for is missing.
	labels map[string]bool
}

// A condition is what is never pooled.
type condition struct {
	tag, probe string
	arm        ledger.Arm
}

type groupKey struct {
	condition
	values string
}

type group struct {
	condition
	values     []string
	warm, cold *tally
	models     map[string]bool
	requests   map[gate.Request]bool
	calls      *candidates
	sweep      bool
	// labels are those that all its rows have.
	labels map[string]string
}

// NewCollector returns a Collector without rows.
func NewCollector(options Options) (*Collector, error) {
	if options.Bands == nil {
		options.Bands = DefaultBands()
	}
	if err := options.Bands.validate(); err != nil {
		return nil, err
	}
	c := &Collector{
		choice: choice{tag: options.Tag, probes: options.Probes, passedOver: map[condition]bool{}}, medianCalls: options.MedianCalls,
		groups: map[groupKey]*group{}, ranks: map[condition]int{}, labels: map[string]bool{},
	}
	taken := map[string]bool{"": true, "tag": true, "probe": true, "arm": true}
	for _, name := range options.By {
		if name = strings.TrimSpace(name); !taken[name] {
			taken[name] = true
			c.dimensions = append(c.dimensions, newDimension(name, options.Bands))
		}
	}
	return c, nil
}

// Add counts a row, and reports whether it was one of those chosen.
func (c *Collector) Add(row *ledger.Row) bool {
	chosen := c.choice.takes(row)
	if chosen && row.TakenUp() {
		c.groupOf(row).add(row)
	}
	return chosen
}

func (g *group) add(row *ledger.Row) {
	maps.DeleteFunc(g.labels, func(name, value string) bool { return row.Labels[name] != value })
	if row.Cold {
		if g.cold == nil {
			g.cold = newTally()
		}
		g.cold.add(row)
		return
	}
	g.warm.add(row)
	if !row.OK {
		return
	}
	g.models[servedModel(row)] = true
	g.requests[gate.Request{PromptSHA: row.PromptSHA, RequestSHA: row.RequestSHA, MaxTokens: row.MaxTokens}] = true
	if g.calls != nil {
		g.calls.add(row)
	}
}

func (c *Collector) groupOf(row *ledger.Row) *group {
	key := groupKey{condition: condition{row.Tag, row.ProbeKey(), row.Arm}}
	values := make([]string, len(c.dimensions))
	for i := range c.dimensions {
		values[i] = c.valueOf(&c.dimensions[i], row)
		key.values += strconv.Itoa(len(values[i])) + ":" + values[i]
	}
	if g := c.groups[key]; g != nil {
		return g
	}
	g := &group{condition: key.condition, values: values, warm: newTally(), models: map[string]bool{}, requests: map[gate.Request]bool{}}
	g.labels = maps.Clone(row.Labels)
	g.sweep = row.Load != nil && row.Load.Sweep != ""
	if c.medianCalls > 0 && !g.sweep {
		c.medianCalls--
		g.calls = &candidates{taken: map[int]bool{}}
	}
	if _, ranked := c.ranks[key.condition]; !ranked {
		c.ranks[key.condition] = len(c.ranks)
	}
	c.groups[key], c.order = g, append(c.order, g)
	return g
}

func (c *Collector) valueOf(d *dimension, row *ledger.Row) string {
	value := d.value(row)
	d.seen = d.seen || value != ""
	if d.isLabel && !d.seen {
		for name := range row.Labels {
			c.labels[safe.Code(name)] = true
		}
	}
	return cmp.Or(value, unknown)
}

// Summary works out the figures. It fails when there were no rows, or when no
// row had a label to slice by.
func (c *Collector) Summary() (Summary, error) {
	if len(c.order) == 0 {
		return Summary{}, c.choice.whyNone()
	}
	summary := Summary{V: 1}
	for _, d := range c.dimensions {
		if d.isLabel && !d.seen {
			return Summary{}, c.noSuchLabel(d.name)
		}
		summary.By = append(summary.By, d.name)
	}
	slices.SortFunc(c.order, func(a, b *group) int {
		return cmp.Or(cmp.Compare(c.ranks[a.condition], c.ranks[b.condition]), slices.CompareFunc(a.values, b.values, compareValues))
	})
	for _, g := range c.order {
		summary.Groups = append(summary.Groups, g.result(summary.By))
	}
	return summary, nil
}

func (c *Collector) noSuchLabel(name string) error {
	offered := "a label, of which these rows have none"
	if len(c.labels) > 0 {
		offered = "one of their labels: " + strings.Join(slices.Sorted(maps.Keys(c.labels)), ", ")
	}
	return fmt.Errorf("no row has a label %s: slice by %s, or %s", safe.Code(name), builtInDimensions, offered)
}

func (g *group) result(by []string) Group {
	delete(g.models, "")
	delete(g.requests, gate.Request{})
	result := Group{
		Tag: g.tag, Probe: g.probe, Arm: g.arm, By: map[string]string{}, Runs: g.warm.runs(),
		Models: slices.Sorted(maps.Keys(g.models)), Requests: len(g.requests), Sweep: g.sweep, Labels: g.labels,
	}
	for i, name := range by {
		result.By[name] = g.values[i]
	}
	result.HighPathTax = result.PathTax.Median() >= highPathTax
	if g.cold != nil {
		result.Cold = &Cold{g.cold.runs()}
	}
	if g.calls != nil && result.N > 0 {
		result.MedianCall = g.calls.nearest(result.TTFT.P50)
	}
	return result
}

// Collect summarises rows that are in memory.
func Collect(rows []ledger.Row, options Options) (Summary, error) {
	collector, err := NewCollector(options)
	if err != nil {
		return Summary{}, err
	}
	for i := range rows {
		collector.Add(&rows[i])
	}
	return collector.Summary()
}

// Of is Collect by tag and probe, with every median call.
func Of(rows []ledger.Row) []Group {
	// Without anything to slice by, the only error is that of no rows, and so no groups.
	summary, _ := Collect(rows, Options{MedianCalls: len(rows)})
	return summary.Groups
}
