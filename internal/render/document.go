// Package render writes a Result in each of the formats. It knows no command.
package render

import "html/template"

// A Document is a result laid out for reading.
//
// Its strings are plain text, which each writer escapes for its format. The
// only markup is a pair of backticks around a name or a command.
type Document struct {
	Tone Tone
	// Headline is the result in one sentence.
	Headline string
	Blocks   []Block
	// Links gives names in backticks their addresses, in HTML only. Each must be one that tokenlag built.
	Links map[string]string
}

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// A Tone is the colour of a result.
type Tone int

// The tones.
const (
	Neutral Tone = iota
	Good
	Warning
	Bad
)

// A Block is one of the types below.
type Block interface{ block() }

// A Heading starts a section.
type Heading string

// A Paragraph is running text.
type Paragraph string

// A List is a bullet list.
type List []string

// Preformatted is text in a fixed-width font, such as a command to copy.
type Preformatted string

// A Link is a line that points to a page. Its URL must be one that tokenlag
// built, never text from a probed server.
type Link struct {
	Text string
	URL  string
}

// A Table has a header and rows of the same length. Columns of figures align right.
type Table struct {
	Header []string
	Rows   []Row
}

// A Row is one line of a Table.
type Row struct {
	Tone  Tone
	Cells []string
}

// AddRow appends a row without a tone.
func (t *Table) AddRow(cells ...string) { t.Rows = append(t.Rows, Row{Cells: cells}) }

// Details are blocks that stay folded away until the reader asks. They are the
// first to go when a size limit bites.
type Details struct {
	Summary string
	// InTerminal prints the blocks in plain text too, where a reader cannot unfold them with a click.
	InTerminal bool
	Blocks     []Block
}

// A Figure is a picture that only the HTML writer shows.
type Figure struct {
	Caption string
	// Note stands under the picture.
	Note string
	HTML template.HTML
}

func (Heading) block()      {}
func (Paragraph) block()    {}
func (List) block()         {}
func (Preformatted) block() {}
func (Link) block()         {}
func (Table) block()        {}
func (Details) block()      {}
func (Figure) block()       {}
