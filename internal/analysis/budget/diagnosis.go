package budget

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Finding is one step of the diagnosis.
type Finding struct {
	Step   string `json:"step"`
	Status Status `json:"status"`
	Text   string `json:"text"`
}

// diagnose follows a request from the client to the model and back, so that
// the GPU is suspected only after what lies in front of it.
func diagnose(r Result) []Finding {
	return []Finding{
		r.client(),
		r.stageStep("network", "Check routing, connection reuse and proxies.", suite.KindNetwork),
		r.stageStep("retrieval and rerank", "The wait is in front of the model, and more GPUs will not shorten it.",
			suite.KindRetrieval, suite.KindRerank),
		r.promptTokens(),
		r.queueAndPrefill(),
		r.buffering(),
	}
}

func (r Result) client() Finding {
	f := Finding{"client", Within, fmt.Sprintf("%d of %d requests were over the target.", r.OverTarget, r.TTFT.N)}
	if r.Verdict == Missed {
		f.Status = Over
	}
	switch slice := r.SlowSlice; {
	case slice != nil:
		f.Text += fmt.Sprintf(" They gather where %s is %s, with %d of the %d requests there.",
			safe.Code(slice.Label), safe.Code(slice.Value), slice.OverTarget, slice.TTFT.N)
	case r.OverTarget > 0 && len(r.Slices) > 0:
		f.Text += " No slice of the traffic stands out."
	}
	return f
}

// standing returns the worst status among the stages of some kinds, and the names of those that have it.
func (r Result) standing(kinds ...string) (Status, []string) {
	for _, status := range []Status{Over, Within, Unmeasured} {
		var names []string
		for _, stage := range r.Stages {
			if stage.Status == status && slices.Contains(kinds, stage.Kind) {
				names = append(names, safe.Code(stage.Name))
			}
		}
		if len(names) > 0 {
			return status, names
		}
	}
	return Unmeasured, nil
}

func (r Result) stageStep(step, adviceWhenOver string, kinds ...string) Finding {
	status, names := r.standing(kinds...)
	list := strings.Join(names, " and ")
	switch {
	case len(names) == 0:
		return Finding{step, status, "The budget has no such stage."}
	case status == Over:
		return Finding{step, status, "Over allowance: " + list + ". " + adviceWhenOver}
	case status == Within:
		return Finding{step, status, "Within allowance: " + list + "."}
	default:
		return Finding{step, status, "No data for " + list + "."}
	}
}

func (r Result) promptTokens() Finding {
	const step = "prompt tokens"
	assembly := r.stageStep(step, "Profile templating and tokenizing.", suite.KindPrompt)
	var size Finding
	switch {
	case r.Evidence.Status == Over:
		size = Finding{step, Over, "The prompts hold more retrieved text than the evidence allowance."}
	case r.Evidence.Status == Within:
		size = Finding{step, Within, "The retrieved text fits the evidence allowance."}
	case len(r.Bands) > 0:
		size = Finding{step, Unmeasured, "The budget sets no evidence allowance."}
	default:
		size = Finding{step, Unmeasured, "No request has a count of prompt tokens."}
	}
	if assembly.Status == Over || size.Status == Unmeasured {
		size.Status = assembly.Status
	}
	if assembly.Status != Unmeasured {
		size.Text += " " + assembly.Text
	}
	return size
}

func (r Result) queueAndPrefill() Finding {
	const step = "queue and prefill"
	queue, _ := r.standing(suite.KindQueue)
	prefill, _ := r.standing(suite.KindPrefill)
	var findings []string
	switch {
	case queue == Over && prefill == Within:
		findings = append(findings, "Queue is over its allowance while prefill is inside its own, which points to admission or capacity.")
	case queue == Over && prefill == Over:
		findings = append(findings, "Queue and prefill are both over; slow prefills hold up the queue behind them.")
	case queue == Over:
		findings = append(findings, "Queue is over its allowance. Measure prefill too, to tell a lack of capacity from slow prefills.")
	}
	switch {
	case prefillOverOnlyInLongest(r.Bands):
		findings = append(findings, "Prefill is over only in the longest prompt band, which points to context size.")
	case prefill == Over && len(r.Bands) > 1:
		findings = append(findings,
			"Prefill is over for shorter prompts too, which points to the engine: its model, settings or prefix cache.")
	case prefill == Over:
		findings = append(findings, "Prefill is over its allowance. Prompts of several sizes would tell context size from the engine.")
	}
	if len(findings) == 0 {
		return r.stageStep(step, "", suite.KindQueue, suite.KindPrefill)
	}
	return Finding{step, Over, strings.Join(findings, " ")}
}

func (r Result) buffering() Finding {
	f := r.stageStep("first-token buffering", "A proxy, compression or the application holds the first token back.", suite.KindBuffering)
	switch {
	case f.Status == Unmeasured && r.ResidualStatus == Over:
		return Finding{f.Step, Over,
			"The residual is above the contingency, and a buffer that delays the first token is one possible cause."}
	case f.Status == Unmeasured && r.ResidualStatus == Within && r.Coverage.CutByTTFT == 0:
		return Finding{f.Step, Within, "A delayed first token would add to the residual, which is within the contingency."}
	default:
		return f
	}
}
