package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// notes gathers what a reader should know beside the verdict, the weightiest first.
func (t trial) notes(a attempt, result ProbeResult) []string {
	notes := t.rerouteNotes(a, result)
	notes = append(notes, t.versionChanges()...)
	if a.gated {
		notes = append(notes, a.creepNote(result), a.improvementNote(result), a.failureNote(result), a.deliveryNote(result))
		notes = append(notes, t.wildNotes(a)...)
	}
	if a.gated && !t.comparesTwoModels() {
		notes = append(notes, a.promptNote())
		notes = append(notes, a.signalNotes()...)
	}
	notes = append(notes, a.answerNote(), a.rateLimitNote())
	if result.IdentityUnverified {
		notes = append(notes, "The model's identity cannot be verified: the endpoint names none or may only echo the requested one, so a swap behind that name would not show as a reroute.")
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

func (t trial) rerouteNotes(a attempt, result ProbeResult) []string {
	switch {
	case t.comparesTwoModels():
		return []string{fmt.Sprintf("The arms were asked for different models (base %s, head %s), so their latency is compared and the difference is no reroute.",
			quoted(t.Against.Model), quoted(t.Current.Model))}
	case len(a.rerouted) == 0:
		return nil
	case !a.gated && t.paired():
		return []string{"Latency is shown but not gated while different models answer in the two arms."}
	case !a.gated:
		return []string{"Latency is shown but not gated until a new baseline is recorded."}
	}
	var notes []string
	if result.Verdict == Regression {
		notes = append(notes, t.rerouteCause(a))
	}
	return append(notes, fmt.Sprintf("Only the %s that %s's model answered are judged. The other %d had a median TTFT of %s, against %s in %[2]s.",
		plural(len(a.current), "run"), a.referenceName(), len(a.rerouted), millis(figure(Sample.ttft).median(a.rerouted)), millis(a.before.ttft)))
}

// versionChanges names the parts whose version is not that of the baseline's latest round.
func (t trial) versionChanges() []string {
	if t.paired() {
		return nil
	}
	before, now := t.rounds[len(t.rounds)-1].Versions, t.Current.Versions
	var notes []string
	for _, part := range slices.Sorted(maps.Keys(now)) {
		if was := before[part]; bothKnownAndUnequal(was, now[part]) {
			notes = append(notes, fmt.Sprintf("The version of %s changed from %s to %s: revalidate, and record a new baseline if these timings are as intended.",
				quoted(part), quoted(was), quoted(now[part])))
		}
	}
	return notes
}

func (a attempt) creepNote(result ProbeResult) string {
	if result.Verdict != Pass || a.paired || a.withinFirstRounds() {
		return ""
	}
	if len(a.reference) < firstRounds {
		return fmt.Sprintf("A suspect round is not added to the baseline automatically. If nothing has changed, record one like it: with %s, the baseline does not yet know a slow day.",
			plural(len(a.reference), "round"))
	}
	if growth, ok := a.crept(result.Creep, Suspect); ok {
		return "Latency may be creeping up: " + growth + ". This round is not added to the baseline automatically."
	}
	return ""
}

// improvementNote warns that a baseline of both speeds would let the slower one back in.
func (a attempt) improvementNote(result ProbeResult) string {
	improved := result.Metrics[TTFT].Status == Improved || result.Metrics[Gap].Status == Improved
	if !improved || result.Verdict != Pass || a.paired {
		return ""
	}
	return "The endpoint is clearly faster than the baseline. If that lasts, start the baseline anew, or a return to the old speed will pass."
}

func (a attempt) failureNote(result ProbeResult) string {
	if result.Reason == ReasonErrors || count(a.sent, Sample.failed) == 0 {
		return ""
	}
	return fmt.Sprintf("%s, against %s in %s.", failures(a.sent), percent(a.found[Errors].baseline), a.referenceName())
}

func (a attempt) rateLimitNote() string {
	if limited := count(a.sent, Sample.rateLimited); limited > 0 {
		return plural(limited, "request") + " met a rate limit, which is never held against the endpoint."
	}
	return ""
}

// deliveryNote is about how the answer is cut up and spread over time.
func (c comparison) deliveryNote(result ProbeResult) string {
	_, gapMeasured := c.found[Gap]
	switch {
	case result.Reason == ReasonBuffering:
		return ""
	case c.burst():
		return fmt.Sprintf("The answer now arrives in one burst, as it does behind a buffering proxy; it used to stream for %s.", millis(c.before.streaming))
	case c.unbuffered() && c.now.streaming > collapse*c.before.streaming:
		return "The answer now streams where it used to arrive in one burst, so its gaps are no slowdown."
	case c.chunkGrowth() != 1 && c.countsTokens():
		return fmt.Sprintf("Chunking changed: a chunk holds %.1f tokens, was %.1f. Gap and stall are given at the old chunk size.",
			c.now.tokensPerChunk, c.before.tokensPerChunk)
	case c.chunkGrowth() != 1:
		return fmt.Sprintf("Chunking changed, or the answer got shorter: it has %.0f chunks, was %.0f, and there are no token counts to tell. Gap and stall are given at the old number of chunks.",
			c.now.chunks, c.before.chunks)
	case !gapMeasured && grew(c.before.gen, c.now.gen) && c.now.gen-c.before.gen > noticeable:
		return fmt.Sprintf("The answer took %s after its first token, was %s. Without chunk times on both sides that is not gated.", millis(c.now.gen), millis(c.before.gen))
	default:
		return ""
	}
}

func (c comparison) answerNote() string {
	if !changed(c.before.outputTokens, c.now.outputTokens) {
		return ""
	}
	direction := "shorter"
	if c.now.outputTokens > c.before.outputTokens {
		direction = "longer"
	}
	return fmt.Sprintf("The answer got %s: %.0f tokens, against %.0f in %s.", direction, c.now.outputTokens, c.before.outputTokens, c.referenceName())
}

// promptNote allows for the few tokens by which a cache-busting prefix varies.
func (c comparison) promptNote() string {
	if c.before.inputTokens == 0 || c.now.inputTokens == 0 {
		return ""
	}
	seen := figure(Sample.inputTokens).of(answers(c.reference...))
	if c.now.inputTokens >= slices.Min(seen) && c.now.inputTokens <= slices.Max(seen) {
		return ""
	}
	return fmt.Sprintf("The prompt's token count changed from %.0f to %.0f: text may be added on the way, or another template or tokenizer may be in use.",
		c.before.inputTokens, c.now.inputTokens)
}

// signalNotes tells of the weaker signs of identity that the reference never showed.
func (c comparison) signalNotes() []string {
	current := answers(c.current)
	before, now := signalValues(answers(c.reference...)), signalValues(current)
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		fresh := slices.DeleteFunc(slices.Sorted(maps.Keys(now[name])), func(value string) bool { return before[name][value] > 0 })
		affected := 0
		for _, value := range fresh {
			affected += now[name][value]
		}
		if affected > 0 {
			notes = append(notes, fmt.Sprintf("The signal %s is %s in %d of %d answers, where %s has %s. That alone is no reroute, so they are judged as usual.",
				quoted(name), quotedList(fresh), affected, len(current), c.referenceName(),
				cmp.Or(quotedList(slices.Sorted(maps.Keys(before[name]))), "none")))
		}
	}
	return notes
}

// signalValues counts the answers by signal and value.
func signalValues(answers []Sample) map[string]map[string]int {
	counts := map[string]map[string]int{}
	for _, sample := range answers {
		for name, value := range sample.Signals {
			if counts[name] == nil {
				counts[name] = map[string]int{}
			}
			counts[name][value]++
		}
	}
	return counts
}

func (t trial) wildNotes(a attempt) []string {
	for _, subject := range durationNames {
		f := a.found[subject.metric]
		if len(f.wild) == 0 {
			continue
		}
		farthest := f.wild[0]
		name := fmt.Sprint("number ", farthest.round+1)
		if id := t.rounds[farthest.round].ID; id != "" {
			name = quoted(id)
		}
		return []string{fmt.Sprintf("Left out of the baseline as wild: %s. In round %s, %s was %s, against %s in the rest.",
			plural(len(f.wild), "round"), name, subject.name, millis(exp(farthest.Value)), millis(f.baseline))}
	}
	return nil
}

func confirmationNote(confirmed bool) string {
	if confirmed {
		return "A second attempt confirmed the slowdown."
	}
	return "The first attempt was slower, but a second one was not, so the check does not fail on it."
}

func unconfirmedNote(second []Sample) string {
	return fmt.Sprintf("The second attempt could not be compared (%d of %s answered), so the first one stands.",
		count(second, Sample.answered), plural(len(second), "request"))
}
