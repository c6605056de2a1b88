// Package turns names what is judged of a probe. Most probes are one series, under their own name.
// A conversation is two: its first turn has that name, and its later turns have another.
package turns

import (
	"slices"
	"strings"
)

const laterSuffix = "@later-turns"

// Later returns the name of the later turns of a probe.
func Later(probe string) string { return probe + laterSuffix }

// IsLater reports whether a name is that of a conversation's later turns.
func IsLater(name string) bool { return strings.HasSuffix(name, laterSuffix) }

// Probe returns the probe that a series belongs to.
func Probe(name string) string { return strings.TrimSuffix(name, laterSuffix) }

// Among reports whether a series' probe is among those named. The turns of a conversation
// are sent together, so to name either of its series is to name both.
func Among(named []string, name string) bool {
	return slices.ContainsFunc(named, func(each string) bool { return Probe(each) == Probe(name) })
}

// Both returns the names of all the series that the named probes may have.
func Both(named []string) (names []string) {
	for _, name := range named {
		names = append(names, Probe(name), Later(Probe(name)))
	}
	return names
}
