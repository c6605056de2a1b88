package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Swap is a model that behaves otherwise under the same ID. Only the server's own list can name a cause.
type Swap struct {
	identity.Swap
	Reference Reference
}

func (f Swap) String() string {
	if len(f.Listed) > 0 {
		return fmt.Sprintf("Other weights answer as %s: %s.", safe.Code(f.Model), f.Evidence())
	}
	return fmt.Sprintf("The behaviour of %s changed, although its ID did not: %s.", safe.Code(f.Model), f.Evidence())
}

// Evidence says in clauses what changed.
func (f Swap) Evidence() string {
	var clauses []string
	// The size and the digest change with whatever stands before them.
	if len(f.Listed) > 0 {
		clauses = append(clauses, f.listed(f.Listed[0]))
	}
	if len(f.Tokens) > 0 {
		most := slices.MaxFunc(f.Tokens, func(a, b identity.Change[int]) int { return apart(a) - apart(b) })
		clauses = append(clauses, fmt.Sprintf("a fixed text counts as %s, against %d in %s",
			words.Plural(most.Current, "token"), most.Baseline, f.Reference))
	}
	if f.Shift > 0 {
		clauses = append(clauses, fmt.Sprintf("on fixed prompts, the first token's log probabilities moved by %s, "+
			"where noise explains up to %s", figure(f.Shift), figure(f.Limit)))
	}
	if f.Confirmed && len(f.Listed) == 0 {
		clauses = append(clauses, "asking again confirmed it")
	}
	return strings.Join(clauses, "; ")
}

func apart(c identity.Change[int]) int { return max(c.Current-c.Baseline, c.Baseline-c.Current) }

func figure(nats float64) string { return strconv.FormatFloat(nats, 'f', -1, 64) }

func (f Swap) listed(change identity.Change[string]) string {
	before, notBefore := strconv.Atoi(change.Baseline)
	now, notNow := strconv.Atoi(change.Current)
	switch {
	case change.Name == identity.FactDigest:
		change.Baseline, change.Current = identity.ShortDigest(change.Baseline), identity.ShortDigest(change.Current)
	case notBefore == nil && notNow == nil && (change.Name == identity.FactParameters || change.Name == identity.FactBytes):
		return fmt.Sprintf("the server lists %s %s, against %s in %s", words.Count(now), change.Name, words.Count(before), f.Reference)
	}
	return fmt.Sprintf("the server lists their %s as %s, against %s in %s",
		change.Name, safe.Code(change.Current), safe.Code(change.Baseline), f.Reference)
}

// Checked is the signs of a fingerprint that showed no change.
type Checked struct {
	Signs     []identity.Sign
	Reference Reference
}

var signNames = map[identity.Sign]string{
	identity.SignListed:    "the weights that the server lists",
	identity.SignTokenizer: "token counts",
	identity.SignLogprobs:  "the first token's log probabilities",
}

func (f Checked) String() string {
	names := make([]string, len(f.Signs))
	for i, sign := range f.Signs {
		names[i] = signNames[sign]
	}
	list := words.List(names)
	if slices.Equal(f.Signs, []identity.Sign{identity.SignTokenizer}) {
		list += " only, which the models of one family share"
	}
	return fmt.Sprintf("The model's fingerprint matches %s's. Checked: %s.", f.Reference, list)
}

// Uncompared is a fingerprint that the reference has nothing to set beside.
type Uncompared struct{ Reference Reference }

func (f Uncompared) String() string {
	if f.Reference == BaseArm {
		return "The model's fingerprint was not checked: the base arm gave none for this ID."
	}
	return "The model's fingerprint was not checked: the baseline has none for this ID until a round with one is recorded."
}

// SwapCleared is a change in the fingerprint that asking again did not show.
type SwapCleared struct{}

func (SwapCleared) String() string {
	return "The model's fingerprint differed at first and matched when it was taken again, so it is no reroute. " +
		"The replicas behind this ID may not all be alike."
}

// Template is a chat template of another length.
type Template identity.Change[int]

func (f Template) String() string {
	return fmt.Sprintf("The chat template changed: a nearly empty request counts as %s, and did as %d. That alone is no reroute. "+
		"It moves log probabilities whatever the weights, so they were not compared.", words.Plural(f.Current, "token"), f.Baseline)
}
