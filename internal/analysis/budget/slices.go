package budget

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Slice is the requests that share one value of a label.
type Slice struct {
	Label      string `json:"label"`
	Value      string `json:"value"`
	OverTarget int    `json:"over_target"`
	TTFT       Spread `json:"ttft_ms"`
}

// A Band is the requests with a prompt of about one size.
type Band struct {
	Slice
	Prefill       Spread `json:"prefill_ms"`
	PrefillStatus Status `json:"prefill_status"`
}

// maxSliceValues passes over a label, such as a user ID, that splits the traffic too finely to read.
const maxSliceValues = 200

// sliceOrder puts first the labels that best explain a slice which several describe alike.
var sliceOrder = []string{"region", labelPromptTokens, "retrieval_mode", "cache", "deployment", "worker"}

func (p *plan) slice(label, value string, requests []*request) Slice {
	return Slice{Label: label, Value: value, OverTarget: p.overTarget(requests), TTFT: p.spread(requests, ttftOf)}
}

// bands returns the prompt-token bands that have requests, the shortest first.
func (p *plan) bands(requests []*request) []Band {
	edges := summary.Bands(p.PromptBands)
	groups := make([][]*request, len(edges)+1)
	for _, q := range requests {
		if tokens := q.count(labelPromptTokens); known(tokens) {
			at := edges.Index(int(tokens))
			groups[at] = append(groups[at], q)
		}
	}
	prefill := slices.IndexFunc(p.stages(), func(stage part) bool { return stage.kind == suite.KindPrefill })
	var bands []Band
	for at, group := range groups {
		if len(group) == 0 {
			continue
		}
		band := Band{Slice: p.slice(labelPromptTokens, edges.Label(at), group), PrefillStatus: Unmeasured}
		if prefill >= 0 {
			band.Prefill = p.spread(group, spentOn(prefill))
			band.PrefillStatus = band.Prefill.against(millis(p.Stages[prefill].Allowance))
		}
		bands = append(bands, band)
	}
	return bands
}

// slices splits the requests by each label that has more than one value.
func (p *plan) slices(requests []*request, bands []Band) []Slice {
	var all []Slice
	if len(bands) > 1 {
		for _, band := range bands {
			all = append(all, band.Slice)
		}
	}
	for label, groups := range groupByLabel(requests) {
		if len(groups) < 2 || len(groups) > maxSliceValues {
			continue
		}
		for _, value := range slices.Sorted(maps.Keys(groups)) {
			all = append(all, p.slice(label, value, groups[value]))
		}
	}
	rank := func(label string) int {
		if at := slices.Index(sliceOrder, label); at >= 0 {
			return at
		}
		return len(sliceOrder)
	}
	slices.SortStableFunc(all, func(a, b Slice) int {
		return cmp.Or(cmp.Compare(rank(a.Label), rank(b.Label)), cmp.Compare(a.Label, b.Label))
	})
	return all
}

func groupByLabel(requests []*request) map[string]map[string][]*request {
	groups := map[string]map[string][]*request{}
	add := func(label, value string, q *request) {
		if value == "" || isCount(label) || len(groups[label]) > maxSliceValues {
			return
		}
		if groups[label] == nil {
			groups[label] = map[string][]*request{}
		}
		groups[label][value] = append(groups[label][value], q)
	}
	for _, q := range requests {
		for label, value := range q.labels {
			add(label, value, q)
		}
		if q.labels["tag"] == "" {
			add("tag", q.tag, q)
		}
		if q.labels["probe"] == "" {
			add("probe", q.probe, q)
		}
	}
	return groups
}

// slowSlice returns the slice whose share of misses stands out most from the
// rest of its label, or nil when none does by more than chance among so many.
func slowSlice(all []Slice) *Slice {
	const minMisses, falseLeadRate = 3, 0.01
	requests, misses := map[string]int{}, map[string]int{}
	for _, slice := range all {
		requests[slice.Label] += slice.TTFT.N
		misses[slice.Label] += slice.OverTarget
	}
	var slowest *Slice
	best := stats.Deviations(falseLeadRate/float64(len(all)+1), stats.Assured)
	for i, slice := range all {
		n, total := float64(slice.TTFT.N), float64(requests[slice.Label])
		share := float64(misses[slice.Label]) / total
		deviations := (float64(slice.OverTarget) - n*share) / math.Sqrt(n*share*(1-share)*(1-n/total))
		if slice.OverTarget >= minMisses && deviations > best {
			slowest, best = &all[i], deviations
		}
	}
	return slowest
}
