package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// advisedRounds is how many rounds let the gate tell an odd one from the endpoint's own drift.
const advisedRounds = gate.FirstRounds

// A Record is what recording did to a baseline file, for people and for programs.
type Record struct {
	V        int           `json:"v"`
	Baseline string        `json:"baseline"`
	Reset    bool          `json:"reset"`
	Probes   []RecordProbe `json:"probes"`
	Skipped  []string      `json:"skipped,omitempty"`
	// replaced tells that the reset dropped rounds.
	replaced bool
	place    setting.Place
	// checkFlags are those by which a check sends the same load.
	checkFlags string
}

// A RecordProbe sums up the rounds that the baseline now holds of one probe.
type RecordProbe struct {
	Tag    string   `json:"tag"`
	Name   string   `json:"name"`
	Added  int      `json:"added"`
	Rounds int      `json:"rounds"`
	Models []string `json:"models"`
	TTFT   float64  `json:"ttft_ms"`
	Gap    *float64 `json:"gap_ms,omitempty"`
	// Capacity is that of the latest round, where the rounds are sweeps, and MissedAt the lowest rate that it missed.
	Capacity float64 `json:"capacity,omitempty"`
	MissedAt float64 `json:"missed_at,omitempty"`
	// Runs counts the warm runs of the added rounds. Failed includes Empty.
	Runs   int `json:"runs"`
	Failed int `json:"failed"`
	Empty  int `json:"empty"`
	// Warnings name the added rounds that are unlike the earlier ones.
	Warnings []string `json:"warnings,omitempty"`
	// Slower names those that a check would have failed.
	Slower []string `json:"slower,omitempty"`
}

// NewRecord sums up a recording into the baseline at path.
func NewRecord(recording check.Recording, path string) Record {
	record := Record{
		place: recording.Place, V: jsonVersion, Baseline: path,
		Reset: recording.Reset, Skipped: recording.Skipped, replaced: recording.Replaced,
	}
	for _, probe := range recording.Probes {
		summary := RecordProbe{Tag: probe.Tag, Name: probe.Name, Added: probe.Added, Rounds: len(probe.Rounds), Models: modelsOf(probe.Rounds)}
		summary.Runs, summary.Failed, summary.Empty = probe.Runs, probe.Failed, probe.Empty
		latest := probe.Rounds[len(probe.Rounds)-1]
		summary.Capacity, summary.MissedAt = latest.Load.Sweep.Capacity, latest.Load.Sweep.Missed
		if latest.IsSweep() {
			record.checkFlags = " --load --sweep"
		} else if latest.UnderLoad() {
			record.checkFlags = " --load"
		}
		summary.TTFT = stats.Median(figuresOf(probe.Rounds, metric.Wait))
		if gap := stats.Median(figuresOf(probe.Rounds, metric.MeanGap)); !math.IsNaN(gap) {
			summary.Gap = &gap
		}
		for _, odd := range probe.Odd {
			warning := fmt.Sprintf("Round %s of %s is unlike the earlier ones: ", safe.Code(odd.ID), safe.Code(probe.Name))
			summary.Warnings = append(summary.Warnings, warning+lowerFirst(odd.Why()))
		}
		for _, slower := range probe.Slower {
			summary.Slower = append(summary.Slower, slowerSentence(probe.Name, slower))
		}
		record.Probes = append(record.Probes, summary)
	}
	return record
}

func slowerSentence(probe string, round check.SlowerRound) string {
	effect := "With this round in the baseline, a check that is as slow will pass."
	if round.StillFails {
		effect = "A check that is as slow will still fail."
	}
	cause := round.Cause.String()
	if round.Capacity != nil {
		cause = capacitySentence(*round.Capacity)
	}
	return fmt.Sprintf("Round %s of %s is slower than the earlier ones: %s %s",
		safe.Code(round.ID), safe.Code(probe), lowerFirst(cause), effect)
}

func modelsOf(rounds []gate.Round) []string {
	models := []string{}
	for _, round := range rounds {
		for _, sample := range round.Samples {
			if model := cmp.Or(sample.Model, round.Model); sample.Failure == "" && model != "" && !slices.Contains(models, model) {
				models = append(models, model)
			}
		}
	}
	return models
}

// Table shows what the baseline now holds.
func (r Record) Table() render.Table {
	table := render.Table{Header: []string{"Probe", "Tag", "Model", "Rounds", "Median TTFT", "Median chunk gap"}}
	for _, probe := range r.Probes {
		gap := words.Missing
		if probe.Gap != nil {
			gap = words.Millis(*probe.Gap)
		}
		table.AddRow(safe.Code(probe.Name), safe.Code(probe.Tag), safe.CodeList(probe.Models),
			words.Count(probe.Rounds), words.Millis(probe.TTFT), gap)
	}
	return table
}

// Document lays the record out.
func (r Record) Document() render.Document {
	added, fewest := 0, math.MaxInt
	for _, probe := range r.Probes {
		added, fewest = max(added, probe.Added), min(fewest, probe.Rounds)
	}
	document := render.Document{Tone: render.Good, Headline: r.headline(added), Blocks: []render.Block{r.Table()}}
	if at := slices.IndexFunc(r.Probes, func(p RecordProbe) bool { return p.Capacity > 0 }); at >= 0 {
		document.Add(render.Paragraph("The sweep found a capacity of " + capacityFigure(r.Probes[at].Capacity, r.Probes[at].MissedAt) + "."))
	}
	if failures := r.failures(); len(failures) > 0 {
		document.Tone, document.Headline = render.Warning, document.Headline+" Some requests failed."
		document.Add(failures, render.Paragraph("Checks will take that many failures for normal. "+
			"If they are not, mend the cause and record again with "+r.place.Spell(setting.Reset)+"."))
	}
	var odd, slower render.List
	for _, probe := range r.Probes {
		odd, slower = append(odd, probe.Warnings...), append(slower, probe.Slower...)
	}
	if len(slower) > 0 {
		document.Tone = render.Warning
		document.Add(slower, render.Paragraph("Find the cause before you commit the file. "+
			"To accept the slower level, record with "+r.place.Spell(setting.Reset)+"."))
	}
	if len(odd) > 0 {
		document.Tone = render.Warning
		document.Add(odd, render.Paragraph("A cache, a lighter model or a broken answer can cause that. "+
			"Look before you commit the file. If the change is real, record with "+r.place.Spell(setting.Reset)+"."))
	}
	if len(r.Skipped) > 0 {
		document.Add(render.List(r.Skipped))
	}
	if added > 0 && fewest < advisedRounds && len(slower)+len(odd) == 0 {
		advice := fmt.Sprintf("With %d rounds or more, recorded at different times, the gate learns this endpoint's own drift.", advisedRounds)
		if r.place != setting.Workflow {
			advice = fmt.Sprintf("Commit the file; `tokenlag check%s` compares with it. %s", r.checkFlags, advice)
		}
		document.Add(render.Paragraph(advice))
	}
	return document
}

func (r Record) failures() (sentences render.List) {
	for _, probe := range r.Probes {
		if probe.Failed == 0 {
			continue
		}
		sentence := fmt.Sprintf("For %s, %s of %s failed.",
			safe.Code(probe.Name), words.Count(probe.Failed), words.Plural(probe.Runs, "warm run"))
		if probe.Empty > 0 {
			sentence += fmt.Sprintf(" In %s the answer was empty, as it is when reasoning uses up the limit: raise the probe's `max_tokens`.",
				words.Count(probe.Empty))
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

func (r Record) headline(added int) string {
	switch {
	case added == 0:
		return fmt.Sprintf("Nothing to add: %s already has these rounds, or later ones.", safe.Code(r.Baseline))
	case r.replaced:
		return fmt.Sprintf("Recorded %s in %s, in place of the old ones.", words.Plural(added, "round"), safe.Code(r.Baseline))
	default:
		return fmt.Sprintf("Recorded %s in %s.", words.Plural(added, "round"), safe.Code(r.Baseline))
	}
}
