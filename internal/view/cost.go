package view

import (
	"fmt"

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
	Probes []Spending `json:"probes"`
}

// Spending counts requests and tokens. The input is an estimate, and the output a ceiling.
type Spending struct {
	Name         string `json:"name,omitempty"`
	Requests     int    `json:"requests"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"max_output_tokens"`
}

// NewCost counts a round of so many warm runs, with both arms if it is paired.
func NewCost(probes []suite.Probe, runs int, paired bool) Cost {
	arms := 1
	if paired {
		arms = 2
	}
	spending := func(name string, probes ...suite.Probe) Spending {
		one := probe.Estimate(probes, runs)
		return Spending{name, arms * one.Requests, arms * one.InputTokens, arms * one.OutputTokens}
	}
	cost := Cost{V: jsonVersion, Spending: spending("", probes...)}
	for _, p := range probes {
		cost.Probes = append(cost.Probes, spending(p.Name, p))
	}
	return cost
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
		Blocks: []render.Block{table},
	}
	if mayConfirm {
		document.Add(render.Paragraph("A probe that looks slower is run once more before the check fails, which doubles its share."))
	}
	return document
}
