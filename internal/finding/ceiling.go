package finding

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// LongerAnswer is an answer whose length explains why it ends later, but does not excuse so much.
type LongerAnswer struct {
	Factor float64
	Total  Change
}

func (f LongerAnswer) clause() string {
	return fmt.Sprintf("the answer is %.1f times as long, and the time for the whole of it grew %s", f.Factor, f.Total.millis())
}

// PerToken is a stream that is slower for each token, in chunks of another size. Adjusted is the gap at the earlier size.
type PerToken struct {
	Measured Change
	Adjusted float64
}

func (f PerToken) clause() string {
	return fmt.Sprintf("generation slowed: the gap between chunks went %s, which is %s for a chunk of the earlier size",
		f.Measured.millis(), words.Millis(f.Adjusted))
}

// SlowerPrompts names those of a probe's Prompts that take twice as long, by their Lines in rising order.
type SlowerPrompts struct {
	Lines     []int
	Prompts   int
	Reference Reference
}

func (f SlowerPrompts) String() string {
	const mostNamed = 20
	var named []string
	for _, line := range f.Lines[:min(len(f.Lines), mostNamed)] {
		named = append(named, strconv.Itoa(line))
	}
	list := strings.Join(named, ", ")
	if rest := len(f.Lines) - len(named); rest > 0 {
		list += fmt.Sprintf(" and %d more", rest)
	}
	if len(f.Lines) == 1 {
		return fmt.Sprintf("Of the %d prompts, the one on line %s takes at least twice as long as in %s.", f.Prompts, list, f.Reference)
	}
	return fmt.Sprintf("Of the %d prompts, those on lines %s take at least twice as long as in %s.", f.Prompts, list, f.Reference)
}
