package view

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/text/words"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

// roundNotes word what happened while a live round was sent.
func (c Check) roundNotes() (notes []string) {
	events, verdict := c.Events, c.Verdict
	if events.Deadline > 0 {
		note := fmt.Sprintf("The deadline of %s ended the check, which judged the runs that it had.", words.Duration(events.Deadline))
		if verdict == gate.Regression {
			note += " No time was left to measure a second time."
		}
		notes = append(notes, note)
	}
	if events.GaveUp != nil && verdict != gate.Inconclusive { // An inconclusive check has the reason in its headline.
		notes = append(notes, fmt.Sprintf("The round stopped early: %v", events.GaveUp))
	}
	if events.SecondStopped != nil {
		notes = append(notes, fmt.Sprintf("The second attempt stopped, so the first one stands: %v", events.SecondStopped))
	}
	if events.SecondLagged {
		notes = append(notes, "The sending machine could not keep up in the second attempt, so the first one stands.")
	}
	notes = slices.Concat(notes, c.upstreamNotes(), events.Remarks)
	for _, missing := range events.NoFingerprints {
		notes = append(notes, progress.FingerprintSentence(missing))
	}
	for _, why := range events.Failures {
		if !errors.Is(events.GaveUp, probe.ReasonError(why)) {
			notes = append(notes, "A request failed: "+why)
		}
	}
	return notes
}
