package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Report is the Summary of ledgers, which a spreadsheet can take too.
type Report struct{ Summary }

// Sheet has a line for each group's warm runs and one for its cold runs.
func (r Report) Sheet() [][]render.Cell {
	header := slices.Concat([]string{"tag", "probe", "arm"}, r.By, []string{"runs", "models", "n", "failed", "failures", "supported_up_to"})
	for _, figure := range (summary.Runs{}).Figures() {
		for _, percentile := range summary.Percentiles {
			header = append(header, fmt.Sprintf("%s_p%d", figure.Key, percentile))
		}
	}
	lines := [][]render.Cell{render.Texts(header...)}
	for _, group := range r.Groups {
		condition := render.Texts(group.Tag, group.Probe, string(group.Arm))
		for _, name := range r.By {
			condition = append(condition, render.Texts(group.By[name])...)
		}
		if group.N+group.Failed > 0 {
			lines = append(lines, slices.Concat(condition, render.Texts("warm", strings.Join(group.Models, ", ")), runsCells(group.Runs)))
		}
		if group.Cold != nil {
			lines = append(lines, slices.Concat(condition, render.Texts("cold", ""), runsCells(group.Cold.Runs)))
		}
	}
	return lines
}

func runsCells(runs summary.Runs) []render.Cell {
	figures := []float64{0}
	if runs.TTFT != nil {
		figures[0] = float64(runs.TTFT.SupportedUpTo)
	}
	for _, figure := range runs.Figures() {
		for _, percentile := range summary.Percentiles {
			figures = append(figures, figure.Percentile(percentile))
		}
	}
	counts := render.Numbers(float64(runs.N), float64(runs.Failed))
	return slices.Concat(counts, render.Texts(failureKinds(runs.Failures, safe.Line)), render.Numbers(figures...))
}
