package suite

import (
	"encoding/json"
	"strings"
)

// Committed baselines hold hashes of the text in this file. To change a shape
// or the generator, add another under a new name.

// The values of shape.
const (
	// ShapeLongAnswer is a short prompt with a long answer: it times generation.
	ShapeLongAnswer = "long-answer"
	// ShapeLongPrompt is a long prompt with a short answer: it times prefill.
	ShapeLongPrompt = "long-prompt"
	// ShapeToolCall is a tool call with a large JSON payload.
	ShapeToolCall = "tool-call"
	// ShapeShortToolCall is a tool call with one short text.
	ShapeShortToolCall = "short-tool-call"
	// ShapeConversation has a long first turn, which times prefill, and a second, which the prompt cache should make quick.
	ShapeConversation = "conversation"
	// ShapeSampledAnswer is a long answer at a temperature, as most apps ask for one.
	ShapeSampledAnswer = "sampled-answer"
	// ShapeStructuredAnswer is an answer that the server holds to a JSON schema.
	ShapeStructuredAnswer = "structured-answer"
	// ShapeSeveralUsers is a few short requests at once.
	ShapeSeveralUsers = "several-users"
)

// DefaultProbe returns the probe that runs when there is no suite.
func DefaultProbe() Probe {
	return Probe{
		Name:      "default",
		Prompt:    "Explain in about 300 words how a hash table works.",
		MaxTokens: defaultMaxTokens,
		Cache:     CacheBust,
		Weight:    1,
	}
}

type shape struct {
	prompt       string
	promptTokens int
	tools        []Tool
	maxTokens    int
	turns        []string
	users        int
	temperature  float64
	schema       json.RawMessage
}

// Each prompt asks for more than its limit allows, so that every answer has the same length.
var shapes = map[string]shape{
	ShapeLongAnswer: {
		prompt:    "Write a guide of about 1,000 words to planting and keeping a vegetable garden.",
		maxTokens: 256,
	},
	ShapeLongPrompt: {promptTokens: 2000, maxTokens: 32},
	// This one is the exception: several servers send nothing of a tool call that was cut short.
	ShapeToolCall: {
		prompt: "Call save_order once, for the customer Example Ltd, with exactly 8 items. " +
			"Item n has the sku SKU-n, the name Part n, the quantity n, the unit price 9.5 " +
			"and the note: Pack it in a small box.",
		tools:     []Tool{{Name: "save_order", Description: "Save an order with all its items.", Parameters: orderSchema}},
		maxTokens: 1024,
	},
	ShapeShortToolCall: {
		prompt:    "Call save_note with 40 words on tea.",
		tools:     []Tool{{Name: "save_note", Description: "Save a note.", Parameters: noteSchema}},
		maxTokens: 256,
	},
	// The first turn is just over the 1,024 tokens below which most hosted models cache nothing.
	ShapeConversation: {
		promptTokens: 1050, turns: []string{"Describe the notes above.", "Now list who is in them."}, maxTokens: 16,
	},
	ShapeSampledAnswer:    {prompt: "Write a story of 1,000 words about a lighthouse.", temperature: 0.8, maxTokens: 160},
	ShapeStructuredAnswer: {prompt: "Write 300 words on tea, as JSON.", schema: noteSchema, maxTokens: 40},
	ShapeSeveralUsers:     {prompt: "Explain tides at length.", users: 3, maxTokens: 16},
}

var noteSchema = json.RawMessage(
	`{"additionalProperties":false,"properties":{"text":{"type":"string"}},"required":["text"],"type":"object"}`)

var orderSchema = json.RawMessage(`{"properties":{"customer":{"type":"string"},"items":{"items":{"properties":{` +
	`"name":{"type":"string"},"note":{"type":"string"},"quantity":{"type":"integer"},"sku":{"type":"string"},` +
	`"unit_price":{"type":"number"}},"required":["sku","name","quantity","unit_price","note"],"type":"object"},` +
	`"type":"array"}},"required":["customer","items"],"type":"object"}`)

const documentQuestion = "Describe the notes above in about 100 words."

// sentenceParts holds the choices for each word of a sentence. They are short and
// common, so that a word is one token and, with its space, about four bytes.
var sentenceParts = [][]string{
	{"The", "One", "Our", "A"},
	{"old", "new", "big", "red", "shy", "wet", "tall", "calm"},
	{"dog", "cat", "fox", "man", "boy", "cook", "girl", "king"},
	{"saw", "had", "hid", "put", "got", "left", "kept", "met"},
	{"a", "the", "my", "his"},
	{"box", "cup", "map", "key", "hat", "bag", "pen", "book"},
	{"in", "on", "by", "at"},
	{"the", "a", "her", "our"},
	{"bus", "farm", "lake", "shop", "hill", "road", "bay", "inn"},
}

// generateDocument returns sentences of about that many tokens, the same ones every time.
func generateDocument(tokens int) string {
	tokensPerSentence := len(sentenceParts) + 1
	sentences := make([]string, max(1, tokens/tokensPerSentence))
	words := make([]string, len(sentenceParts))
	// math/rand does not promise that a release keeps its sequences.
	state := uint32(1)
	for i := range sentences {
		for j, choices := range sentenceParts {
			state = state*1664525 + 1013904223
			words[j] = choices[int(state>>24)%len(choices)]
		}
		sentences[i] = strings.Join(words, " ") + "."
	}
	return strings.Join(sentences, " ")
}
