package action

import (
	"errors"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

// summaryMargin leaves room for what the runner's masks add to the summary.
const summaryMargin = 16 << 10

// publish hands the result to the runner: log, annotations, files, summary and outputs.
func (s *step) publish(r result) {
	s.warn("The result was not logged", render.WriteText(s.log, r.Document(), render.TextStyle{Unfold: true}))
	if r.check != nil {
		s.annotateCheck(*r.check)
	}
	reports := s.writeReports(r.Output)
	s.warn("The job summary was not written", s.runner.AddSummary(s.markdown(r.Document(), runner.MaxSummaryBytes-summaryMargin)))
	s.warn("The outputs were not set", errors.Join(
		s.runner.SetOutput("verdict", r.verdict),
		s.runner.SetOutput("ledger", s.results.Ledger()),
		s.runner.SetOutput("report", reports["html"]),
		s.runner.SetOutput("junit", reports["junit"]),
		s.runner.SetOutput("results", s.results.Path(".")),
		s.runner.SetOutput("pull-request", r.proposal),
	))
}

var levelOfVerdict = map[gate.Verdict]runner.Level{
	gate.Regression:   runner.Error,
	gate.Inconclusive: runner.Error,
	gate.Reroute:      runner.Warning,
	gate.Skipped:      runner.Notice,
}

// annotateCheck keeps to a few annotations, since a step shows only ten of a level.
func (s *step) annotateCheck(checked view.Check) {
	if level, shown := levelOfVerdict[checked.Verdict]; shown {
		if checked.ExitCode() == exit.OK && level == runner.Error {
			level = runner.Warning
		}
		s.annotate(level, checked.Headline())
	}
	if rerouted := checked.ProbesWith(gate.Reroute); len(rerouted) > 0 && checked.Verdict != gate.Reroute {
		s.annotate(runner.Warning, "Reroute in "+safe.Code(rerouted[0].Name)+": "+rerouted[0].Cause.String())
	}
	if len(checked.Notices) > 0 {
		s.annotate(runner.Notice, strings.Join(checked.Notices, "\n"))
	}
}

func (s *step) markdown(document render.Document, maxBytes int) string {
	return s.secrets.redact(render.Markdown(document, maxBytes))
}
