package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Step is one thing for the reader to do.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

// Remedies say how the reader changes the baseline, which differs between a terminal and a workflow.
// A Step's Text completes a sentence: "To accept it, run this:".
type Remedies interface {
	// Record gives the probes, which have none, a baseline.
	Record(probes []string) Step
	// Replace starts the probes' baseline anew from the round that was checked.
	Replace(probes []string) Step
}

// adviceOfReason says where to look. A client's timings give the phase only, so it offers suspects, not a culprit.
var adviceOfReason = map[gate.Reason]string{
	gate.ReasonWait: "Look for what changed before the first token: a longer prompt, a new hop or retrieval step, " +
		"a colder cache, a fuller queue, or a heavier model behind the same name.",
	gate.ReasonTail: "Look for what hits only some requests: one slow replica, a retry, a cache miss or a cold start.",
	gate.ReasonGeneration: "Look at the server that generates: its weights, quantisation, batch size and hardware, " +
		"and at any work done on each chunk on the way.",
	gate.ReasonStall:     "Look for what pauses a running stream: preemption on the server, or a guardrail or proxy that holds chunks back.",
	gate.ReasonBuffering: "Turn off response buffering and compression for this route in each proxy and middleware (nginx: `proxy_buffering off`).",
	gate.ReasonLonger:    "Look for what added the tokens: a system prompt, a template, retrieved context or tool definitions.",
	gate.ReasonErrors:    "Look up the failed requests in the server's log; each row of the ledger has its status, time and trace ID.",
	gate.ReasonCreep:     "No single change did this. The HTML report plots the baseline's rounds, which shows when the climb began.",
	gate.ReasonTooFewRuns: fmt.Sprintf("A verdict needs %d good warm runs. Mend what fails, or raise `runs` (`--runs 30`), and check again.",
		gate.MinRuns),
	gate.ReasonRateLimited:    "Check again when the rate limit has cleared, or give the gate a key with a quota of its own.",
	gate.ReasonKeyRefused:     "Check again with a key that lasts for the whole round.",
	gate.ReasonResponseCache:  "Turn the gateway's response cache off for the gate's key, or send its bypass header through `headers` in `[endpoint]`.",
	gate.ReasonInvalidOptions: "Mend the `[gate]` section of the suite.",
}

func (p judged) advice() string {
	if p.Reason == gate.ReasonWait && p.Metrics[gate.Gap].Status == gate.Regressed {
		return "Both phases slowed, so look at what they share: a heavier model behind the same name, its quantisation, the hardware, or other load on it."
	}
	return adviceOfReason[p.Reason]
}

// NextSteps says what to do about the verdict. A pass has none.
func (c Check) NextSteps() []Step {
	var steps []Step
	for _, probe := range c.byGravity() {
		step := Step{Text: probe.advice()}
		if step.Text != "" && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	switch {
	case c.Round.Incomplete != "" && c.Round.Rows[0].Load != nil:
		return append(steps, Step{Text: "Name every shard's ledger, or run `tokenlag load` again and let it finish."})
	case c.Round.OutOfTime:
		return append(steps, Step{Text: "A round that its deadline ended cannot be recorded. If the endpoint is well, raise `deadline` or lower `runs`, and check again."})
	case c.Round.Incomplete != "":
		return append(steps, Step{Text: "An unfinished round never passes and cannot be recorded. Mend what stopped it, and run `tokenlag check` again."})
	case c.Round.Paired():
		return append(steps, c.pairedSteps()...)
	default:
		return append(steps, c.baselineSteps()...)
	}
}

func (c Check) pairedSteps() []Step {
	if len(c.Probes(gate.Reroute)) == 0 {
		return nil
	}
	return []Step{{Text: "The two arms are served by different models. If that is not intended, look at the routing of the head arm."}}
}

func (c Check) baselineSteps() []Step {
	var steps []Step
	add := func(probes []gate.ProbeResult, remedy func([]string) Step, lead string) {
		if len(probes) > 0 {
			step := remedy(probeNames(probes))
			steps = append(steps, Step{Text: lead + ", " + step.Text, Command: step.Command})
		}
	}
	if len(c.Result.Probes) == 0 {
		return nil
	}
	// Failing requests are not something to make the norm.
	slower := slices.DeleteFunc(c.Probes(gate.Regression), func(p gate.ProbeResult) bool { return p.Reason == gate.ReasonErrors })
	add(slower, c.Remedies.Replace, "To accept an intended slowdown as the new baseline")
	add(c.inconclusiveFor(gate.ReasonNoBaseline), c.Remedies.Record, c.noBaselineLead())
	add(c.inconclusiveFor(gate.ReasonRequestChanged), c.Remedies.Replace, "Undo the change to the request. Or, to keep it and start its baseline anew")
	add(c.Probes(gate.Reroute), c.Remedies.Replace,
		"If nobody meant to change the model, pin its ID or look at the gateway's fallbacks. To accept the new one")
	return steps
}

func (c Check) inconclusiveFor(reason gate.Reason) []gate.ProbeResult {
	return slices.DeleteFunc(c.Probes(gate.Inconclusive), func(p gate.ProbeResult) bool { return p.Reason != reason })
}

func (c Check) noBaselineLead() string {
	if len(c.OtherTags) == 0 {
		return "To record a baseline"
	}
	return fmt.Sprintf("The baseline has rounds only for %s, and timings from one vantage point do not hold at another. To record one for the tag %s",
		safe.CodeList(c.OtherTags), safe.Code(c.Round.Tag))
}

func stepBlocks(steps []Step) []render.Block {
	if len(steps) == 0 {
		return nil
	}
	blocks := []render.Block{render.Heading("Next step")}
	for _, step := range steps {
		blocks = append(blocks, render.Paragraph(step.Text))
		if step.Command != "" {
			blocks = append(blocks, render.Preformatted(step.Command))
		}
	}
	return blocks
}

// ShellWord quotes a value for a command that the reader will paste into a shell.
func ShellWord(value string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@,+="
	if value != "" && strings.Trim(value, plain) == "" {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}
