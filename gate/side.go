package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
)

// WaitStages are the stages that inference servers, and benchmarks, report of the time before the first token.
var WaitStages = []string{"client_queue", "queue", "load", "prefill"}

// A WaitChange is a longer or a shorter wait for the first token, with what was timed beside it.
type WaitChange struct {
	// By is the change in milliseconds.
	By float64
	// Control is the request that reaches no model. It is unknown unless both its figures are above 0.
	Control finding.Change
	// Trips is how many of the control's round trips a request pays. At least one is assumed.
	Trips float64
	// Net marks a change that only shows with the path allowed for, so that the control cannot explain it.
	Net bool
	// Stages are those of the WaitStages that the server reported both before and now.
	Stages []finding.Stage
	// UnderLoad marks requests that overlapped, and so may have waited for each other in the server.
	UnderLoad bool
}

// Side says on which side of the server's door the change lies, and what shows it. Both are empty where nothing does.
func (w WaitChange) Side() (Where, finding.Finding) {
	controlled := w.Control.Before > 0 && w.Control.Now > 0
	controlMoved := max(1, w.Trips) * (w.Control.Now - w.Control.Before)
	switch {
	case !w.Net && changed(w.Control.Before, w.Control.Now) && controlled && Explains(controlMoved, w.By):
		return OnPath, finding.Control{Change: w.Control, Explains: true}
	case len(w.Stages) > 0 && !w.mayHideQueue():
		return sideByStages(w.Stages, w.By)
	case controlled:
		return InServer, finding.Control{Change: w.Control}
	}
	return "", nil
}

// mayHideQueue reports whether the server's timings leave out the likeliest cause. llama.cpp's start when a request gets its slot.
func (w WaitChange) mayHideQueue() bool {
	side, _ := sideByStages(w.Stages, w.By)
	return w.UnderLoad && side == OnPath && !slices.ContainsFunc(w.Stages, func(s finding.Stage) bool { return s.Name == "queue" })
}

// sideByStages takes a change for the server's if its own timings explain it.
func sideByStages(stages []finding.Stage, by float64) (Where, finding.Finding) {
	moved := 0.0
	for _, stage := range stages {
		moved += stage.Now - stage.Before
	}
	if Explains(moved, by) {
		return InServer, finding.ServerTimes{Stages: stages, Explain: true}
	}
	return OnPath, finding.ServerTimes{Stages: stages}
}

// Explains reports whether one change is a good part of another, in the same direction.
func Explains(part, whole float64) bool { return part/whole >= goodPart }
