package finding

import (
	"fmt"
	"time"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// YoungBaseline is a suspect round against a baseline of few Rounds.
type YoungBaseline struct{ Rounds int }

func (f YoungBaseline) String() string {
	return fmt.Sprintf("A suspect round is not added to the baseline automatically. If nothing has changed, record one like it: "+
		"with %s, the baseline does not yet know a slow day.",
		words.Plural(f.Rounds, "round"))
}

// Faster warns that a baseline of both speeds would let the slower one back in.
type Faster struct{}

func (Faster) String() string {
	return "The endpoint is clearly faster than the baseline. If that lasts, start the baseline anew, or a return to the old speed will pass."
}

// ColdRun is the wait of a probe's first request, which is many times what it was.
type ColdRun Change

func (f ColdRun) String() string {
	return fmt.Sprintf("The cold run, which is the first request, waited %s for its first token, against %s before. "+
		"One request fails nothing, but look for new work after a start, such as loading or compiling.",
		words.Millis(f.Now), words.Millis(f.Before))
}

// RateLimited counts the requests that met a rate limit.
type RateLimited int

func (f RateLimited) String() string {
	return words.Plural(int(f), "request") + " met a rate limit (429), which counts as your own quota and not as a failure."
}

// Replayed is answers that came from a response cache, as the Header said.
type Replayed struct {
	Replayed, Answers int
	Header            string
}

func (f Replayed) String() string {
	return fmt.Sprintf("%d of %s came from a response cache, as the header %s says, so their timings are not the model's. "+
		"Turn the cache off for these requests.",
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
	return fmt.Sprintf("Chunking changed: a chunk holds %.1f tokens, was %.1f. Gaps and pauses are judged at the old chunk size.",
		f.Now, f.Before)
}

// ChunkCount is fewer chunks, where no token count tells why.
type ChunkCount Change

func (f ChunkCount) String() string {
	return fmt.Sprintf("Chunking changed, or the answer got shorter: it has %s chunks, was %s, and there are no token counts to tell. "+
		"Gaps and pauses are judged at the old number of chunks.",
		whole(f.Now), whole(f.Before))
}

// Bunching is a change in the chunks that arrive together.
type Bunching Change

func (f Bunching) String() string {
	return fmt.Sprintf("Chunking changed: %.1f chunks arrive together, was %.1f. The longest pause is given for the old batches.",
		f.Now, f.Before)
}

// AnswerLength is a change in the length of the answer.
type AnswerLength struct {
	Change
	Unit      string
	Reference Reference
}

// Shrank reports whether only a fraction of the answer is left.
func (f AnswerLength) Shrank() bool { return f.Now > 0 && f.Now <= f.Before/2 }

func (f AnswerLength) direction() string {
	if f.Now > f.Before {
		return "longer"
	}
	return "shorter"
}

func (f AnswerLength) String() string {
	return fmt.Sprintf("The answer got %s: %s %s, against %s in %s.", f.direction(), whole(f.Now), f.Unit, whole(f.Before), f.Reference)
}

// WildRounds are rounds of the baseline that were left out. The rest is of the farthest.
type WildRounds struct {
	Count int
	// ID is empty for a round without one, which then goes by its Number.
	ID          string
	Number      int
	Metric      metric.Key
	Value, Rest float64
}

func (f WildRounds) String() string {
	name := fmt.Sprint("number ", f.Number)
	if f.ID != "" {
		name = safe.Code(f.ID)
	}
	return fmt.Sprintf("Left out of the comparison for lying far from the rest of the baseline: %s. In round %s, %s was %s, "+
		"against %s in the rest.",
		words.Plural(f.Count, "round"), name, metric.Of(f.Metric).Subject, metric.Of(f.Metric).Format(f.Value),
		metric.Of(f.Metric).Format(f.Rest))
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

// Shrunk is an answer of which only a fraction is left.
type Shrunk AnswerLength

// Why makes it an Oddity.
func (f Shrunk) Why() string { return AnswerLength(f).String() }

func (f Shrunk) String() string {
	return f.Why() + " Check that it is still a real answer: such a round is not added to the baseline automatically."
}

// TooFast is a round that is faster than an unchanged endpoint plausibly gets.
type TooFast Grew

// Why makes it an Oddity.
func (f TooFast) Why() string {
	return fmt.Sprintf("The endpoint is clearly faster: %s fell from %s to %s.",
		metric.Of(f.Metric).Subject, metric.Of(f.Metric).Format(f.Before), metric.Of(f.Metric).Format(f.Now))
}

func (f TooFast) String() string {
	return f.Why() + " A cache or a lighter model can cause that, so such a round is not added to the baseline automatically. " +
		"If the speed is real, start the baseline anew, or a return to the old speed will pass."
}

// OldBaseline is a baseline whose Latest round is months old.
type OldBaseline struct {
	Latest time.Time
	Age    time.Duration
}

func (f OldBaseline) String() string {
	const month = 30 * 24 * time.Hour
	return fmt.Sprintf("The baseline is %s old: its latest round is from %s. Record a few new rounds, "+
		"so that it knows the endpoint as it is today.",
		words.Plural(int(f.Age/month), "month"), f.Latest.UTC().Format("2 January 2006"))
}
