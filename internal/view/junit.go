package view

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    gate.Verdict `xml:"type,attr"`
	Message string       `xml:"message,attr"`
}

// WriteJUnit writes a test case for each probe, and one for the budget. It
// holds a failure or an error exactly when the exit code is not 0.
func (c Check) WriteJUnit(w io.Writer) error {
	suite := junitSuite{junitCounts: junitCounts{Name: strings.TrimSuffix("tokenlag."+safe.Line(c.Round.Tag), ".")}}
	for _, probe := range c.byGravity() {
		var figures strings.Builder
		document := render.Document{Headline: probe.Cause, Blocks: []render.Block{c.mainTable([]judged{probe}), render.List(probe.Notes)}}
		if err := render.WriteText(&figures, document, render.TextStyle{}); err != nil {
			return err
		}
		c.addCase(&suite, junitCase{Name: probe.Name, Output: figures.String()}, probe.Verdict, probe.Cause)
	}
	if c.Budget != nil {
		verdict := gate.Pass
		if c.BudgetFails() {
			verdict = gate.Regression
		}
		c.addCase(&suite, junitCase{Name: "budget"}, verdict, BudgetHeadline(*c.Budget))
	}
	if len(suite.Cases) == 0 {
		c.addCase(&suite, junitCase{Name: "check"}, c.Result.Verdict, c.Headline())
	}
	return suite.write(w)
}

// WriteJUnitCase writes a document as a single test case, which fails when its tone is Bad.
func WriteJUnitCase(w io.Writer, name string, document render.Document) error {
	var text strings.Builder
	if err := render.WriteText(&text, document, render.TextStyle{Unfold: true}); err != nil {
		return err
	}
	counts := junitCounts{Name: "tokenlag", Tests: 1}
	test := junitCase{Name: name, Class: counts.Name, Output: text.String()}
	if document.Tone == render.Bad {
		counts.Failures, test.Failure = 1, &junitProblem{Type: gate.Regression, Message: safe.Line(document.Headline)}
	}
	return junitSuite{counts, []junitCase{test}}.write(w)
}

func (s junitSuite) write(w io.Writer) error {
	encoded, err := xml.MarshalIndent(junitSuites{junitCounts: s.junitCounts, Suite: s}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	return err
}

func (c Check) addCase(suite *junitSuite, test junitCase, verdict gate.Verdict, message string) {
	test.Name, test.Class = safe.Line(test.Name), suite.Name
	problem := &junitProblem{Type: verdict, Message: safe.Line(message)}
	switch {
	case verdict == gate.Regression, verdict == gate.Reroute && c.FailOnReroute:
		test.Failure = problem
		suite.Failures++
	case verdict == gate.Inconclusive:
		test.Error = problem
		suite.Errors++
	case verdict == check.Skipped:
		test.Skipped = problem
		suite.Skipped++
	}
	suite.Tests++
	suite.Cases = append(suite.Cases, test)
}
