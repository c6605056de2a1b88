package view

import (
	"fmt"
	"math"

	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Cost is what a round would spend, for people and for programs.
type Cost struct {
	V int `json:"v"`
	Spending
	// Minutes is a guess at the time, rounded up.
	Minutes int        `json:"minutes"`
	Probes  []Spending `json:"probes"`

	perMinute float64
}

// Spending counts requests and tokens. The input is an estimate, and the output a ceiling.
type Spending struct {
	Name         string `json:"name,omitempty"`
	Requests     int    `json:"requests"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"max_output_tokens"`
}

// NewCost counts a round of so many warm runs, with both arms if it is paired. A perMinute of 0 is no pacing.
func NewCost(probes []suite.Probe, runs int, paired bool, perMinute float64) Cost {
	arms := 1
	if paired {
		arms = 2
	}
	spending := func(name string, probes ...suite.Probe) Spending {
		one := probe.Estimate(probes, runs)
		return Spending{name, arms * one.Requests, arms * one.InputTokens, arms * one.OutputTokens}
	}
	cost := Cost{V: jsonVersion, Spending: spending("", probes...), perMinute: perMinute}
	var minutes float64
	for _, p := range probes {
		minutes += float64(arms) * probe.Estimate([]suite.Probe{p}, runs).Duration(perMinute).Minutes()
		cost.Probes = append(cost.Probes, spending(p.Name, p))
	}
	cost.Minutes = int(math.Ceil(minutes))
	return cost
}

func (c Cost) timeSentence() string {
	pace := ""
	if c.perMinute > 0 {
		pace = fmt.Sprintf(" and %v requests a minute", c.perMinute)
	}
	return fmt.Sprintf("At %d tokens a second%s, that takes about %s if every answer reaches its limit.",
		probe.AssumedTokensPerSecond, pace, words.Plural(c.Minutes, "minute"))
}

// Document lays the cost out.
func (c Cost) Document(mayConfirm bool) render.Document {
	table := render.Table{Header: []string{"Probe", "Requests", "Input tokens (about)", "Output tokens (at most)"}}
	for _, p := range c.Probes {
		table.AddRow(safe.Code(p.Name), words.Count(p.Requests), words.Count(p.InputTokens), words.Count(p.OutputTokens))
	}
	document := render.Document{
		Headline: fmt.Sprintf("A round would send %s, with about %s input tokens and at most %s output tokens. Nothing was sent.",
			words.Plural(c.Requests, "request"), words.Count(c.InputTokens), words.Count(c.OutputTokens)),
		Blocks: []render.Block{table, render.Paragraph(c.timeSentence())},
	}
	if mayConfirm {
		document.Add(render.Paragraph("A probe that looks slower is run once more before the check fails, which doubles its share."))
	}
	return document
}
