package finding

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Control is the time of the request that reaches no model, and whether its rise Explains the slowdown.
type Control struct {
	Change
	Explains bool
}

func (f Control) String() string {
	if f.Explains {
		return fmt.Sprintf("The time is lost on the path to the model: a request that reaches no model also slowed, %s.", f.millis())
	}
	return fmt.Sprintf("The time is lost in the server, and not in the network: a request that reaches no model takes %s, against %s before.",
		words.Millis(f.Now), words.Millis(f.Before))
}

// A Stage is a duration that the server reports.
type Stage struct {
	Name string
	Change
}

// ServerTimes are the server's own timings, and whether their rise Explains the slowdown.
type ServerTimes struct {
	Stages  []Stage
	Explain bool
}

// stageWords explain the names that inference servers use.
var stageWords = map[string]string{
	"queue": "waiting in its queue", "load": "loading the model", "prefill": "reading the prompt (prefill)", "generation": "generating",
}

func (f ServerTimes) String() string {
	// Beside the stages that explain the loss, one that hardly moved is only more to read.
	const slight = 0.1
	most := 0.0
	for _, stage := range f.Stages {
		most = max(most, stage.Now-stage.Before)
	}
	var parts []string
	for _, stage := range f.Stages {
		if !f.Explain || most == 0 || stage.Now-stage.Before >= slight*most {
			parts = append(parts, fmt.Sprintf("%s went %s", cmp.Or(stageWords[stage.Name], safe.Code(stage.Name)), stage.millis()))
		}
	}
	if f.Explain {
		return "The time is lost in the server: by its own timings, " + strings.Join(parts, ", and ") + "."
	}
	return "The time is lost on the path, outside what the server times: " + strings.Join(parts, ", and ") + "."
}
