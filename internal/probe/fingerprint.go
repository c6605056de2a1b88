package probe

import (
	"cmp"
	"context"
	"slices"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A builtIn is a prompt of the fingerprint. Baselines know it by its name, so give another text another name.
type builtIn struct{ name, text string }

// countedTexts are cut up very differently by different tokenizers. Each goes between the
// same two letters, so that the first, empty one counts the template and nothing merges with that.
var countedTexts = []builtIn{
	{"", ""},
	{"digits", "31415926535897932384 2718281828.4590452353 0x7FFFFFFF 1,000,000,007"},
	{"code", "for (size_t i = 0; i != n; ++i) {\n\t\t\tif (!strcmp(argv[i], \"--\")) { return -EINVAL; }\n        }"},
	{"scripts", "今天的天气非常好 오늘은 날씨가 좋다 " +
		"Сегодня хорошая погода आज मौसम अच्छा है الطقس جميل 🌦️🦜"},
	{"words", "Unmistakably idiosyncratic Donaudampfschifffahrt ANTIDISESTABLISHMENT przepraszam kuwasiliana"},
}

// openPrompts leave a model many ways to begin, so that its likeliest tokens say much about it.
var openPrompts = []builtIn{{"x", "x"}, {"hi", "Hi"}, {"noun", "Say one noun."}, {"story", "Begin a story."}}

const (
	// promptRepeats show how far the logprobs move by themselves, and leastRepeats will do if the server stops answering.
	promptRepeats, leastRepeats = 6, 3
	// countRepeats unmask a gateway whose counts change from one request to the next.
	countRepeats = 2
)

func (b builtIn) framed() string { return "x " + b.text + " x" }

// FingerprintCost is the most that one fingerprint of the endpoint asks of its model,
// apart from retries and from a server that wants a higher token limit.
func FingerprintCost(endpoint suite.Endpoint) (cost Cost) {
	api, err := wire.New(endpoint)
	if err != nil || api.ShortestAnswer() == 0 {
		return cost
	}
	add := func(text string, repeats int) {
		cost.Requests += repeats
		cost.InputTokens += repeats * suite.EstimateTokens(len(text))
		cost.OutputTokens += repeats * api.ShortestAnswer()
	}
	for _, counted := range countedTexts {
		add(counted.framed(), countRepeats)
	}
	if api.LogprobFields() != nil {
		for _, prompt := range openPrompts {
			add(prompt.text, promptRepeats)
		}
	}
	return cost
}

// Model is the one that the client asks for.
func (c *Client) Model() string { return c.api.Model }

// CanFingerprint is false for an application's own API, where a question has no limit and may have effects.
func (c *Client) CanFingerprint() bool { return c.api.ShortestAnswer() > 0 }

// Fingerprint takes the signs of its weights that the server gives. One that it refuses is left out.
// Nothing is timed, and nothing that the server says here changes a later request.
func (c *Client) Fingerprint(ctx context.Context) identity.Fingerprint {
	if !c.CanFingerprint() {
		return identity.Fingerprint{}
	}
	// A new connection may reach another replica than the last fingerprint's.
	c.transport.CloseIdleConnections()
	i := &interview{Client: c, by: c.currentRoute()}
	taken := identity.Fingerprint{Remote: !c.local}
	taken.Template, taken.Tokens = i.countTokens(ctx)
	taken.Logprobs = i.logprobs(ctx)
	if i.spoiled || ctx.Err() != nil {
		return identity.Fingerprint{}
	}
	taken.Model = cmp.Or(i.served, c.api.Model)
	taken.Listed = i.listed(ctx, taken.Model)
	return taken
}

func (i *interview) countTokens(ctx context.Context) (template int, added map[string]int) {
	counts := map[string]int{}
	// There and back, so that a count which depends on the request before it shows as unsteady.
	order := slices.Clone(countedTexts)
	for pass := range countRepeats {
		for _, counted := range order {
			reply := i.ask(ctx, counted.framed(), false, len(counts) > 0)
			if reply.inputTokens == 0 || pass > 0 && reply.inputTokens != counts[counted.name] {
				return 0, nil
			}
			counts[counted.name] = reply.inputTokens
		}
		slices.Reverse(order)
	}
	template, added = counts[""], map[string]int{}
	for _, counted := range countedTexts[1:] {
		added[counted.name] = counts[counted.name] - template
		// No tokenizer makes so few or so many. The server adds text that depends on the question, as retrieval does.
		if n := added[counted.name]; n < 1 || n > 2*len(counted.text) {
			i.spoiled = n != 0
			return 0, nil
		}
	}
	return template, added
}

func (i *interview) logprobs(ctx context.Context) identity.Logprobs {
	if i.spoken().LogprobFields() == nil {
		return identity.Logprobs{}
	}
	answers, passes := map[string][]identity.Top{}, 0
	for passes < promptRepeats && i.askEach(ctx, answers) {
		passes++
	}
	if passes < leastRepeats {
		return identity.Logprobs{}
	}
	return identity.Summarize(answers)
}

// askEach adds an answer to each prompt, and reports whether all came.
func (i *interview) askEach(ctx context.Context, answers map[string][]identity.Top) bool {
	for _, prompt := range openPrompts {
		top := i.ask(ctx, prompt.text, true, len(answers) > 0).top
		if top == nil {
			return false
		}
		answers[prompt.name] = append(answers[prompt.name], top)
	}
	return true
}

func (i *interview) listed(ctx context.Context, model string) map[string]string {
	var facts map[string]string
	if i.onOllama {
		i.digest.forget()
		digest := i.modelDigest(ctx)
		facts = wire.OllamaListedWeights(i.get(ctx, wire.OllamaURL(i.currentRoute().url, "/api/tags")), i.api.Model)
		if digest != "" {
			facts[identity.FactDigest] = digest
		}
	} else if address := i.api.ModelsURL(); address != nil {
		facts = wire.ListedWeights(i.get(ctx, address), model)
	}
	for name, value := range facts {
		facts[name] = i.withoutCredentials(value)
	}
	return facts
}
