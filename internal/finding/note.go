package finding

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// YoungBaseline is a suspect round against a baseline of few Rounds.
type YoungBaseline struct{ Rounds int }

func (f YoungBaseline) String() string {
	return fmt.Sprintf("A suspect round is not added to the baseline automatically. If nothing has changed, record one like it: with %s, the baseline does not yet know a slow day.",
		words.Plural(f.Rounds, "round"))
}

// Faster warns that a baseline of both speeds would let the slower one back in.
type Faster struct{}

func (Faster) String() string {
	return "The endpoint is clearly faster than the baseline. If that lasts, start the baseline anew, or a return to the old speed will pass."
}

// RateLimited counts the requests that met a rate limit.
type RateLimited int

func (f RateLimited) String() string {
	return words.Plural(int(f), "request") + " met a rate limit, which is never held against the endpoint."
}

// Replayed is answers that came from a response cache, as the Header said.
type Replayed struct {
	Replayed, Answers int
	Header            string
}

func (f Replayed) String() string {
	return fmt.Sprintf("%d of %s came from a response cache, as the header %s says, so their timings are not the model's. Turn the cache off for these requests.",
		f.Replayed, words.Plural(f.Answers, "answer"), safe.Code(f.Header))
}

// Unbuffered is an answer that streams where it came at once.
type Unbuffered struct{}

func (Unbuffered) String() string {
	return "The answer now streams where it used to arrive in one burst, so its gaps are no slowdown."
}

// ChunkSize is a change in the tokens that a chunk holds.
type ChunkSize Change

func (f ChunkSize) String() string {
	return fmt.Sprintf("Chunking changed: a chunk holds %.1f tokens, was %.1f. Gap and stall are given at the old chunk size.", f.Now, f.Before)
}

// ChunkCount is fewer chunks, where no token count tells why.
type ChunkCount Change

func (f ChunkCount) String() string {
	return fmt.Sprintf("Chunking changed, or the answer got shorter: it has %s chunks, was %s, and there are no token counts to tell. Gap and stall are given at the old number of chunks.",
		whole(f.Now), whole(f.Before))
}

// UngatedGeneration is a longer stream in rows without chunk times.
type UngatedGeneration Change

func (f UngatedGeneration) String() string {
	return fmt.Sprintf("The answer took %s after its first token, was %s. Without chunk times on both sides that is not gated.", words.Millis(f.Now), words.Millis(f.Before))
}

// AnswerLength is a change in the tokens of the answer.
type AnswerLength struct {
	Tokens    Change
	Reference Reference
}

func (f AnswerLength) String() string {
	direction := "shorter"
	if f.Tokens.Now > f.Tokens.Before {
		direction = "longer"
	}
	return fmt.Sprintf("The answer got %s: %s tokens, against %s in %s.", direction, whole(f.Tokens.Now), whole(f.Tokens.Before), f.Reference)
}

// WildRounds are rounds of the baseline that were left out. The rest is of the farthest.
type WildRounds struct {
	Count int
	// ID is empty for a round without one, which then goes by its Number.
	ID          string
	Number      int
	Metric      metric.Metric
	Value, Rest float64
}

func (f WildRounds) String() string {
	name := fmt.Sprint("number ", f.Number)
	if f.ID != "" {
		name = safe.Code(f.ID)
	}
	return fmt.Sprintf("Left out of the baseline as wild: %s. In round %s, %s was %s, against %s in the rest.",
		words.Plural(f.Count, "round"), name, f.Metric.Subject, f.Metric.Format(f.Value), f.Metric.Format(f.Rest))
}

// Confirmed tells whether a second attempt showed the slowdown too.
type Confirmed bool

func (f Confirmed) String() string {
	if f {
		return "A second attempt confirmed the slowdown."
	}
	return "The first attempt was slower, but a second one was not, so the check does not fail on it."
}

// Unconfirmed is a second attempt that could not be compared.
type Unconfirmed Requests

func (f Unconfirmed) String() string {
	return fmt.Sprintf("The second attempt could not be compared (%d of %s answered), so the first one stands.",
		f.Answered, words.Plural(Requests(f).sent(), "request"))
}
