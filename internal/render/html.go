package render

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

var (
	//go:embed page/*.html
	pageFiles embed.FS
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"kind":     htmlKind,
		"sentence": Document{}.htmlSentence,
		"lines":    func(text Preformatted) string { return safe.Lines(string(text)) },
		"tone":     Tone.Class,
		"columns":  htmlColumns,
		"isWide":   htmlIsWide,
	}).ParseFS(pageFiles, "page/*.html"))
})

// WriteHTML writes the document as one page that needs no network. Its policy
// lets only the page's own style and script run.
func WriteHTML(w io.Writer, document Document) error {
	css, js := asBrowsersRead(pageCSS+chart.CSS), asBrowsersRead(pageJS)
	page, err := pageTemplates().Clone()
	if err != nil {
		return err
	}
	return page.Funcs(template.FuncMap{"sentence": document.htmlSentence}).ExecuteTemplate(w, "page", map[string]any{
		"Document": document,
		"Title":    strings.ReplaceAll(safe.Line(document.Headline), "`", ""),
		"Policy": fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s",
			policyHash(css), policyHash(js)),
		"CSS": template.CSS(css),
		"JS":  template.JS(js),
	})
}

// asBrowsersRead drops the carriage returns of a checkout on Windows, which a
// browser would drop before it compares the policy's hash.
func asBrowsersRead(source string) string { return strings.ReplaceAll(source, "\r", "") }

func policyHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// htmlKind names a block's type for the template.
func htmlKind(block Block) string {
	return strings.TrimPrefix(fmt.Sprintf("%T", block), "render.")
}

func (d Document) htmlSentence(text any) template.HTML {
	var out strings.Builder
	for _, s := range splitSpans(safe.Line(fmt.Sprint(text))) {
		written := htmlSpans([]span{s})
		if address := d.Links[s.text]; s.code && address != "" {
			written = `<a href="` + html.EscapeString(address) + `" rel="noreferrer">` + written + "</a>"
		}
		out.WriteString(written)
	}
	return template.HTML(out.String())
}

func htmlSpans(spans []span) string {
	var out strings.Builder
	for _, s := range spans {
		if s.code {
			out.WriteString("<code>" + html.EscapeString(s.text) + "</code>")
		} else {
			out.WriteString(html.EscapeString(s.text))
		}
	}
	return out.String()
}

// Class is the page's CSS class that gives the tone its colour and its sign.
func (t Tone) Class() string {
	return map[Tone]string{Good: "good", Warning: "warning", Bad: "bad"}[t]
}

const (
	// longCell is the length above which a cell is prose, and may wrap.
	longCell = 32
	// phoneColumns is the most columns that a phone shows side by side.
	phoneColumns = 4
)

// An htmlColumn is how the cells of a column are shown.
type htmlColumn struct {
	Class string
	// Label goes with each cell where a wide table breaks up into cards. The
	// columns before the first figure have none: they are the card's title, as is
	// a last column of words.
	Label string
}

func htmlIsWide(table Table) bool { return len(table.Header) > phoneColumns }

func htmlColumns(table Table) []htmlColumn {
	columns := make([]htmlColumn, len(table.Header))
	pastTitle := false
	for i := range columns {
		if table.holdsFigures(i) {
			columns[i].Class = "num"
			pastTitle = pastTitle || i > 0
		}
		if slices.ContainsFunc(table.Rows, func(row Row) bool { return len(row.Cells[i]) > longCell }) {
			columns[i].Class = "prose"
		}
		if pastTitle && i == len(columns)-1 && columns[i].Class == "" {
			columns[i].Class = "status"
		} else if pastTitle && htmlIsWide(table) {
			columns[i].Label = strings.ReplaceAll(safe.Line(table.Header[i]), "`", "")
		}
	}
	return columns
}
