package view

import (
	"strings"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// An Init is what init wrote, what a check will spend and what is left to do.
type Init struct {
	V     int        `json:"v"`
	Files []InitFile `json:"files"`
	// Cost is nil when the suite cannot be read.
	Cost *Cost `json:"cost,omitempty"`
	// Note says what the check will not see, if anything.
	Note string `json:"note,omitempty"`
	Next []Step `json:"next_steps"`
}

// An InitFile tells what became of one file.
type InitFile struct {
	Path string `json:"path"`
	// Kept marks a file that was there already.
	Kept bool `json:"kept"`
}

// NewInit sums up a setup.
func NewInit(files []InitFile, cost *Cost, next []Step) Init {
	return Init{V: jsonVersion, Files: files, Cost: cost, Next: next}
}

// Document lays the result out.
func (i Init) Document() render.Document {
	var files render.List
	written := 0
	for _, file := range i.Files {
		if file.Kept {
			files = append(files, safe.Code(file.Path)+" exists, and was kept as it is")
		} else {
			files = append(files, safe.Code(file.Path))
			written++
		}
	}
	document := render.Document{Tone: render.Good, Headline: "Wrote " + words.Plural(written, "file") + ".", Blocks: []render.Block{files}}
	if written == 0 {
		document.Tone, document.Headline = render.Neutral, "Wrote nothing: the files are there already."
	}
	if i.Cost != nil {
		sentences := []string{"A check sends " + i.Cost.greatest() + ".", i.Cost.timeSentence()}
		document.Add(render.Paragraph(strings.Join(append(sentences, i.Cost.checkSentences()...), " ")))
	}
	if i.Note != "" {
		document.Add(render.Paragraph(i.Note))
	}
	document.Add(stepBlocks(i.Next)...)
	return document
}
