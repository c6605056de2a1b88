package action

import (
	"errors"
	"io"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

// summaryMargin leaves room for what the runner's masks add to the summary.
const summaryMargin = 16 << 10

// publish hands the result to the runner: log, annotations, files, summary and outputs.
func (s *step) publish(r result) {
	text, err := s.render(func(w io.Writer) error { return render.WriteText(w, r.document, render.TextStyle{Unfold: true}) })
	if err == nil {
		_, err = io.WriteString(s.log, text)
	}
	s.warn("The result was not logged", err)
	if r.check != nil {
		s.annotateCheck(*r.check)
	}
	s.warn("A report was not written", s.writeReports(r))
	s.warn("The job summary was not written", s.runner.AddSummary(s.markdown(r.document, runner.MaxSummaryBytes-summaryMargin)))

	junit := ""
	if r.check != nil {
		junit = s.results.path(junitFile)
	}
	s.warn("The outputs were not set", errors.Join(
		s.runner.SetOutput("verdict", r.verdict),
		s.runner.SetOutput("ledger", s.results.path(ledgerFile)),
		s.runner.SetOutput("report", s.results.path(htmlFile)),
		s.runner.SetOutput("junit", junit),
		s.runner.SetOutput("results", s.results.path(".")),
		s.runner.SetOutput("pull-request", r.proposal),
	))
}

var levelOfVerdict = map[gate.Verdict]runner.Level{
	gate.Regression:   runner.Error,
	gate.Inconclusive: runner.Error,
	gate.Reroute:      runner.Warning,
	check.Skipped:     runner.Notice,
}

// annotateCheck keeps to a few annotations, since a step shows only ten of a level.
func (s *step) annotateCheck(checked view.Check) {
	if level, shown := levelOfVerdict[checked.Result.Verdict]; shown {
		s.annotate(level, checked.Headline())
	}
	if rerouted := checked.Probes(gate.Reroute); len(rerouted) > 0 && checked.Result.Verdict != gate.Reroute {
		s.annotate(runner.Warning, "Reroute in "+safe.Code(rerouted[0].Name)+": "+rerouted[0].Cause)
	}
	if len(checked.Notices) > 0 {
		s.annotate(runner.Notice, strings.Join(checked.Notices, "\n"))
	}
}

func (s *step) writeReports(r result) error {
	writers := map[string]func(io.Writer) error{
		htmlFile: func(w io.Writer) error { return render.WriteHTML(w, r.page) },
		jsonFile: func(w io.Writer) error { return render.WriteJSON(w, r.json) },
	}
	if r.check != nil {
		writers[junitFile] = r.check.WriteJUnit
	}
	failures := s.results.write(markdownFile, s.markdown(r.document, 0))
	for file, write := range writers {
		content, err := s.render(write)
		if err == nil {
			err = s.results.write(file, content)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (s *step) render(write func(io.Writer) error) (string, error) {
	var text strings.Builder
	err := write(&text)
	return s.secrets.redact(text.String()), err
}

func (s *step) markdown(document render.Document, maxBytes int) string {
	return s.secrets.redact(render.Markdown(document, maxBytes))
}
