package suite

import "strings"

// Identity is the [identity] section.
type Identity struct {
	// Fingerprint asks each model a few built-in questions once a round, to see other weights behind its ID.
	Fingerprint bool `toml:"fingerprint"`
	// SameModel holds patterns. Served IDs that match one are one model.
	SameModel []string `toml:"same_model"`
}

// The limits on same_model.
const maxPatterns, maxPatternBytes = 100, 256

func (i *Identity) setDefaults() { i.Fingerprint = true }

func (i *Identity) validate() error {
	if len(i.SameModel) > maxPatterns {
		return badKey("same_model", "has %d patterns, and the limit is %d: a * stands for any text", len(i.SameModel), maxPatterns)
	}
	for n, pattern := range i.SameModel {
		pattern = strings.TrimSpace(pattern)
		i.SameModel[n] = pattern
		switch {
		case len(pattern) > maxPatternBytes:
			return badKey("same_model", "has a pattern of %d bytes, and the limit is %d", len(pattern), maxPatternBytes)
		case !strings.ContainsAny(pattern, "*?"):
			// Each entry is a model of its own, so a list of plain IDs would join nothing, in silence.
			return badKey("same_model", "%q matches only itself: write one pattern for all the IDs of a model, "+
				""+
				"with * for any text, as in \"gpt-x-*\"", pattern)
		case strings.ContainsAny(pattern, "^$|"):
			return badKey("same_model", "%q looks like a regular expression: "+
				""+
				"only * (any text) and ? (any one character) are special, as in \"gpt-x-*\"", pattern)
		}
	}
	return nil
}
