// Package finding holds what the gate can find, a type for each thing, and the
// sentence that says it. In a sentence, backticks enclose text from a server or a user.
package finding

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Finding is one thing that the gate found. String gives it as whole sentences.
type Finding interface{ String() string }

// A Sentence holds a finding, or none, as data. It becomes words only when it is written out.
type Sentence struct{ Finding Finding }

// Of wraps a finding, which may be nil.
func Of(found Finding) Sentence { return Sentence{found} }

// IsZero reports whether there is no finding.
func (s Sentence) IsZero() bool { return s.Finding == nil }

func (s Sentence) String() string {
	if s.IsZero() {
		return ""
	}
	return s.Finding.String()
}

// MarshalText gives the words.
func (s Sentence) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Equal reports whether both hold the same finding, figures included.
func (s Sentence) Equal(other Sentence) bool { return reflect.DeepEqual(s.Finding, other.Finding) }

// Alike reports whether the findings differ at most in their figures.
func (s Sentence) Alike(other Sentence) bool {
	return reflect.TypeOf(s.Finding) == reflect.TypeOf(other.Finding) && slices.Equal(subjectOf(s.Finding), subjectOf(other.Finding))
}

// subjectOf tells apart the findings of one type that are about different things.
func subjectOf(found Finding) []string {
	switch f := found.(type) {
	case Signal:
		return append([]string{f.Name}, f.Fresh...)
	case FailingTool:
		return []string{f.Name}
	case Version:
		return []string{f.Part, f.Before, f.Now}
	case Alias:
		return []string{f.ID, f.CountsAs}
	case TwoModels:
		return []string{f.Base, f.Head}
	case Reroute:
		return f.Strangers
	case Swap:
		return []string{f.Model}
	case AnswerLength:
		return []string{f.direction()}
	case TooFast:
		return []string{string(f.Metric)}
	case Creep:
		return []string{string(f.Metric)}
	default:
		return nil
	}
}

// Counts reports whether the finding opens with a count of one probe's requests.
func (s Sentence) Counts() bool {
	switch s.Finding.(type) {
	case Failing, RateLimited, Replayed, Textless:
		return true
	default:
		return false
	}
}

// Words returns the words of each sentence.
func Words(sentences []Sentence) []string {
	var all []string
	for _, sentence := range sentences {
		all = append(all, sentence.String())
	}
	return all
}

// An Oddity makes a round too unlike the baseline's to join them unseen. Why says it without the advice that a check adds.
type Oddity interface {
	Finding
	Why() string
}

// A Reference is what a round is compared with, as a sentence names it.
type Reference string

// The references.
const (
	Baseline Reference = "the baseline"
	BaseArm  Reference = "the base arm"
	// EarlierRounds are those of a history.
	EarlierRounds Reference = "earlier rounds"
)

// A Change is a figure in the reference and now.
type Change struct{ Before, Now float64 }

// Rise is how much the figure grew.
func (c Change) Rise() float64 { return c.Now - c.Before }

// millis words a change in a duration.
func (c Change) millis() string {
	return fmt.Sprintf("from %s to %s", words.Millis(c.Before), words.Millis(c.Now))
}

// Requests counts what became of the requests of an attempt.
type Requests struct {
	// Failed includes TimedOut and TurnedAway, the rate limits that count. It leaves out RateLimited and KeyRefused.
	Answered, Failed, TimedOut, TurnedAway, RateLimited, KeyRefused int
}

// SomeFailed reports whether any request failed in a way that counts.
func (r Requests) SomeFailed() bool { return r.Failed > 0 }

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
