package view

import (
	"fmt"
	"math"
	"slices"
	"time"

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
	// Fingerprints has an entry for each endpoint and model.
	Fingerprints []Spending `json:"fingerprints,omitempty"`

	// perMinute is the pace of the server that takes longest, and 0 without one.
	perMinute float64
	servers   int
	// spread is set when a probe has its own endpoint or model.
	spread bool
}

// Spending counts requests and tokens. The input is an estimate, and the output a ceiling.
type Spending struct {
	Name         string `json:"name,omitempty"`
	Endpoint     string `json:"endpoint,omitempty"`
	Model        string `json:"model,omitempty"`
	Requests     int    `json:"requests"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"max_output_tokens"`
}

// NewCost counts a round of some of a suite's probes, with both arms if it is paired.
func NewCost(file suite.Suite, probes []suite.Probe, paired bool) Cost {
	runs := file.Gate.Runs
	spending := func(name string, probes ...suite.Probe) Spending {
		all := probe.Estimate(probe.Requests(probes, paired), runs)
		return Spending{Name: name, Requests: all.Requests, InputTokens: all.InputTokens, OutputTokens: all.OutputTokens}
	}
	cost := Cost{V: jsonVersion, Spending: spending("", probes...)}
	minutesOn := map[string]float64{}
	for _, p := range probes {
		endpoint, spent := file.EndpointOf(p), spending(p.Name, p)
		arms := probe.Requests([]suite.Probe{p}, paired)
		minutesOn[endpoint.Server()] += probe.Estimate(arms, runs).Duration(endpoint.RequestsPerMinute).Minutes()
		if file.Identity.Fingerprint {
			minutesOn[endpoint.Server()] += cost.addFingerprint(p.Endpoint, endpoint, paired).Minutes()
		}
		if minutes := int(math.Ceil(minutesOn[endpoint.Server()])); minutes >= cost.Minutes {
			cost.Minutes, cost.perMinute = minutes, endpoint.RequestsPerMinute
		}
		if p.Endpoint != "" || p.Model != "" {
			cost.spread = true
		}
		spent.Endpoint, spent.Model = p.Endpoint, endpoint.Model
		cost.Probes = append(cost.Probes, spent)
	}
	cost.servers = len(minutesOn)
	return cost
}

// addFingerprint counts that of an endpoint's model, unless an earlier probe has, and returns its time.
func (c *Cost) addFingerprint(name string, endpoint suite.Endpoint, twoURLs bool) time.Duration {
	one, arms := probe.FingerprintCost(endpoint), 1
	if twoURLs {
		arms = 2
	}
	spent := Spending{
		Endpoint: name, Model: endpoint.Model,
		Requests: arms * one.Requests, InputTokens: arms * one.InputTokens, OutputTokens: arms * one.OutputTokens,
	}
	if one.Requests == 0 || slices.Contains(c.Fingerprints, spent) {
		return 0
	}
	c.Fingerprints = append(c.Fingerprints, spent)
	c.Requests, c.InputTokens, c.OutputTokens = c.Requests+spent.Requests, c.InputTokens+spent.InputTokens, c.OutputTokens+spent.OutputTokens
	return time.Duration(arms) * one.Duration(endpoint.RequestsPerMinute)
}

func (c Cost) timeSentence() string {
	pace := ""
	if c.perMinute > 0 {
		pace = fmt.Sprintf(" and %v requests a minute", c.perMinute)
	}
	sentence := fmt.Sprintf("At %d tokens a second%s, that takes about %s if every answer reaches its limit.",
		probe.AssumedTokensPerSecond, pace, words.Plural(c.Minutes, "minute"))
	if c.servers > 1 {
		sentence += fmt.Sprintf(" The %d servers are probed at the same time, so that is the time of the slowest.", c.servers)
	}
	return sentence
}

// Document lays the cost out.
func (c Cost) Document(mayConfirm bool) render.Document {
	table := render.Table{Header: []string{"Probe", "Requests", "Input tokens (about)", "Output tokens (at most)"}}
	if c.spread {
		table.Header = slices.Insert(table.Header, 1, "Endpoint", "Model")
	}
	for _, p := range slices.Concat(c.Probes, c.Fingerprints) {
		name := "the fingerprint"
		if p.Name != "" {
			name = safe.Code(p.Name)
		}
		row := []string{name, words.Count(p.Requests), words.Count(p.InputTokens), words.Count(p.OutputTokens)}
		if c.spread {
			row = slices.Insert(row, 1, safe.Code(suite.Endpoint{Name: p.Endpoint}.Section()), safe.Code(p.Model))
		}
		table.AddRow(row...)
	}
	document := render.Document{
		Headline: fmt.Sprintf("A round would send %s, with about %s input tokens and at most %s output tokens. Nothing was sent.",
			words.Plural(c.Requests, "request"), words.Count(c.InputTokens), words.Count(c.OutputTokens)),
		Blocks: []render.Block{table, render.Paragraph(c.timeSentence())},
	}
	if mayConfirm {
		document.Add(render.Paragraph("A probe that looks slower is run once more before the check fails, which doubles its share."))
		if len(c.Fingerprints) > 0 {
			document.Add(render.Paragraph("A fingerprint that differs is taken once more too."))
		}
	}
	return document
}
