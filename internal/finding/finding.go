// Package finding holds what the gate can find, a type for each thing, and the
// sentence that says it. In a sentence, backticks enclose text from a server or a user.
package finding

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Finding is one thing that the gate found. String gives it as whole sentences.
type Finding interface{ String() string }

// Sentences words the findings, and skips those that are nil.
func Sentences(findings ...Finding) []string {
	var sentences []string
	for _, found := range findings {
		if found != nil {
			sentences = append(sentences, found.String())
		}
	}
	return sentences
}

// A Reference is what a round is compared with, as a sentence names it.
type Reference string

// The references.
const (
	Baseline Reference = "the baseline"
	BaseArm  Reference = "the base arm"
)

// A Change is a figure in the reference and now.
type Change struct{ Before, Now float64 }

// millis words a change in a duration.
func (c Change) millis() string {
	return fmt.Sprintf("from %s to %s", words.Millis(c.Before), words.Millis(c.Now))
}

// Requests counts what became of the requests of an attempt.
type Requests struct {
	// Failed includes TimedOut and TurnedAway, the rate limits that count. It leaves out RateLimited and KeyRefused.
	Answered, Failed, TimedOut, TurnedAway, RateLimited, KeyRefused int
}

func (r Requests) sent() int { return r.Answered + r.Failed + r.RateLimited + r.KeyRefused }

// failures says how many of the requests failed, and how.
func (r Requests) failures() string {
	counted := fmt.Sprintf("%s of %s", words.Count(r.Failed), words.Plural(r.Answered+r.Failed, "request"))
	switch {
	case r.TurnedAway > 0:
		return fmt.Sprintf("%s failed (%s met a rate limit)", counted, words.Count(r.TurnedAway))
	case r.TimedOut == 0:
		return counted + " failed"
	case r.TimedOut == r.Failed:
		return counted + " timed out"
	default:
		return fmt.Sprintf("%s failed (%s timed out)", counted, words.Count(r.TimedOut))
	}
}
