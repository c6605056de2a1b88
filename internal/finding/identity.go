package finding

import (
	"cmp"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Reroute is answers from models that the reference lacks.
type Reroute struct {
	Strangers, Known   []string
	Rerouted, Answered int
	Silent             bool
	Reference          Reference
}

func (f Reroute) String() string {
	who := safe.CodeList(f.Strangers) + " answered"
	if f.Rerouted < f.Answered {
		who += fmt.Sprintf(" %d of %d requests (%s)", f.Rerouted, f.Answered, words.Percent(float64(f.Rerouted)/float64(f.Answered)))
	}
	cause := fmt.Sprintf("Another model is answering: %s, where %s has %s", who, f.Reference, safe.CodeList(f.Known))
	if f.Silent {
		return cause + ", although the requested model is the same."
	}
	return cause + ", and the requested model changed too."
}

// TwoModels is a paired round whose arms were asked for different models.
type TwoModels struct{ Base, Head string }

func (f TwoModels) String() string {
	return fmt.Sprintf("The arms were asked for different models (base %s, head %s), "+
		"so their latency is compared and the difference is no reroute.",
		safe.Code(f.Base), safe.Code(f.Head))
}

// NotGated is latency that a reroute sets aside.
type NotGated struct{}

func (NotGated) String() string {
	return "Latency is shown but not gated until a new baseline is recorded."
}

// PartlyJudged is a round in which only some answers came from the reference's model.
type PartlyJudged struct {
	Judged, Others int
	// Wait goes from the reference's TTFT to that of the others.
	Wait      Change
	Reference Reference
}

func (f PartlyJudged) String() string {
	return fmt.Sprintf("Only the %s that %s's model answered are judged. The other %d had a median TTFT of %s, against %s in %[2]s.",
		words.Plural(f.Judged, "run"), f.Reference, f.Others, words.Millis(f.Wait.Now), words.Millis(f.Wait.Before))
}

// Unverified is an endpoint that says no more of its model than the request did.
type Unverified struct{}

func (Unverified) String() string {
	return "The model's identity cannot be verified: the endpoint names none or may only echo the requested one, " +
		"so a swap behind that name would not show as a reroute."
}

// Signal is a weaker sign of identity with values that the reference never showed.
type Signal struct {
	Name              string
	Fresh, Known      []string
	Affected, Answers int
	Reference         Reference
}

func (f Signal) String() string {
	return fmt.Sprintf("The signal %s is %s in %d of %d answers, where %s has %s. That alone is no reroute, so they are judged as usual.",
		safe.Code(f.Name), safe.CodeList(f.Fresh), f.Affected, f.Answers, f.Reference, cmp.Or(safe.CodeList(f.Known), "none"))
}

// PromptTokens is another token count for the same prompt.
type PromptTokens Change

func (f PromptTokens) String() string {
	return fmt.Sprintf("The prompt's token count changed from %s to %s: text may be added on the way, "+
		"or another template or tokenizer may be in use.",
		whole(f.Before), whole(f.Now))
}

// Version is a part behind the endpoint whose version changed.
type Version struct{ Part, Before, Now string }

func (f Version) String() string {
	return fmt.Sprintf("The version of %s changed from %s to %s: revalidate, and record a new baseline if these timings are as intended.",
		safe.Code(f.Part), safe.Code(f.Before), safe.Code(f.Now))
}

// Alias is an ID that counts as another.
type Alias identity.Alias

func (f Alias) String() string {
	if f.SameWeights {
		return fmt.Sprintf("%s answered in place of %s. The fingerprint shows the same weights, so they count as one model "+
			"and their latency is compared. Record a round to keep the new name.", safe.Code(f.ID), safe.Code(f.CountsAs))
	}
	if f.Pattern == "" {
		return fmt.Sprintf("%s and %s differ only in their folder, so they count as one model and their latency is compared.",
			safe.Code(f.ID), safe.Code(f.CountsAs))
	}
	return fmt.Sprintf("%s answered in place of %s. Both match %s in `same_model`, so they count as one model and their latency is compared.",
		safe.Code(f.ID), safe.Code(f.CountsAs), safe.Code(f.Pattern))
}
