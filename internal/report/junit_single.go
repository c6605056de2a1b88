package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/safe"
)

// WriteJUnitCase writes a document as a single test case, which fails when its tone is Bad.
func WriteJUnitCase(w io.Writer, name string, document Document) error {
	var text strings.Builder
	if err := WriteText(&text, document, TextStyle{Unfold: true}); err != nil {
		return err
	}
	counts := junitCounts{Name: "tokenlag", Tests: 1}
	test := junitCase{Name: name, Class: counts.Name, Output: text.String()}
	if document.Tone == Bad {
		counts.Failures, test.Failure = 1, &junitProblem{Type: gate.Regression, Message: safe.Line(document.Headline)}
	}
	encoded, err := xml.MarshalIndent(junitSuites{junitCounts: counts, Suite: junitSuite{counts, []junitCase{test}}}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	}
	return err
}
