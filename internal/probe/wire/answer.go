package wire

import (
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// An Answer is what a stream said about itself, and when. Its content serves only to be kept out of messages.
type Answer struct {
	// Arrivals holds the time of every event with content.
	Arrivals []time.Duration
	// FirstText is the arrival of the first visible text, if TextBytes is above 0.
	FirstText time.Duration
	// End is the arrival of the end marker or, without one, the end of the body.
	End time.Duration

	// TextBytes counts what a reader sees, without leading white space or reasoning in tags.
	TextBytes, ReasoningBytes, ToolBytes int
	// SeveralChoices is set when the stream held more answers than the one that is timed. The usage counts them all.
	SeveralChoices bool

	// ID is the response's, where a later turn can refer to it.
	ID    string
	Model string
	// Signals are the weaker signs of identity.
	Signals map[string]string
	// Stages are the server's own timings, in milliseconds.
	Stages map[string]float64

	// Steps and Tools are an agent's, where the stream shows them.
	Steps []Step
	Tools []ToolRun
	// CalledTool names the first tool that the answer asks its client to run.
	CalledTool string

	// InputTokens includes CachedTokens, and OutputTokens includes ReasoningTokens.
	InputTokens, CachedTokens, OutputTokens, ReasoningTokens Count

	// HitLimit is set when the answer stopped at the token limit.
	HitLimit bool
	// Failure is nil for a stream that ended properly, with or without content.
	Failure *Failure

	// finished is set by a finish reason, after which usage or an error may
	// still follow, and ended by the end marker, after which nothing counts.
	finished, ended bool
	// Anthropic and Bedrock report the prompt in parts.
	uncachedTokens, cacheWriteTokens Count

	choice    int64
	hasChoice bool
	mould     mould

	received received
	agent

	phase            textPhase
	opening, closing tagMatch
	// leadBytes counts the white space and the opening tag before the text, and textBegan marks the event that ends them.
	leadBytes int
	textBegan bool

	reasoningChunks int
	// beforeStep is the answer as it stood when an app's latest step began.
	beforeStep *Answer
	// summarised is set when streamed reasoning may be only a summary, and sealed when some came encrypted.
	summarised, sealed bool
}

// A Count is a number of tokens, if the stream gave one.
type Count = struct {
	Value int
	Known bool
}

// The names of the inference servers' own timings, as a row has them.
const (
	stageQueue      = "queue"
	stageLoad       = "load"
	stagePrefill    = "prefill"
	stageGeneration = "generation"
)

// The names of the weaker signs of identity.
const (
	signalFingerprint = "fingerprint"
	signalProvider    = "provider"
	signalServiceTier = "service_tier"
	signalDeployment  = "deployment"
	signalModelGroup  = "model_group"
	signalAPIBase     = "api_base"
	signalFallbacks   = "fallbacks"
)

// maxNameBytes keeps a server from filling the ledger through a model's name.
const maxNameBytes = 256

// maxIDBytes holds the ID of a gateway that encodes its routing in it.
const maxIDBytes = 4 << 10

// ContentBytes is the size of all content so far.
func (a *Answer) ContentBytes() int {
	return a.leadBytes + a.TextBytes + a.ReasoningBytes + a.ToolBytes
}

// Empty reports whether the model said nothing. White space is something only if the limit left room for no more.
func (a *Answer) Empty() bool {
	return len(a.Arrivals) == 0 || a.ContentBytes() == a.leadBytes && a.opening == 0 && !a.HitLimit
}

func (a *Answer) setModel(name string) {
	if name != "" && name != a.Model {
		a.Model = keep(name, maxNameBytes)
	}
}

func (a *Answer) setSignal(name, value string) {
	if value == "" || value == a.Signals[name] {
		return
	}
	if a.Signals == nil {
		a.Signals = map[string]string{}
	}
	a.Signals[name] = keep(value, maxNameBytes)
}

// setStage records a duration that the server gave in that unit.
func (a *Answer) setStage(name string, value gjson.Result, unit time.Duration) {
	if value.Type == gjson.Number {
		a.setStageMillis(name, value.Num*float64(unit)/float64(time.Millisecond))
	}
}

// maxStageMillis, a day, rules out a timestamp given in place of a duration.
const maxStageMillis = 24 * 60 * 60 * 1000

func (a *Answer) setStageMillis(name string, millis float64) {
	if math.IsNaN(millis) || millis < 0 || millis > maxStageMillis {
		return
	}
	if a.Stages == nil {
		a.Stages = map[string]float64{}
	}
	a.Stages[name] = stats.Round(millis, 3)
}

// setCount keeps the last count that a stream reports; counts are never summed over events.
func setCount(count *Count, value gjson.Result) {
	if value.Type == gjson.Number && value.Num >= 0 && value.Num <= math.MaxInt32 {
		*count = Count{int(value.Num), true}
	}
}

// setSplitInput takes a prompt's size from protocols that count its cached tokens apart.
func (a *Answer) setSplitInput(uncached, cacheRead, cacheWrite gjson.Result) {
	setCount(&a.uncachedTokens, uncached)
	setCount(&a.CachedTokens, cacheRead)
	setCount(&a.cacheWriteTokens, cacheWrite)
	if a.uncachedTokens.Known {
		a.InputTokens = Count{a.uncachedTokens.Value + a.CachedTokens.Value + a.cacheWriteTokens.Value, true}
	}
}

// keep copies the start of a text out of the read buffer, which the next read overwrites.
func keep(text string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}

// each visits the elements of a JSON array without building a slice of them.
func each(array gjson.Result, visit func(element gjson.Result)) {
	if !array.IsArray() {
		return
	}
	array.ForEach(func(_, element gjson.Result) bool {
		visit(element)
		return true
	})
}

// isSet tells a value that says something from a missing, null, false or empty one.
func isSet(value gjson.Result) bool {
	switch value.Type {
	case gjson.True:
		return true
	case gjson.String:
		return value.Str != ""
	case gjson.Number:
		return value.Num != 0
	case gjson.JSON:
		return strings.Trim(value.Raw, "{}[] \t\r\n") != ""
	default:
		return false
	}
}
