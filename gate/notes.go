package gate

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// notes gathers what a reader should know beside the verdict, the weightiest first.
func (t trial) notes(a attempt, result ProbeResult) []finding.Finding {
	notes := append(t.rerouteNotes(a, result), replayed(a.sent))
	notes = append(notes, t.versionChanges()...)
	if a.gated {
		notes = append(notes, a.creepNote(result), a.improvementNote(result), a.failureNote(result), a.deliveryNote(result), t.wildNote(a))
	}
	if a.gated && !t.comparesTwoModels() {
		notes = append(append(notes, a.promptNote()), a.signalNotes()...)
	}
	if tokens := (finding.Change{Before: a.before.outputTokens, Now: a.now.outputTokens}); changed(tokens.Before, tokens.Now) {
		notes = append(notes, finding.AnswerLength{Tokens: tokens, Reference: a.against()})
	}
	if limited := requestsOf(a.sent).RateLimited; limited > 0 {
		notes = append(notes, finding.RateLimited(limited))
	}
	if result.IdentityUnverified {
		notes = append(notes, finding.Unverified{})
	}
	return notes
}

func (c comparison) against() finding.Reference {
	if c.paired {
		return finding.BaseArm
	}
	return finding.Baseline
}

func replayed(samples []Sample) finding.Finding {
	cached := filter(answers(samples), metric.Replayed)
	if len(cached) == 0 {
		return nil
	}
	header := slices.Min(slices.Collect(maps.Keys(signalValues(cached)[metric.SignalResponseCache])))
	return finding.Replayed{Replayed: len(cached), Answers: count(samples, metric.Answered), Header: header}
}

// versionChanges names the parts whose version is not that of the baseline's latest round.
func (t trial) versionChanges() []finding.Finding {
	if t.paired() {
		return nil
	}
	before, now := t.rounds[len(t.rounds)-1].Versions, t.Current.Versions
	var notes []finding.Finding
	for _, part := range slices.Sorted(maps.Keys(now)) {
		if bothKnownAndUnequal(before[part], now[part]) {
			notes = append(notes, finding.Version{Part: part, Before: before[part], Now: now[part]})
		}
	}
	return notes
}

func (a attempt) creepNote(result ProbeResult) finding.Finding {
	if result.Verdict != Pass || a.paired || a.withinFirstRounds() {
		return nil
	}
	if len(a.reference) < FirstRounds {
		return finding.YoungBaseline{Rounds: len(a.reference)}
	}
	if creep, ok := a.crept(result.Creep, Suspect); ok {
		return creep
	}
	return nil
}

func (a attempt) improvementNote(result ProbeResult) finding.Finding {
	improved := result.Metrics[TTFT].Status == Improved || result.Metrics[Gap].Status == Improved
	if !improved || result.Verdict != Pass || a.paired {
		return nil
	}
	return finding.Faster{}
}

func (a attempt) failureNote(result ProbeResult) finding.Finding {
	if result.Reason == ReasonErrors || count(a.sent, failed) == 0 {
		return nil
	}
	return a.failing()
}

// deliveryNote is about how the answer is cut up and spread over time.
func (c comparison) deliveryNote(result ProbeResult) finding.Finding {
	_, gapMeasured := c.found[Gap]
	switch {
	case result.Reason == ReasonBuffering:
		return nil
	case c.burst():
		return c.buffering()
	case c.unbuffered() && c.now.streaming > collapse*c.before.streaming:
		return finding.Unbuffered{}
	case c.chunkGrowth() != 1 && c.countsTokens():
		return finding.ChunkSize{Before: c.before.tokensPerChunk, Now: c.now.tokensPerChunk}
	case c.chunkGrowth() != 1:
		return finding.ChunkCount{Before: c.before.chunks, Now: c.now.chunks}
	case !gapMeasured && grew(c.before.gen, c.now.gen) && c.now.gen-c.before.gen > noticeable:
		return finding.UngatedGeneration{Before: c.before.gen, Now: c.now.gen}
	default:
		return nil
	}
}

// promptNote allows for the few tokens by which a cache-busting prefix varies.
func (c comparison) promptNote() finding.Finding {
	if c.before.inputTokens == 0 || c.now.inputTokens == 0 {
		return nil
	}
	seen := metric.InputTokens.Of(answers(c.reference...))
	if c.now.inputTokens >= slices.Min(seen) && c.now.inputTokens <= slices.Max(seen) {
		return nil
	}
	return finding.PromptTokens{Before: c.before.inputTokens, Now: c.now.inputTokens}
}

func (t trial) wildNote(a attempt) finding.Finding {
	for _, m := range metric.Table {
		if f := a.found[m.Key]; len(f.wild) > 0 && !m.IsShare {
			farthest := f.wild[0]
			return finding.WildRounds{
				Count: len(f.wild), ID: t.rounds[farthest.round].ID, Number: farthest.round + 1,
				Metric: m, Value: exp(farthest.Value), Rest: f.baseline,
			}
		}
	}
	return nil
}
