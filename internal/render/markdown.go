package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const droppedNotice = "_Some detail was left out to fit the size limit. The JSON and HTML reports have all of it._"

var markOfTone = map[Tone]string{Good: "✅ ", Warning: "⚠️ ", Bad: "❌ "}

// Markdown renders the document as GitHub Markdown of at most maxBytes, or of
// any length when maxBytes is 0. To fit, it drops Details and then the longest
// other blocks, never the headline.
func Markdown(document Document, maxBytes int) string {
	headline := "### " + markOfTone[document.Tone] + markdownInline(document.Headline)
	parts := markdownBlocks(document.Blocks)
	whole := joinParts(headline, parts)
	if maxBytes == 0 || len(whole) <= maxBytes {
		return whole
	}
	excess := len(whole) + len(droppedNotice) + len("\n\n") - maxBytes
	for _, i := range dropOrder(document.Blocks, parts) {
		if excess <= 0 {
			break
		}
		excess -= len(parts[i])
		parts[i] = ""
	}
	return joinParts(headline, append(parts, droppedNotice))
}

func dropOrder(blocks []Block, parts []string) []int {
	worth := func(i int) int {
		if _, isDetail := blocks[i].(Details); isDetail {
			return 0
		}
		return 1
	}
	order := make([]int, len(blocks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(worth(a), worth(b)), cmp.Compare(len(parts[b]), len(parts[a])))
	})
	return order
}

func joinParts(first string, parts []string) string {
	present := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(append([]string{first}, present...), "\n\n") + "\n"
}

func markdownBlocks(blocks []Block) []string {
	parts := make([]string, len(blocks))
	for i, block := range blocks {
		parts[i] = markdownBlock(block)
	}
	return parts
}

func markdownBlock(block Block) string {
	switch block := block.(type) {
	case Heading:
		return "#### " + markdownInline(string(block))
	case Paragraph:
		return markdownLine(string(block))
	case List:
		return bullets(block, markdownLine)
	case Preformatted:
		return fenced(safe.Lines(string(block)))
	case Link:
		return "[" + markdownInline(block.Text) + "](" + linkEscaper.Replace(safe.Line(block.URL)) + ")"
	case Table:
		return joinMarkdownCells(markdownCells(block))
	case Details:
		opening := "<details><summary>" + summaryInline(block.Summary) + "</summary>"
		return joinParts(opening, markdownBlocks(block.Blocks)) + "\n</details>"
	default:
		return ""
	}
}

func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + text + "\n" + fence
}

// markdownCells returns the header, the rule under it and the rows.
func markdownCells(table Table) [][]string {
	rules := make([]string, len(table.Header))
	for column := range rules {
		rules[column] = "---"
		if table.holdsFigures(column) {
			rules[column] = "--:"
		}
	}
	rows := [][]string{markdownRow(Row{Cells: table.Header}), rules}
	for _, row := range table.Rows {
		rows = append(rows, markdownRow(row))
	}
	return rows
}

func joinMarkdownCells(rows [][]string) string {
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = "| " + strings.Join(cells, " | ") + " |"
	}
	return strings.Join(lines, "\n")
}

func markdownRow(row Row) []string {
	cells := make([]string, len(row.Cells))
	for i, cell := range row.Cells {
		cells[i] = cellEscaper.Replace(markdownInline(cell))
		if row.Tone == Bad && cells[i] != "" {
			cells[i] = "**" + cells[i] + "**"
		}
	}
	return cells
}
