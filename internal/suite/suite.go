// Package suite reads, validates and defaults the TOML file that says what to probe.
package suite

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Suite is the whole file, with defaults filled in.
type Suite struct {
	Endpoint Endpoint `toml:"endpoint"`
	// Endpoints are the further ones, which probes choose by name. They take nothing from Endpoint.
	Endpoints map[string]Endpoint `toml:"endpoints"`
	Gate      Gate                `toml:"gate"`
	Identity  Identity            `toml:"identity"`
	Probes    []Probe             `toml:"probe"`
	Limits    []Limit             `toml:"limit"`
	// Budget and Load are nil when the file lacks the section.
	Budget *Budget `toml:"budget"`
	Load   *Load   `toml:"load"`
	// Serve is nil where tokenlag starts nothing.
	Serve *Serve `toml:"serve"`
	// Upstream is nil unless tokenlag stands behind the served app as its model.
	Upstream *Upstream `toml:"upstream"`
	// Labels are copied to every row, for slicing.
	Labels map[string]string `toml:"labels"`
	// Versions name the parts behind the endpoint, such as an index or a tokenizer.
	Versions map[string]string `toml:"versions"`

	// Guarded is set by Guarding.
	Guarded Guarded `toml:"-"`
}

// maxProbes is far above real use: a check sends every probe some thirty times.
const maxProbes = 1000

// Default returns the suite of an empty file: every default, and no probe.
func Default() Suite {
	var suite Suite
	applyDefaults(reflect.ValueOf(&suite).Elem())
	return suite
}

func (s *Suite) setDefaults() {}

func (s *Suite) validate() error {
	if len(s.Probes) > maxProbes {
		return badItem("probe", maxProbes, "the suite has %d probes, and the limit is %d: split it", len(s.Probes), maxProbes)
	}
	named := map[string]bool{}
	for i, probe := range s.Probes {
		if named[probe.Name] {
			return badItem("probe", i, "a second probe is named %s: give each its own name", safe.Code(probe.Name))
		}
		named[probe.Name] = true
	}
	return cmp.Or(s.checkEndpoints(), s.checkServe(), s.checkLimits())
}

// ProbesToSend returns the suite's probes, or the built-in one if it has none.
func (s Suite) ProbesToSend() []Probe {
	if len(s.Probes) == 0 {
		return []Probe{DefaultProbe()}
	}
	return slices.Clone(s.Probes)
}
