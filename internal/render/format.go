package render

import (
	"encoding/json"
	"io"
	"slices"
)

// A Result is what a command found. Its JSON is that of the value itself. Further
// methods give it further formats: see Tested, Tabulated and Measured.
type Result interface{ Document() Document }

// Illustrated is a Result that has a layout with pictures for HTML.
type Illustrated interface{ Page() Document }

// A Format is one way to write a Result.
type Format struct {
	// Name is the value of --format.
	Name string
	// File is its name among the Action's results, if it is kept there.
	File string
	// Terminal marks the format that a person reads as it is printed, beside the warnings and errors.
	Terminal bool
	// Pictures marks a format that shows an Illustrated result's page.
	Pictures bool
	// needs, unless nil, tells the results that have this format.
	needs func(Result) bool
	Write func(io.Writer, Output) error
}

// formats is the one table of them. The first is the default.
var formats = []Format{
	{Name: "text", Terminal: true, Write: func(w io.Writer, o Output) error {
		return WriteText(w, o.Document(), o.Style)
	}},
	{Name: "json", File: "report.json", Write: func(w io.Writer, o Output) error {
		return writeJSON(w, o.Result)
	}},
	{Name: "markdown", File: "report.md", Write: func(w io.Writer, o Output) error {
		_, err := io.WriteString(w, Markdown(o.Document(), 0))
		return err
	}},
	{Name: "html", File: "report.html", Pictures: true, Write: func(w io.Writer, o Output) error {
		return WriteHTML(w, o.page())
	}},
	{Name: "junit", File: "report.xml", needs: is[Tested], Write: writeJUnit},
	{Name: "csv", File: "report.csv", needs: is[Tabulated], Write: writeCSV},
	{Name: "prometheus", File: "report.prom", needs: is[Measured], Write: writePrometheus},
}

func is[T any](result Result) bool {
	_, ok := result.(T)
	return ok
}

// FormatsOf returns the formats that a result has, the default first. Only its type counts.
func FormatsOf(result Result) []Format {
	return slices.DeleteFunc(slices.Clone(formats), func(f Format) bool { return !f.Fits(result) })
}

// Fits reports whether the result can be written in this format.
func (f Format) Fits(result Result) bool { return f.needs == nil || f.needs(result) }

// An Output is a Result with what the place where it is shown adds to it.
type Output struct {
	Result Result
	// Before and After stand around the result's own blocks.
	Before, After []Block
	Style         TextStyle
}

// Document lays the output out without pictures.
func (o Output) Document() Document { return o.around(o.Result.Document()) }

func (o Output) page() Document {
	if illustrated, ok := o.Result.(Illustrated); ok {
		return o.around(illustrated.Page())
	}
	return o.Document()
}

func (o Output) around(document Document) Document {
	document.Blocks = slices.Concat(o.Before, document.Blocks, o.After)
	return document
}

// Plain makes a Result of the data for programs and a document that is laid out already.
func Plain(data any, document Document) Result { return plain{data, document} }

type plain struct {
	data     any
	document Document
}

func (p plain) Document() Document           { return p.document }
func (p plain) MarshalJSON() ([]byte, error) { return json.Marshal(p.data) }
