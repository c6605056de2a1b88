package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// adviceOfReason says where to look when there is no more evidence than the phase that slowed.
var adviceOfReason = map[gate.Reason]string{
	gate.ReasonWait: "Look for what changed before the first token: a gateway or another hop, a retrieval step, " +
		"a fuller queue, or a heavier model behind the same name.",
	gate.ReasonTail:       "Look for what hits only some requests: one slow replica, a retry, a cache miss or a cold start.",
	gate.ReasonGeneration: "Look at " + modelsServer + ", and at any work that a gateway or a guardrail does on each chunk.",
	gate.ReasonStall:      "Look for what pauses a running stream: preemption on the server, or a guardrail or proxy that holds chunks back.",
	gate.ReasonBuffering: "Turn off response buffering and compression for this route in each proxy and middleware " +
		"(nginx: `proxy_buffering off` and `gzip off`).",
	gate.ReasonCache: "See that the prompt cache is on, and look for what now changes early in the prompt: a time, an ID " +
		"or the order of the tools. A balancer that moves a conversation between replicas does the same.",
	gate.ReasonLonger: "Look for what added the tokens: a system prompt, a template, retrieved context or tool definitions.",
	gate.ReasonErrors: "Look up the failed requests in the server's log. The ledger, a file with a row for each request, " +
		"has their status, time and trace ID.",
	gate.ReasonCreep: "No single change did this. `tokenlag history` on the baseline shows when the climb began.",
	gate.ReasonTooFewRuns: fmt.Sprintf("A verdict needs %d answers after a probe's first. Mend what fails, or raise `runs`, and check again.",
		gate.MinRuns),
	gate.ReasonRateLimited: "Check again when the rate limit has cleared, or give the gate a key with a quota of its own.",
	gate.ReasonGeneratorLimited: "Lower the load in `[load]`, or send it from a machine with idle cores and a higher `ulimit -n`, " +
		"and check again.",
	gate.ReasonBypassed: "Have the app read its model's base URL from the environment, or hand it `{{upstream}}` in the variable that it " +
		"does read: `env = { LLM_URL = \"{{upstream}}/v1\" }` in `[serve]`. A probe must ask for something that takes a model to answer.",
	gate.ReasonRefused:    "Mend the endpoint. If your clients no longer need what it refuses, record a new round.",
	gate.ReasonKeyRefused: "Check again with a key that lasts for the whole round.",
	gate.ReasonResponseCache: "Turn the gateway's response cache off for the gate's key, " +
		"or send its bypass header through `headers` in `[endpoint]`.",
	gate.ReasonInvalidOptions: "Mend the `[gate]` section of the suite.",
}

var adviceOfAgent = map[gate.Reason]string{
	gate.ReasonSteps: "Look at what makes the model call more tools: the system prompt, the tools' descriptions, " +
		"a result that it cannot use, or the limit on steps.",
	gate.ReasonTool: "Look at what that tool waits for, such as a query or another service. The ledger has its time in each request.",
	gate.ReasonBetweenSteps: "Look at what happens between a tool's call and the next step's first token: a tool that is slow " +
		"only at times, the app's own work, or a larger result for the model to read.",
}

var adviceOfMetric = map[metric.Key]string{
	metric.FirstText: "Look for what now comes before the visible answer: a higher reasoning effort, or more tool steps.",
	metric.Total: "Look for work between the steps of the answer or after its last token: more tool steps, a guardrail, " +
		"or logging that holds the stream open.",
}

var adviceOfStage = map[string]string{
	ledger.StageQueue:   "Look at what fills the server's queue: other traffic, fewer replicas or fewer slots.",
	ledger.StageLoad:    "Look at why the server loads the model again: its keep-alive setting, or another model that evicts it.",
	ledger.StagePrefill: promptReadingAdvice,
}

const mendFailures = "Mend what makes the requests fail, and check again."

const promptReadingAdvice = "Look at what makes the prompt slower to read: a colder prompt cache, a heavier model or a busier server."

// modelsServer suits a reader who rents the model as well as one who runs it.
const modelsServer = "the model's server or provider (its load, and any change to the model or to how it is served)"

// advice offers only the suspects that the evidence leaves standing.
func (p judged) advice() string {
	if advice := cmp.Or(adviceOfAgent[p.Reason], p.stageAdvice(), p.appAdvice(), p.loadAdvice()); advice != "" {
		return advice
	}
	if advice := cmp.Or(p.swapAdvice(), p.versionAdvice()); advice != "" {
		return advice
	}
	// The whole answer can fail alone where its two phases are each only suspect.
	phasesHeld := p.Metrics[metric.TTFT].Status != gate.Suspect && p.Metrics[metric.Gap].Status != gate.Suspect
	switch own := adviceOfMetric[p.Lead]; {
	case p.Reason == gate.ReasonLonger && p.Lead == metric.Total:
		return "Look for what made the answers longer: the prompt, `max_tokens`, the reasoning effort or the model."
	case own != "" && phasesHeld && p.Verdict == gate.Regression && p.Reason != gate.ReasonCreep:
		return own
	case p.Reason == gate.ReasonTail && p.Lead == metric.SlowAnswers && p.Metrics[metric.SlowAnswers].Current > finding.NearlyAll:
		return "Look at what slows nearly every answer after its first token: the server that generates, a guardrail, " +
			"or work that holds the stream open."
	case p.Reason == gate.ReasonWait:
		return cmp.Or(p.waitAdvice(), adviceOfReason[p.Reason])
	case p.Reason != gate.ReasonGeneration && p.Reason != gate.ReasonStall:
	case p.Where == gate.OnPath:
		return "Look for work done on each chunk between the server and the client, such as a guardrail, a logger or a proxy."
	case p.Where == gate.InServer:
		return "Look at " + modelsServer + "."
	}
	return adviceOfReason[p.Reason]
}

// inconclusiveAdvice offers more runs only where no failure explains the lack of answers.
func (p judged) inconclusiveAdvice() string {
	if p.Reason == gate.ReasonNotRuledOut {
		return p.ruleOutAdvice()
	}
	if cause, ok := p.Cause.Finding.(interface{ SomeFailed() bool }); ok && p.Reason == gate.ReasonTooFewRuns && cause.SomeFailed() {
		return mendFailures
	}
	return adviceOfReason[p.Reason]
}

func (p judged) waitAdvice() string {
	switch stage := p.slowedStage(); {
	case p.Where == gate.OnPath:
		return "Look at what stands between the client and the model's server: a new hop, an auth step, a gateway or a proxy."
	case p.Metrics[metric.Gap].Status == gate.Regressed:
		return "The first token and the stream both slowed, so look at what they share: " + modelsServer + p.orGateway() + "."
	case p.Where == gate.InServer && stage != "":
		return adviceOfStage[stage]
	case p.Length.Grows:
		return promptReadingAdvice
	case p.Length.Fixed && p.Where == gate.InServer:
		return "Look for a step that only model calls pass, and that takes the same time for any prompt: a queue, a quota check, " +
			"retrieval, a guardrail, or a gateway's own connection to the model."
	case p.Length.Fixed:
		return "Look for a step that takes the same time for any prompt: a new hop, an auth step, a queue or retrieval."
	case p.Where == gate.InServer:
		return "Look at what only a model call waits for: a gateway's own connection to the model, a queue, retrieval, " +
			"a guardrail, or a heavier model behind the same name."
	}
	return ""
}

// orGateway keeps a gateway among the suspects, unless the server's own timings clear it.
func (p judged) orGateway() string {
	if _, timed := p.Evidence.Finding.(finding.ServerTimes); timed {
		return ""
	}
	return ", or a gateway in front of it"
}

// versionAdvice takes the place of a list of guesses, but not of a cause that a count or a step shows.
func (p judged) versionAdvice() string {
	guessed := []gate.Reason{gate.ReasonWait, gate.ReasonTail, gate.ReasonGeneration, gate.ReasonStall}
	var changes []string
	for _, note := range p.Notes {
		if version, changed := note.Finding.(finding.Version); changed && slices.Contains(guessed, p.Reason) {
			before, now := safe.Code(version.Before), safe.Code(version.Now)
			changes = append(changes, fmt.Sprintf("%s went from %s to %s", safe.Code(version.Part), before, now))
		}
	}
	if len(changes) == 0 {
		return ""
	}
	return "Start with what is known to have changed: " + strings.Join(changes, ", and ") + "."
}

// slowedStage is the stage before the first token that grew most by the server's own timings.
func (p judged) slowedStage() string {
	for _, stage := range p.Stages {
		if stage.Compared && adviceOfStage[stage.Name] != "" {
			return stage.Name
		}
	}
	return ""
}
