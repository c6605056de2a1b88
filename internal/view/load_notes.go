package view

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

var loadLimitNotes = map[loadtest.Limit]string{
	loadtest.LimitRequests:  "The test stopped at its cap on requests. `--max-requests` raises it.",
	loadtest.LimitTokens:    "The test stopped at its cap on tokens. `--max-total-tokens` raises it.",
	loadtest.LimitRate:      "The sweep stopped at the highest rate allowed. `--max-rate` raises it.",
	loadtest.LimitGenerator: "The sweep stopped because this machine could not offer a higher rate.",
	loadtest.LimitInterrupt: "The test was interrupted. Requests that were still open count as neither good nor failed.",
}

// LoadWarnings say that a test did not offer the load that was asked for, and why.
func LoadWarnings(result loadtest.Result) []string {
	return slices.DeleteFunc([]string{loadLimitNotes[result.Stopped], generatorNote(&result)}, func(note string) bool { return note == "" })
}

// loadNotes are what a reader must know before trusting the figures.
func loadNotes(result *loadtest.Result) render.List {
	notes := append(LoadWarnings(*result), loadFailureNote(result))
	if result.Sweep == "" {
		notes = append(notes, queueNote(&result.Steps[0]))
	} else {
		notes = append(notes, sweepNotes(result)...)
	}
	if result.Shard != "" || result.Sheet.Shards > 1 && result.Incomplete != "" {
		notes = append(notes, "For the whole test, give the ledgers of all shards to `tokenlag load --ledger A --ledger B`. "+
			"Shards merge when they share their start time, tag and load settings.")
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

func generatorNote(result *loadtest.Result) string {
	index := slices.IndexFunc(result.Steps, func(s loadtest.Step) bool { return s.GeneratorLimited })
	if index < 0 {
		return ""
	}
	step := &result.Steps[index]
	opening := "The sending machine, not the server, was the limit at " + offeredLoad(step)
	if unsent := step.Failures[string(ledger.ErrorGenerator)]; unsent > 0 {
		return fmt.Sprintf("%s: it had no file descriptor or port left for %s. Raise `ulimit -n`, or add machines with `--shard`.",
			opening, words.Plural(unsent, "request"))
	}
	return fmt.Sprintf("%s: one request in 20 left %s late or more, and its timings may be as far off. "+
		"Use a machine with idle cores, or add machines with `--shard`.", opening, words.Millis(step.Lag.P95))
}

func loadFailureNote(result *loadtest.Result) string {
	totals := map[string]int{}
	for _, step := range result.Steps {
		for kind, count := range step.Failures {
			totals[kind] += count
		}
	}
	if len(totals) == 0 {
		return ""
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(totals)) {
		kinds = append(kinds, words.Count(totals[kind])+" "+safe.Code(kind))
	}
	note := "Failed requests: " + strings.Join(kinds, ", ") + ". None counts toward goodput."
	if totals[string(ledger.ErrorRateLimited)] > 0 {
		note += " Some met a rate limit (HTTP 429), so the limit found may be your quota and not the server's capacity."
	}
	return note
}

func queueNote(step *loadtest.Step) string {
	if step == nil || !step.QueueGrowing {
		return ""
	}
	return fmt.Sprintf("At %s TTFT kept rising, as it does behind a growing queue: "+
		"its median went from %s to %s to %s over the thirds of the step.",
		offeredLoad(step), words.Millis(step.Thirds[0]), words.Millis(step.Thirds[1]), words.Millis(step.Thirds[2]))
}

func sweepNotes(result *loadtest.Result) []string {
	met, missed := result.Bounds()
	highest := slices.MaxFunc(result.Steps, byRate)
	if met == nil {
		const mend = "Check that one request alone meets the target with `tokenlag probe`, then start from a lower `--rate`."
		return []string{queueNote(missed), mend}
	}
	var notes []string
	if met.QueueGrowing {
		notes = append(notes, queueNote(met)+" The capacity may hold only for steps this short: raise `--duration`.")
	} else {
		notes = append(notes, queueNote(&highest))
	}
	if missed != nil && result.Stopped != "" {
		notes = append(notes, fmt.Sprintf("The search did not finish: the capacity lies between %s and %s.",
			words.PerSecond(met.Rate), words.PerSecond(missed.Rate)))
	}
	// A short step ends before a queue has had time to form, and so flatters the server.
	if enough := int(math.Ceil(500 / (100 - result.Sheet.Percentile))); met.Requests < enough {
		notes = append(notes, fmt.Sprintf("The capacity rests on %s, which are too few for a steady %s, "+
			"and short steps tend to overstate it. Raise `--duration` until a step has %s.",
			words.Plural(met.Requests, "request"), targetPercentile(result), words.Count(enough)))
	}
	if gapSpoils(result, met) {
		notes = append(notes, fmt.Sprintf("The capacity is set by TTFT alone: at %s only %s of requests also met the gap target. "+
			"Read the goodput column.",
			offeredLoad(met), goodShare(met)))
	}
	if result.MissedWithinPlan() != nil {
		notes = append(notes, "No rate is safe to plan for on these figures. Repeat the sweep with a longer `--duration`.")
	}
	return notes
}

// gapSpoils reports whether the gap target leaves too few good requests in a step that met the TTFT target.
func gapSpoils(result *loadtest.Result, step *loadtest.Step) bool {
	return result.Sheet.Gap > 0 && 100*float64(step.Good+1) < result.Sheet.Percentile*float64(step.Requests-step.Canceled)
}

func goodShare(step *loadtest.Step) string {
	return words.Percent(float64(step.Good) / float64(step.Requests))
}
