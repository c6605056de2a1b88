package gate

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// notes gathers what a reader should know beside the verdict, the weightiest first.
func (t trial) notes(a *attempt, result ProbeResult) []finding.Finding {
	notes := append(t.rerouteNotes(a, result), replayed(a.sent))
	notes = slices.Concat(notes, t.aliasNotes(), t.versionChanges(), []finding.Finding{t.coldNote(), t.ageNote()})
	if a.gated {
		notes = append(notes, a.creepNote(result), a.improvementNote(result), a.deliveryNote(result), t.wildNote(a))
	}
	notes = append(notes, a.failureNote(result))
	if a.gated && !t.comparesTwoModels() && !t.edited() {
		notes = append(append(notes, a.promptNote()), a.signalNotes()...)
	}
	if length := a.answerLength(); changed(length.Before, length.Now) && (!length.Shrank() || len(result.Oddities) == 0) {
		notes = append(notes, length)
	}
	if limited := requestsOf(a.sent).RateLimited; limited > 0 {
		notes = append(notes, finding.RateLimited(limited))
	}
	notes = append(notes, t.fingerprintNotes(a)...)
	if result.IdentityUnverified && result.mayBeTheModel() {
		notes = append(notes, finding.Unverified{})
	}
	return notes
}

// mayBeTheModel reports whether another model could explain a regression, for all that the evidence says.
func (r ProbeResult) mayBeTheModel() bool {
	return (r.Reason == ReasonWait || r.Reason == ReasonGeneration) && r.Where != OnPath && r.Where != InApp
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

func (a *attempt) creepNote(result ProbeResult) finding.Finding {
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

func (a *attempt) improvementNote(result ProbeResult) finding.Finding {
	improved := result.Metrics[metric.TTFT].Status == Improved || result.Metrics[metric.Gap].Status == Improved
	if !improved || result.Verdict != Pass || a.paired || len(result.Oddities) > 0 {
		return nil
	}
	return finding.Faster{}
}

func (a *attempt) failureNote(result ProbeResult) finding.Finding {
	if result.Reason == ReasonErrors || count(a.sent, failed) == 0 {
		return nil
	}
	return a.failing()
}

// deliveryNote is about how the answer is cut up and spread over time.
func (c comparison) deliveryNote(result ProbeResult) finding.Finding {
	switch {
	case result.Reason == ReasonBuffering:
		return nil
	case c.heldBack():
		return c.buffering()
	case c.unbuffered():
		return finding.Unbuffered{}
	case c.chunkGrowth() != 1 && c.countsTokens():
		return finding.ChunkSize{Before: c.before.tokensPerChunk, Now: c.now.tokensPerChunk}
	case c.chunkGrowth() != 1:
		return finding.ChunkCount{Before: c.before.chunks, Now: c.now.chunks}
	case c.batchGrowth() > 1:
		return finding.Bunching{Before: c.before.chunksPerBurst, Now: c.now.chunksPerBurst}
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

func (t trial) wildNote(a *attempt) finding.Finding {
	for _, m := range metric.Table {
		if f := a.found[m.Key]; len(f.wild) > 0 && !m.IsShare {
			farthest := f.wild[0]
			return finding.WildRounds{
				Count: len(f.wild), ID: t.rounds[farthest.round].ID, Number: farthest.round + 1,
				Metric: m.Key, Value: exp(farthest.Value), Rest: f.baseline,
			}
		}
	}
	return nil
}

// ageNote says when the baseline's latest round is months older than this one.
func (t trial) ageNote() finding.Finding {
	latest := slices.MaxFunc(t.rounds, func(a, b Round) int { return a.Time.Compare(b.Time) }).Time
	if latest.IsZero() || t.Current.Time.Sub(latest) < oldBaseline {
		return nil
	}
	return finding.OldBaseline{Latest: latest, Age: t.Current.Time.Sub(latest)}
}

// answerLength is in tokens or, without them, in bytes of visible text. Reasoning
// may fill the tokens, so the bytes also tell where they alone changed.
func (c comparison) answerLength() finding.AnswerLength {
	tokens := finding.Change{Before: c.before.outputTokens, Now: c.now.outputTokens}
	length := finding.AnswerLength{Change: tokens, Unit: "tokens", Reference: c.against()}
	if !changed(length.Before, length.Now) && min(c.before.textBytes, c.now.textBytes) >= 1 {
		length.Change, length.Unit = finding.Change{Before: c.before.textBytes, Now: c.now.textBytes}, "bytes of text"
	}
	return length
}

func mostlyTextless(samples []Sample) bool {
	return float64(count(samples, metric.Textless)) > most*float64(count(samples, metric.Answered))
}

// oddities are what makes a passing round too unlike the baseline's to join them unseen.
func (a *attempt) oddities(judged judgement) []finding.Oddity {
	if a.paired {
		return nil
	}
	var odd []finding.Oddity
	for _, key := range []metric.Key{metric.TTFT, metric.FirstText, metric.Gap, metric.Total} {
		if result := judged.metrics[key]; result.Status == Improved && doubled*result.Ratio < 1 {
			odd = append(odd, finding.TooFast{Metric: key, Change: a.found[key].change()})
			break
		}
	}
	length := a.answerLength()
	chunks := finding.Change{Before: a.before.chunks, Now: a.now.chunks}
	switch {
	case a.before.firstText > 0 && mostlyTextless(a.current) && !mostlyTextless(answers(a.reference...)):
		odd = append(odd, a.textless())
	case length.Shrank():
		odd = append(odd, finding.Shrunk(length))
	case !a.countsTokens() && chunks.Now > 0 && doubled*chunks.Now < chunks.Before && doubled*a.now.streaming < a.before.streaming:
		odd = append(odd, finding.Shrunk{Change: chunks, Unit: "chunks", Reference: a.against()})
	}
	return odd
}
