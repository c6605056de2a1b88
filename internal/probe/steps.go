package probe

import "github.com/tokenlag/tokenlag/internal/ledger"

// steps returns those that the stream showed, as a row has them.
func (x *exchange) steps() (steps []ledger.Step) {
	answer := x.answer
	for i, step := range answer.Steps {
		end := len(answer.Arrivals)
		if i+1 < len(answer.Steps) {
			end = answer.Steps[i+1].FirstArrival
		}
		steps = append(steps, ledger.Step{Start: millis(step.Start).Value, Chunks: end - step.FirstArrival})
	}
	for _, run := range answer.Tools {
		tool := ledger.Tool{Name: x.withoutCredentials(run.Name)}
		if run.Ended {
			tool.Millis, tool.Outcome = millis(run.End-run.Start), ledger.ToolOK
		}
		if run.Failed {
			tool.Outcome = ledger.ToolFailed
		}
		steps[run.Step].Tools = append(steps[run.Step].Tools, tool)
	}
	return steps
}
