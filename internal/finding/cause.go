package finding

import (
	"fmt"
	"math"
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Clause is what slowed in one phase of the answer.
type Clause interface{ clause() string }

// Slower is the cause of a regression, a clause for each phase.
type Slower []Clause

func (f Slower) String() string {
	text := f.Clauses()
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// Clauses is the cause in a form that continues another sentence.
func (f Slower) Clauses() string {
	clauses := make([]string, len(f))
	for i, phase := range f {
		clauses[i] = phase.clause()
	}
	return strings.Join(clauses, ", and ")
}

// Failing is requests that fail more often than the reference's share, Before.
type Failing struct {
	Requests
	Before float64
	// AllFailed of All requests failed in all the endpoint's probes. Both are 0 unless that makes the case.
	AllFailed, All int
	Reference      Reference
}

func (f Failing) clause() string {
	if f.All > 0 {
		return fmt.Sprintf("requests fail: %s (%s of %s in all the probes of its endpoint)",
			f.counted(), words.Count(f.AllFailed), words.Count(f.All))
	}
	return "requests fail: " + f.counted()
}

func (f Failing) String() string { return f.counted() + "." }

func (f Failing) counted() string {
	return fmt.Sprintf("%s, against %s in %s", f.failures(), words.Percent(f.Before), f.Reference)
}

// Buffering is an answer that used to take Streamed to arrive, and is now held back.
type Buffering struct {
	Streamed float64
	Wait     Change
	// Batches marks an answer that fills the buffer several times.
	Batches bool
}

func (f Buffering) arrival() string {
	if f.Batches {
		return "answer now arrives in a few large bursts, as it does behind a buffering proxy"
	}
	return "answer now arrives in one burst, as it does behind a buffering proxy"
}

func (f Buffering) clause() string {
	return fmt.Sprintf("the %s: it used to stream for %s, and the wait before the first token grew %s",
		f.arrival(), words.Millis(f.Streamed), f.Wait.millis())
}

func (f Buffering) String() string {
	return fmt.Sprintf("The %s; it used to stream for %s.", f.arrival(), words.Millis(f.Streamed))
}

// Tail is a growing Share of first tokens that take longer than Line. That is 0 where each prompt has its own.
type Tail struct {
	Share     Change
	Line      float64
	Reference Reference
}

func (f Tail) clause() string {
	if f.Line == 0 {
		return fmt.Sprintf("some prompts wait far longer for the first token than they did in %s: %s of the requests",
			f.Reference, words.Percent(f.Share.Now))
	}
	return fmt.Sprintf("some requests wait far longer for the first token: %s took %s or more, against %s in %s",
		words.Percent(f.Share.Now), words.Millis(f.Line), words.Percent(f.Share.Before), f.Reference)
}

// LongerPrompt is a wait that grew with the prompt's tokens.
type LongerPrompt struct{ Tokens, Wait Change }

func (f LongerPrompt) clause() string {
	return fmt.Sprintf("the prompt got longer (%s) and the wait before the first token grew %s", tokens(f.Tokens), f.Wait.millis())
}

// LongerBurst is a wait that grew with an answer that arrives all at once.
type LongerBurst struct{ Tokens, Wait Change }

func (f LongerBurst) clause() string {
	return fmt.Sprintf("the answer, which arrives all at once, got longer (%s) and the wait for it grew %s", tokens(f.Tokens), f.Wait.millis())
}

func tokens(c Change) string { return fmt.Sprintf("%s tokens, was %s", whole(c.Now), whole(c.Before)) }

func whole(value float64) string { return words.Count(int(math.Round(value))) }

// Wait is a later first token.
type Wait Change

func (f Wait) clause() string {
	return "the wait before the first token grew " + Change(f).millis()
}

// SlowerTurn is a later first text in one turn of a conversation, which counts from 1.
type SlowerTurn struct {
	Turn int
	Wait Change
}

func (f SlowerTurn) clause() string {
	return fmt.Sprintf("the wait in turn %d grew %s", f.Turn, f.Wait.millis())
}

// Stall is a longer pause in the stream.
type Stall Change

func (f Stall) clause() string {
	return "the stream stalls: its longest pause grew " + Change(f).millis()
}

// Generation is a stream that is slower throughout.
type Generation Change

func (f Generation) clause() string {
	return "generation slowed: the gap between chunks grew " + Change(f).millis()
}

// Grew is a rise in any metric of the table.
type Grew struct {
	Metric metric.Key
	Change
}

func (f Grew) clause() string {
	return fmt.Sprintf("%s grew from %s to %s",
		metric.Of(f.Metric).Subject, metric.Of(f.Metric).Format(f.Before), metric.Of(f.Metric).Format(f.Now))
}

// Creep is a rise since the baseline's first Rounds. As a note it is only suspect.
type Creep struct {
	Grew
	Rounds int
}

func (f Creep) clause() string { return "latency has crept up: " + f.growth() }

func (f Creep) String() string {
	return "Latency may be creeping up: " + f.growth() + ". This round is not added to the baseline automatically."
}

func (f Creep) growth() string {
	return fmt.Sprintf("%s since the baseline's first %d rounds", f.Grew.clause(), f.Rounds)
}

// LateText is visible text that comes later, although the first token does not.
type LateText struct {
	Text, Wait Change
	Textless   Textless
}

// Textless counts the answers that showed no text.
type Textless struct{ Count, Answers int }

func (f Textless) counted() string {
	return fmt.Sprintf("%s of %s ended without any visible text", words.Count(f.Count), words.Plural(f.Answers, "answer"))
}

// Why makes it an Oddity.
func (f Textless) Why() string { return f.counted() + ", as when reasoning uses up `max_tokens`." }

func (f Textless) String() string {
	return f.Why() + " Such a round is not added to the baseline automatically."
}

func (f LateText) clause() string {
	if f.Textless.Count > 0 {
		return fmt.Sprintf("the wait for the first visible text grew %s, and %s, as when reasoning uses up `max_tokens`; "+
			"those count as late as their end",
			f.Text.millis(), f.Textless.counted())
	}
	return fmt.Sprintf("the wait for the first visible text grew %s, while the first token comes after %s, "+
		"so more reasoning or more tool steps come before the answer",
		f.Text.millis(), words.Millis(f.Wait.Now))
}

// SlowAnswers is a growing share of answers that generate far slower, or pause far longer, than usual.
type SlowAnswers struct {
	Share     Change
	Reference Reference
}

// NearlyAll is the share beyond which slow answers are the rule.
const NearlyAll = 0.75

func (f SlowAnswers) clause() string {
	some := "some"
	if f.Share.Now > NearlyAll {
		some = "nearly all"
	}
	return fmt.Sprintf("%s answers take far longer, or pause far longer, than usual: %s of them, against %s in %s",
		some, words.Percent(f.Share.Now), words.Percent(f.Share.Before), f.Reference)
}

// LateEnd is a stream that stays open for longer after its last token.
type LateEnd struct{ Total, Lingering Change }

func (f LateEnd) clause() string {
	return fmt.Sprintf("the stream ends late: it stays open for %s after its last token, against %s before, and the whole answer grew %s",
		words.Millis(f.Lingering.Now), words.Millis(f.Lingering.Before), f.Total.millis())
}

// Whole is an answer that takes longer than its length explains.
type Whole Change

func (f Whole) clause() string {
	return "the time for the whole answer grew " + Change(f).millis() + ", which its length does not explain"
}
