package view

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// WriteSummaryCSV writes a line for each group's warm runs and one for its cold
// runs. A figure that was not measured is an empty cell.
func WriteSummaryCSV(w io.Writer, s summary.Summary) error {
	header := slices.Concat([]string{"tag", "probe", "arm"}, csvTexts(s.By...), []string{"runs", "models", "n", "failed", "failures", "supported_up_to"})
	for _, figure := range (summary.Runs{}).Figures() {
		for _, percentile := range summary.Percentiles {
			header = append(header, fmt.Sprintf("%s_p%d", figure.Key, percentile))
		}
	}
	lines := [][]string{header}
	for _, group := range s.Groups {
		condition := csvTexts(group.Tag, group.Probe, string(group.Arm))
		for _, name := range s.By {
			condition = append(condition, csvTexts(group.By[name])...)
		}
		if group.N+group.Failed > 0 {
			lines = append(lines, slices.Concat(condition, csvTexts("warm", strings.Join(group.Models, ", ")), csvFigures(group.Runs)))
		}
		if group.Cold != nil {
			lines = append(lines, slices.Concat(condition, csvTexts("cold", ""), csvFigures(group.Cold.Runs)))
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func csvFigures(runs summary.Runs) []string {
	supported := 0
	if runs.TTFT != nil {
		supported = runs.TTFT.SupportedUpTo
	}
	cells := []string{strconv.Itoa(runs.N), strconv.Itoa(runs.Failed), failureKinds(runs.Failures, safe.Line), strconv.Itoa(supported)}
	for _, figure := range runs.Figures() {
		for _, percentile := range summary.Percentiles {
			cell := ""
			if value := figure.Percentile(percentile); !math.IsNaN(value) {
				cell = strconv.FormatFloat(value, 'f', -1, 64)
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

// formulaStart matches where a spreadsheet would begin a formula: at the start
// of a cell, or after a semicolon, at which some locales split a line.
var formulaStart = regexp.MustCompile(`(^|;)([ "]*[-=+@＝＋－＠])`)

// csvTexts keeps each text from running as a formula, with an apostrophe before it.
func csvTexts(texts ...string) []string {
	cells := make([]string, len(texts))
	for i, text := range texts {
		cells[i] = formulaStart.ReplaceAllString(safe.Line(text), "$1'$2")
	}
	return cells
}
