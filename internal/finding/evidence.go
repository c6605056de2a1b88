package finding

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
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
	const side = "The time is lost in the server, or in a gateway in front of it"
	if max(f.Before, f.Now) < metric.Of(metric.TTFT).Floor {
		return side + "." // So near a server, there is no network to clear.
	}
	return fmt.Sprintf("%s, and not in the network: a request that reaches no model takes %s, against %s before.",
		side, words.Millis(f.Now), words.Millis(f.Before))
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
	"client_queue": "waiting in the benchmark's queue for it to finish other requests",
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

// A PromptLoss is the wait that a prompt of so many Tokens has Lost.
type PromptLoss struct {
	Tokens int
	Lost   float64
}

// A LengthEffect is what a short and a long prompt show together of a later first token.
type LengthEffect struct {
	Short, Long PromptLoss
	// Fixed is the same loss on both, and Grows a loss that follows the length. Both are false where it does not show.
	Fixed, Grows bool
}

func (f LengthEffect) String() string {
	losses := fmt.Sprintf("A prompt of %s tokens lost %s and one of %s tokens lost %s",
		words.Count(f.Short.Tokens), words.Millis(f.Short.Lost), words.Count(f.Long.Tokens), words.Millis(f.Long.Lost))
	switch {
	case f.Fixed:
		return losses + ", so reading the prompt (prefill) is not the cause."
	case f.Grows:
		return losses + ", so the cost follows the prompt's length."
	default:
		return ""
	}
}
