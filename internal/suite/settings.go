package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// The files that are used when none is named.
const (
	DefaultFile     = "tokenlag.toml"
	DefaultBaseline = "tokenlag.baseline.json"
	DefaultLedger   = "tokenlag.ledger.jsonl"
)

// Choices are what flags or inputs say. A zero field was not given.
type Choices struct {
	URL, Model, Protocol string
	Key                  string
	Tag                  string
	Runs                 int
	OnReroute            string
	// Deadline is a duration as it was typed, where "0" is none.
	Deadline string
	// Probes narrows the work to the probes of these names.
	Probes  []string
	Labels  map[string]string
	Against Against
	// Load makes the round the suite's [load], and Sweep a search for its capacity.
	Load, Sweep bool
	// Place is where they were given, and so how a message spells a setting.
	Place setting.Place
}

// Against is the base arm of a paired round. Its model and key default to the head's.
type Against struct {
	URL, Model string
	// KeyEnv names the variable that holds the key, unless Key gives the key itself.
	Key, KeyEnv string
}

// Settings are the suite with what the user chose: a flag or an input beats the
// suite, and the environment fills what both leave out.
type Settings struct {
	Suite
	// Choices are kept for what a suite cannot say, and for rows from a ledger,
	// to which the suite's probes and the environment's tag do not apply.
	Choices Choices
	Getenv  func(string) string
	// Base is nil unless an earlier version of the app is started beside the head.
	Base *Base
	// Unsent names the probes of another version of the suite that have no endpoint in this one.
	Unsent []string
	// unsentChange is what Edit.Uncompared would say of one of those.
	unsentChange error
}

// Spell returns the ways in which the user can give a setting.
func (s Settings) Spell(name setting.Name) string { return s.Choices.Place.Spell(name) }

// ReadOrDefault reads the named suite, or else the default one if it is there.
func ReadOrDefault(path string) (Suite, error) {
	file, err := Read(cmp.Or(path, DefaultFile))
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	return file, err
}

// Resolve applies the choices and the environment to a suite. It asks for no
// endpoint: only Plan needs one.
func Resolve(file Suite, choices Choices, getenv func(string) string) (Settings, error) {
	choices.Tag = strings.TrimSpace(choices.Tag)
	choices.Load = choices.Load || choices.Sweep
	file.Endpoint.URL = FirstGiven(choices.URL, file.Endpoint.URL, getenv("CHAT_URL"))
	file.Endpoint.Model = FirstGiven(choices.Model, file.Endpoint.Model, getenv("MODEL_ID"))
	file.Endpoint.Protocol = FirstGiven(strings.ToLower(choices.Protocol), file.Endpoint.Protocol)
	if choices.Runs != 0 {
		file.Gate.setRuns(&choices.Runs)
		file.Gate.Pairs = nil
	}
	file.Gate.OnReroute = FirstGiven(strings.ToLower(choices.OnReroute), file.Gate.OnReroute)
	if len(choices.Labels) > 0 {
		labels := map[string]string{}
		maps.Copy(labels, file.Labels)
		maps.Copy(labels, choices.Labels)
		file.Labels = labels
	}

	if typed := FirstGiven(choices.Deadline); typed != "" {
		var err error
		if file.Gate.Deadline, err = ParseDuration(typed); err != nil || file.Gate.Deadline < 0 {
			return Settings{}, fmt.Errorf("deadline must be a time with its unit, such as 45m, or 0 for none, not %s", safe.Code(typed))
		}
	}

	switch {
	case file.Gate.Runs < 1 || file.Gate.Runs > MaxRuns:
		return Settings{}, fmt.Errorf("runs must be from 1 to %d, not %d", MaxRuns, file.Gate.Runs)
	case file.Gate.OnReroute != RerouteWarn && file.Gate.OnReroute != RerouteFail:
		return Settings{}, fmt.Errorf("on-reroute must be %q or %q, not %s", RerouteWarn, RerouteFail, safe.Code(file.Gate.OnReroute))
	case choices.Against.URL == "" && (choices.Against.Model != "" || choices.Against.KeyEnv != ""):
		return Settings{}, errors.New("a model or key for the base arm needs its URL too: set against")
	}
	return Settings{Suite: file, Choices: choices, Getenv: getenv}, nil
}

// FirstGiven returns the first value that is not blank, without the whitespace that pasting adds.
func FirstGiven(values ...string) string {
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			return value
		}
	}
	return ""
}

// ChosenProbes returns the probes to send, narrowed to those that were named.
func (s Settings) ChosenProbes() ([]Probe, error) {
	probes := s.ProbesToSend()
	names := make([]string, len(probes))
	for i, probe := range probes {
		names[i] = probe.Name
	}
	chosen, err := s.Choices.Narrow(names, "the suite")
	return slices.DeleteFunc(probes, func(p Probe) bool { return !slices.Contains(chosen, p.Name) }), err
}

// Narrow returns those of the names that were chosen, or all when none was.
// It refuses a choice that is not among them; owner says whose they are.
func (c Choices) Narrow(names []string, owner string) ([]string, error) {
	if len(c.Probes) == 0 {
		return names, nil
	}
	for _, name := range c.Probes {
		if !turns.Among(names, name) {
			return nil, fmt.Errorf("%s has no probe %s; it has %s", owner, safe.Code(name), safe.CodeList(names))
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !turns.Among(c.Probes, name) }), nil
}
