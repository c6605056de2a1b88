package render

import "strings"

// Preview shows a document's Markdown in a terminal: without its folded
// details, and with the columns of its tables lined up.
func Preview(document Document) Preformatted {
	parts := []string{strings.TrimSpace(Markdown(Document{Tone: document.Tone, Headline: document.Headline}, 0))}
	for _, block := range document.Blocks {
		switch block := block.(type) {
		case Details, Figure:
		case Table:
			parts = append(parts, alignedMarkdownTable(block))
		default:
			parts = append(parts, markdownBlock(block))
		}
	}
	return Preformatted(strings.Join(parts, "\n\n"))
}

func alignedMarkdownTable(table Table) string {
	rows := markdownCells(table)
	for column := range table.Header {
		cells := make([]string, len(rows))
		for i, row := range rows {
			cells[i] = row[column]
		}
		for i, cell := range padded(cells, table.holdsFigures(column)) {
			rows[i][column] = cell
		}
		rows[1][column] = strings.ReplaceAll(rows[1][column], " ", "-")
	}
	return joinMarkdownCells(rows)
}
