package view

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Rows are single requests, for a spreadsheet.
type Rows []ledger.Row

// Document only counts them: they are no reading matter.
func (r Rows) Document() render.Document {
	return render.Document{Headline: words.Plural(len(r), "request")}
}

// Sheet has a line for each request, under the ledger's keys, so that it reads back as a ledger.
// An object such as labels gets a column for each of its keys, as in labels.region.
func (r Rows) Sheet() [][]render.Cell {
	headings := map[string][]string{}
	for i := range r {
		eachCell(&r[i], func(key, heading string, _ gjson.Result) {
			if !slices.Contains(headings[key], heading) {
				headings[key] = append(headings[key], heading)
			}
		})
	}
	var header []string
	places := map[string]int{}
	for _, field := range loosejson.FieldsOf(new(ledger.Row)) {
		for _, heading := range headings[field.Key] {
			places[heading], header = len(header), append(header, heading)
		}
	}
	lines := [][]render.Cell{render.Texts(header...)}
	for i := range r {
		line := make([]render.Cell, len(header))
		eachCell(&r[i], func(_, heading string, value gjson.Result) {
			cell := render.Texts(value.String())
			if value.Type == gjson.Number {
				cell = render.Numbers(value.Num)
			}
			line[places[heading]] = cell[0]
		})
		lines = append(lines, line)
	}
	return lines
}

func eachCell(row *ledger.Row, use func(key, heading string, value gjson.Result)) {
	text, _ := json.Marshal(row) // a row that was read has only finite figures
	for key, value := range gjson.ParseBytes(text).ForEach {
		if !value.IsObject() {
			use(key.Str, key.Str, value)
			continue
		}
		for part, value := range value.ForEach {
			use(key.Str, fmt.Sprintf("%s.%s", key.Str, part.Str), value)
		}
	}
}
