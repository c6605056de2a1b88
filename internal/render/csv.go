package render

import (
	"encoding/csv"
	"io"
	"math"
	"regexp"
	"strconv"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Tabulated is a Result that can be written for a spreadsheet. The first line names the columns.
type Tabulated interface{ Sheet() [][]Cell }

// A Cell is made by Texts or Numbers.
type Cell struct{ written string }

// formulaStart matches where a spreadsheet would begin a formula: at the start
// of a cell, or after a semicolon, at which some locales split a line.
var formulaStart = regexp.MustCompile(`(^|;)([ "]*[-=+@＝＋－＠])`)

// Texts keeps each text from running as a formula, with an apostrophe before it.
func Texts(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].written = formulaStart.ReplaceAllString(safe.Line(text), "$1'$2")
	}
	return cells
}

// Numbers keeps every digit. NaN, which stands for what was not measured, is an empty cell.
func Numbers(numbers ...float64) []Cell {
	cells := make([]Cell, len(numbers))
	for i, number := range numbers {
		if !math.IsNaN(number) {
			cells[i].written = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return cells
}

func writeCSV(w io.Writer, o Output) error {
	var lines [][]string
	for _, cells := range o.Result.(Tabulated).Sheet() {
		line := make([]string, len(cells))
		for i, cell := range cells {
			line[i] = cell.written
		}
		lines = append(lines, line)
	}
	return csv.NewWriter(w).WriteAll(lines)
}
