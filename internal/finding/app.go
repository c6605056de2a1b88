package finding

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// What a change to a served app did, as the model behind it saw. A Cost is in milliseconds.

func cost(ms float64) string { return "(+" + words.Millis(ms) + ")" }

// SerialCall is a first text that waits for more Calls, one after another.
type SerialCall struct {
	Calls Change
	// Share is the cached share of the input, if its fall has a part in the Cost.
	Share Change
	Cost  float64
}

func (f SerialCall) clause() string {
	did := "a second model call now runs before the first text"
	if f.Calls != (Change{1, 2}) {
		did = fmt.Sprintf("%s model calls now run one after another before the first text, up from %s", whole(f.Calls.Now), whole(f.Calls.Before))
	}
	if f.Share != (Change{}) {
		return did + ", and " + BrokenPrefix{Share: f.Share, Cost: f.Cost}.clause()
	}
	return did + " " + cost(f.Cost)
}

// HeldBack is an app that shows the answer only once it has all of it.
type HeldBack struct{ Cost float64 }

func (f HeldBack) clause() string {
	return "the app now holds the answer back until the model has finished " + cost(f.Cost)
}

// BrokenPrefix is a cached Share of the input that fell. Part is where prompts now stop being alike, if that is early.
type BrokenPrefix struct {
	Part  string
	Share Change
	Cost  float64
}

func (f BrokenPrefix) clause() string {
	fell := fmt.Sprintf("fell from %s to %s %s", words.Percent(f.Share.Before), words.Percent(f.Share.Now), cost(f.Cost))
	if f.Part == "" {
		return "the cached share of the prompt " + fell
	}
	return fmt.Sprintf("the prompt's start now changes in %s, so the cached share %s", safe.Code(f.Part), fell)
}

// MorePrompt is an app that sends its model more Tokens.
type MorePrompt struct {
	Tokens Change
	Cost   float64
}

func (f MorePrompt) clause() string {
	return fmt.Sprintf("the prompt that the app sends grew from %s to %s tokens %s", whole(f.Tokens.Before), whole(f.Tokens.Now), cost(f.Cost))
}

// OwnTime is an app that takes longer by itself.
type OwnTime Change

func (f OwnTime) clause() string {
	return fmt.Sprintf("the app's own time before the first text grew %s %s", Change(f).millis(), cost(f.Now-f.Before))
}

// RunsOn is a model that goes on for longer after the client has left.
type RunsOn Change

func (f RunsOn) clause() string {
	return fmt.Sprintf("a hang-up is no longer passed on: the model runs on for %s after the client has left, against %s before",
		words.Millis(f.Now), words.Millis(f.Before))
}

// Bypassed is an app that answered without the model that stood behind it.
type Bypassed struct {
	Base bool
	// Unasked counts those of its Answers.
	Unasked, Answers int
}

func (f Bypassed) String() string {
	who := "The app"
	if f.Base {
		who = "The base"
	}
	did := " answered"
	if f.Unasked < f.Answers {
		did = fmt.Sprintf(" answered %s of %s", words.Count(f.Unasked), words.Plural(f.Answers, "request"))
	}
	return who + did + " without asking `[upstream]` for an answer, so it may have used a real model unseen."
}
