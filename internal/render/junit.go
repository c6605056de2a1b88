package render

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Tested is a Result that can be written as a report of tests.
type Tested interface {
	Tests() (suite string, tests []Test)
}

// A Test is one case of such a report.
type Test struct {
	Name   string
	Status TestStatus
	// Kind and Message say what kept it from passing.
	Kind, Message string
	// Details may be nil.
	Details *Document
}

// A TestStatus is how a Test ended.
type TestStatus int

// The statuses. Errored is a test that could not be carried out.
const (
	Passed TestStatus = iota
	Failed
	Errored
	Skipped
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
}

type junitSuite struct {
	junitCounts
	// Skipped is not among the counts that the root shares, since Jenkins's xUnit plugin refuses it there.
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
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
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
}

func writeJUnit(w io.Writer, o Output) error {
	name, tests := o.Result.(Tested).Tests()
	suite := junitSuite{junitCounts: junitCounts{Name: safe.Line(name), Tests: len(tests)}}
	for _, test := range tests {
		suite.add(test)
	}
	encoded, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	return err
}

func (s *junitSuite) add(test Test) {
	added := junitCase{Name: safe.Line(test.Name), Class: s.Name}
	if test.Details != nil {
		var text strings.Builder
		_ = WriteText(&text, *test.Details, TextStyle{Unfold: true}) // A Builder cannot fail.
		added.Output = text.String()
	}
	problem := &junitProblem{Type: test.Kind, Message: safe.Line(test.Message)}
	switch test.Status {
	case Failed:
		added.Failure = problem
		s.Failures++
	case Errored:
		added.Error = problem
		s.Errors++
	case Skipped:
		added.Skipped = problem
		s.Skipped++
	}
	s.Cases = append(s.Cases, added)
}
