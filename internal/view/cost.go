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

	// Usual is set for a check side by side, which seldom needs all its pairs. The figures above are then the greatest.
	Usual *UsualCost `json:"usual,omitempty"`

	// mayRepeat is set when a probe that looks slower gets a second attempt.
	mayRepeat bool
	// perMinute is the pace of the server that takes longest, and 0 without one.
	perMinute float64
	servers   int
	// spread is set when a probe has its own endpoint or model.
	spread bool
	// scripted is set when tokenlag plays the model behind every probe. The tokens and a real model's pace then say nothing.
	scripted bool
}

// A UsualCost is what a check side by side spends when nothing has changed.
type UsualCost struct {
	Spending
	Minutes int `json:"minutes"`
}

// usualPairs is about what an unchanged probe takes on average in the replays of real requests.
const usualPairs = 20

// Spending counts requests and tokens. The input is an estimate, and the output a ceiling.
type Spending struct {
	Name         string `json:"name,omitempty"`
	Endpoint     string `json:"endpoint,omitempty"`
	Model        string `json:"model,omitempty"`
	Requests     int    `json:"requests"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"max_output_tokens"`
	// AppAdds marks requests to an app, which sends its model what it likes. The tokens are then no ceiling.
	AppAdds bool `json:"app_adds_tokens,omitempty"`
}

func (s *Spending) add(more Spending) {
	s.Requests += more.Requests
	s.InputTokens += more.InputTokens
	s.OutputTokens += more.OutputTokens
	s.AppAdds = s.AppAdds || more.AppAdds
}

func (c Cost) phraseOf(s Spending) string {
	if c.scripted {
		return words.Plural(s.Requests, "request")
	}
	if s.AppAdds {
		return fmt.Sprintf("%s, with about %s input tokens and whatever the app adds",
			words.Plural(s.Requests, "request"), words.Count(s.InputTokens))
	}
	return fmt.Sprintf("%s, with about %s input tokens and at most %s output tokens",
		words.Plural(s.Requests, "request"), words.Count(s.InputTokens), words.Count(s.OutputTokens))
}

// NewCost counts a round that sends every run of some of a suite's probes, on both sides if it has two servers.
func NewCost(file suite.Suite, probes []suite.Probe, paired bool) Cost {
	return costOf(file, probes, paired, func(suite.Probe) int { return file.Gate.Runs })
}

// NewCheckCost counts a check, in which a probe that is side by side takes as many pairs as it needs.
func NewCheckCost(file suite.Suite, probes []suite.Probe, paired bool) Cost {
	alone := func(p suite.Probe) bool { return !paired && p.Earlier() == nil }
	most := func(p suite.Probe) int {
		if alone(p) {
			return file.Gate.Runs
		}
		return file.Gate.MostPairs()
	}
	cost := costOf(file, probes, paired, most)
	cost.mayRepeat = slices.ContainsFunc(probes, alone)
	usual := costOf(file, probes, paired, func(p suite.Probe) int {
		if alone(p) || file.Gate.MinRuns == 0 {
			return most(p)
		}
		return min(most(p), max(usualPairs, file.Gate.MinRuns, p.Prompts()))
	})
	if usual.Requests < cost.Requests {
		cost.Usual = &UsualCost{usual.Spending, usual.Minutes}
	}
	return cost
}

func costOf(file suite.Suite, probes []suite.Probe, paired bool, runsOf func(suite.Probe) int) Cost {
	cost := Cost{V: jsonVersion, scripted: allScripted(file, probes)}
	minutesOn := map[string]float64{}
	for _, p := range probes {
		endpoint := file.EndpointOf(p)
		estimate := probe.Estimate(probe.Requests([]suite.Probe{p}, paired), runsOf(p))
		minutesOn[endpoint.Server()] += estimate.Duration(endpoint.RequestsPerMinute).Minutes()
		if file.Identity.Fingerprint {
			minutesOn[endpoint.Server()] += cost.addFingerprint(p.Endpoint, endpoint, paired).Minutes()
		}
		if minutes := int(math.Ceil(minutesOn[endpoint.Server()])); minutes >= cost.Minutes {
			cost.Minutes, cost.perMinute = minutes, endpoint.RequestsPerMinute
		}
		if p.Endpoint != "" || p.Model != "" {
			cost.spread = true
		}
		spent := Spending{
			Name: p.Name, Endpoint: p.Endpoint, Model: endpoint.Model,
			Requests: estimate.Requests, InputTokens: estimate.InputTokens, OutputTokens: estimate.OutputTokens,
			AppAdds: goesToApp(file, p),
		}
		cost.Probes = append(cost.Probes, spent)
		cost.add(spent)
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
	c.add(spent)
	return time.Duration(arms) * one.Duration(endpoint.RequestsPerMinute)
}

func (c Cost) timeSentence() string {
	if c.scripted {
		return "tokenlag plays the app's model, so the calls to it spend no tokens."
	}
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
func (c Cost) Document(isCheck bool) render.Document {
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
		if p.AppAdds {
			row[2], row[3] = row[2]+" or more", "unknown"
		}
		if c.spread {
			row = slices.Insert(row, 1, safe.Code(suite.Endpoint{Name: p.Endpoint}.Section()), safe.Code(p.Model))
		}
		table.AddRow(row...)
	}
	document := render.Document{
		Headline: "A round would send " + c.greatest() + ". Nothing was sent.",
		Blocks:   []render.Block{table, render.Paragraph(c.timeSentence())},
	}
	for _, note := range c.checkSentences() {
		document.Add(render.Paragraph(note))
	}
	if isCheck && len(c.Fingerprints) > 0 {
		document.Add(render.Paragraph("A fingerprint that differs is taken once more."))
	}
	return document
}

func (c Cost) greatest() string {
	if c.Usual != nil {
		return "up to " + c.phraseOf(c.Spending)
	}
	return c.phraseOf(c.Spending)
}

// goesToApp reports whether any of the probes does. With [upstream], what is served is an app in any protocol.
func goesToApp(file suite.Suite, probes ...suite.Probe) bool {
	return slices.ContainsFunc(file.EndpointsOf(probes), func(e suite.Endpoint) bool {
		return e.IsApp() || file.Upstream != nil && e.IsServed()
	})
}

func allScripted(file suite.Suite, probes []suite.Probe) bool {
	elsewhere := slices.ContainsFunc(file.EndpointsOf(probes), func(e suite.Endpoint) bool { return !e.IsServed() })
	return file.Upstream != nil && file.Upstream.Scripted() && !elsewhere
}

const appAddsTokens = "This estimate cannot know what the app adds. Its own prompt, retrieved context, tools and steps " +
	"often cost many times the tokens and the time, and it need not keep to `max_tokens`."

// checkSentences say where a check sends less or more than was counted.
func (c Cost) checkSentences() (sentences []string) {
	if c.AppAdds && !c.scripted {
		sentences = append(sentences, appAddsTokens)
	}
	if c.Usual != nil {
		usual := c.phraseOf(c.Usual.Spending)
		if !c.scripted {
			usual += ", in about " + words.Plural(c.Usual.Minutes, "minute")
		}
		sentences = append(sentences, "A check side by side stops once it knows. It usually sends "+usual+".")
	}
	if c.mayRepeat {
		sentences = append(sentences, "A probe that looks slower is run once more before the check fails, which doubles its share.")
	}
	return sentences
}
