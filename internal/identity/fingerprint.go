package identity

import (
	"errors"
	"math"
)

// A Fingerprint holds the signs of which weights answered, as far as the server gives them.
// Its strings and prompts are built in, and are known here by name, so that a later
// release can change one by renaming it.
type Fingerprint struct {
	// Model is the ID in the answers, or else the one that was asked for.
	Model string `json:"model,omitempty"`
	// Listed is what the server lists about the weights, by the names of the Facts.
	Listed map[string]string `json:"listed,omitempty"`
	// Template is the token count of a request with next to no text, so nearly all of it is the chat template.
	Template int `json:"template_tokens,omitempty"`
	// Tokens is how many tokens each string adds to that.
	Tokens map[string]int `json:"tokens,omitempty"`
	Logprobs
	// Remote marks a server on another machine, which may well be one of many replicas.
	Remote bool `json:"remote,omitempty"`
}

// The names of what a server may list.
const (
	FactParameters   = "parameters"
	FactBytes        = "bytes"
	FactQuantization = "quantization"
	FactSource       = "source"
	FactDigest       = "digest"
)

// Facts are in the order in which they tell a reader most.
var Facts = []string{FactParameters, FactQuantization, FactBytes, FactSource, FactDigest}

// A Sign is one part of a fingerprint.
type Sign string

// The signs.
const (
	SignListed    Sign = "listed"
	SignTokenizer Sign = "tokenizer"
	SignLogprobs  Sign = "logprobs"
)

// Check refuses figures that no server gave, and that could not be compared or written.
func (f Fingerprint) Check() error {
	const most = 1e6
	sound := f.Spread >= 0 && f.Spread < most
	for _, top := range f.Top {
		for _, logprob := range top {
			sound = sound && math.Abs(logprob) < most
		}
	}
	if !sound {
		return errors.New("a fingerprint has a logprob or a spread out of range")
	}
	return nil
}

// Empty reports whether the server gave no sign at all.
func (f Fingerprint) Empty() bool { return len(f.Listed)+len(f.Tokens)+len(f.Top) == 0 }
