package render

import (
	"io"
	"regexp"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// TextStyle says how a Document looks in a terminal or a log.
type TextStyle struct {
	Color bool
	// Unfold prints Details; otherwise a last line names them.
	Unfold bool
}

const (
	ansiReset = "\x1b[0m"
	ansiBold  = "\x1b[1m"
	ansiFaint = "\x1b[2m"
)

var ansiOfTone = map[Tone]string{Good: "\x1b[32m", Warning: "\x1b[33m", Bad: "\x1b[31m"}

var lineStart = regexp.MustCompile(`(?m)^.`)

// WriteText writes the document as plain text.
func WriteText(w io.Writer, document Document, style TextStyle) error {
	page := textPage{style: style}
	page.add(style.paint(ansiBold+ansiOfTone[document.Tone], safe.Line(document.Headline)))
	page.addBlocks(document.Blocks)
	if len(page.folded) > 0 {
		page.add(style.paint(ansiFaint, "Add --details for: "+strings.Join(page.folded, "; ")))
	}
	_, err := io.WriteString(w, strings.Join(page.parts, "\n\n")+"\n")
	return err
}

type textPage struct {
	style  TextStyle
	parts  []string
	folded []string
}

func (p *textPage) add(part string) {
	if part != "" {
		p.parts = append(p.parts, part)
	}
}

func (p *textPage) addBlocks(blocks []Block) {
	for _, block := range blocks {
		switch block := block.(type) {
		case Heading:
			p.add(p.style.paint(ansiBold, safe.Line(string(block))))
		case Paragraph:
			p.add(safe.Line(string(block)))
		case List:
			p.add(bullets(block, safe.Line))
		case Preformatted:
			p.add(lineStart.ReplaceAllString(safe.Lines(string(block)), "    $0"))
		case Link:
			p.add(safe.Line(block.Text + ": " + block.URL))
		case Table:
			p.add(p.style.table(block))
		case Details:
			switch {
			case block.InTerminal:
				p.addBlocks(block.Blocks)
			case p.style.Unfold:
				p.addBlocks(append([]Block{Heading(block.Summary)}, block.Blocks...))
			default:
				p.folded = append(p.folded, safe.Line(block.Summary))
			}
		}
	}
}

func bullets(items List, escape func(string) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + escape(item)
	}
	return strings.Join(lines, "\n")
}

func (s TextStyle) paint(ansi, text string) string {
	if !s.Color || ansi == "" || text == "" {
		return text
	}
	return ansi + text + ansiReset
}

func (s TextStyle) table(table Table) string {
	rows := append([]Row{{Cells: table.Header}}, table.Rows...)
	lines := make([]string, len(rows))
	for column := range table.Header {
		cells := make([]string, len(rows))
		for i, row := range rows {
			cells[i] = safe.Line(strings.ReplaceAll(row.Cells[column], "`", ""))
		}
		for i, cell := range padded(cells, table.holdsFigures(column)) {
			lines[i] += cell + "  "
		}
	}
	for i, row := range rows {
		lines[i] = s.paint(ansiOfTone[row.Tone], strings.TrimRight(lines[i], " "))
	}
	lines[0] = s.paint(ansiFaint, lines[0])
	return strings.Join(lines, "\n")
}

// padded brings the cells of a column to one width on the screen.
func padded(cells []string, alignRight bool) []string {
	width := 0
	for _, cell := range cells {
		width = max(width, uniseg.StringWidth(cell))
	}
	aligned := make([]string, len(cells))
	for i, cell := range cells {
		padding := strings.Repeat(" ", width-uniseg.StringWidth(cell))
		if alignRight {
			aligned[i] = padding + cell
		} else {
			aligned[i] = cell + padding
		}
	}
	return aligned
}
