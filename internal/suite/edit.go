package suite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// An Edit says how a probe differs from the one of its name in an earlier suite.
type Edit struct {
	// Changes are the keys whose values differ, or one of gate.Unchanged, gate.Added and Removed.
	Changes []string
	// Before is what the earlier suite asks. It is nil unless both suites have the probe.
	Before *Probe
	// EndpointBody and Reasoning are the extra_body and reasoning of Before's endpoint in the earlier suite, and part of what it asks.
	EndpointBody map[string]any
	Reasoning    string
	// Origin is the earlier suite, where that sends Before to another URL, or with other headers or another body template.
	// Before then goes where, and with the key that, Origin says.
	Origin *Suite
	// Moved marks such a Before that is sent like the new request all the same, as to a base that was named.
	Moved bool
	// Lines, if set, are the lines of a prompts_file that the runs take turns with.
	Lines []int

	// Uncompared says what of the change no pair can show, so that the check must not pass.
	Uncompared error
	// Astray is set where sending the pair would take a request to a server that its own suite does not send it to.
	Astray error
}

// String returns the changes as a row holds them. It is empty for a nil Edit.
func (e *Edit) String() string {
	if e == nil {
		return ""
	}
	return strings.Join(e.Changes, ",")
}

// Earlier returns the request that is paired with the probe's own, or nil.
func (p Probe) Earlier() *Probe {
	if p.Edit == nil || p.Edit.Before == nil {
		return nil
	}
	before := *p.Edit.Before
	before.Edit = &Edit{Changes: p.Edit.Changes, Lines: p.Edit.Lines}
	return &before
}

// AsEarlier returns the settings under which a paired probe's Earlier request is sent.
func (s Settings) AsEarlier(p Probe) Settings {
	if origin := p.Edit.Origin; origin != nil {
		s.Endpoint, s.Endpoints = origin.Endpoint, origin.Endpoints
		return s
	}
	name := p.Edit.Before.Endpoint
	if name == "" {
		s.Endpoint.ExtraBody, s.Endpoint.Reasoning = p.Edit.EndpointBody, p.Edit.Reasoning
		return s
	}
	endpoint := s.Endpoints[name]
	endpoint.ExtraBody, endpoint.Reasoning = p.Edit.EndpointBody, p.Edit.Reasoning
	s.Endpoints = maps.Clone(s.Endpoints)
	s.Endpoints[name] = endpoint
	return s
}

// Against pairs each probe with the one of its name in an earlier suite, and adds the probes that only that suite has.
// A removed probe whose server s no longer has is left out.
func (s Settings) Against(earlier Suite) Settings {
	after := s.Suite
	before := s.withModels(earlier).namedAsIn(after)
	s.Suite = s.Guarding(earlier)
	s.Probes = nil
	for _, probe := range after.ProbesToSend() {
		s.Probes = append(s.Probes, s.edited(probe, before, after))
	}
	for _, old := range before.ProbesToSend() {
		if _, kept := after.probeNamed(old.Name); kept {
			continue
		}
		adopted := s.adopt(old, before, s.Probes[0].Endpoint)
		here, there := s.EndpointOf(adopted), before.EndpointOf(old)
		if !here.mayHear(there) || !s.baseMayHear(here, there) { // It is sent on both arms.
			s.Unsent = append(s.Unsent, old.Name)
			continue
		}
		adopted.Edit = &Edit{Changes: []string{gate.Removed}}
		s.Probes = append(s.Probes, adopted)
	}
	return s
}

// WithEdits puts in the probes whose request, model or URL differs between two suites, each paired with what it was.
// A probe that only the later suite has is added, unless s lacks its server. Endpoints, keys and tolerances stay those of s.
func (s Settings) WithEdits(earlier, later Suite) Settings {
	after := s.withModels(later)
	before := s.withModels(earlier).namedAsIn(after)
	s.Suite = s.Guarding(earlier).Guarding(later)
	s.Probes = s.ProbesToSend()
	for _, probe := range after.ProbesToSend() {
		old, existed := before.probeNamed(probe.Name)
		if existed && before.asks(old) == after.asks(probe) && before.EndpointOf(old).URL == after.EndpointOf(probe).URL {
			continue
		}
		place := slices.IndexFunc(s.Probes, func(p Probe) bool { return p.Name == probe.Name })
		meant := after.EndpointOf(probe)
		probe = s.edited(s.adopt(probe, after, s.Probes[max(place, 0)].Endpoint), before, after)
		heard := s.EndpointOf(probe).mayHear(meant)
		if existed && s.EndpointOf(probe).URL != meant.URL {
			probe.Edit.Uncompared = fmt.Errorf("%s moves to %s, which is not among the endpoints of this check",
				safe.Code(probe.Name), safe.Code(meant.ShownURL()))
		}
		switch {
		case place < 0 && !heard:
			s.Unsent = append(s.Unsent, probe.Name)
			s.unsentChange = cmp.Or(s.unsentChange, probe.Edit.Uncompared)
		case place < 0:
			probe.Tolerance = nil
			s.Probes = append(s.Probes, probe)
		default:
			if !heard && probe.Edit.changesText() {
				probe.Edit.Astray = &AstrayError{Probe: probe.Name, New: true, Meant: meant.ShownURL(), Instead: s.EndpointOf(probe).ShownURL()}
			}
			probe.Tolerance = s.Probes[place].Tolerance
			s.Probes[place] = probe
		}
	}
	return s
}

// withModels fills in a suite's [endpoint] as Resolve did that of s.
func (s Settings) withModels(file Suite) Suite {
	file.Endpoint.URL = FirstGiven(s.Choices.URL, file.Endpoint.URL, s.Getenv("CHAT_URL"), s.Endpoint.URL)
	file.Endpoint.Model = FirstGiven(s.Choices.Model, file.Endpoint.Model, s.Getenv("MODEL_ID"), s.Endpoint.Model)
	file.Endpoint.Protocol = FirstGiven(strings.ToLower(s.Choices.Protocol), file.Endpoint.Protocol)
	return file
}

func (s Suite) probeNamed(name string) (Probe, bool) {
	if len(s.Probes) == 0 {
		return DefaultProbe(), name == DefaultProbe().Name
	}
	if i := slices.IndexFunc(s.Probes, func(p Probe) bool { return p.Name == name }); i >= 0 {
		return s.Probes[i], true
	}
	return Probe{}, false
}

// edited gives its Edit to a probe that s sends.
func (s Settings) edited(probe Probe, before, after Suite) Probe {
	old, existed := before.probeNamed(probe.Name)
	if !existed {
		probe.Edit = &Edit{Changes: []string{gate.Added}, Uncompared: before.maybeRenamed(probe.Name, after)}
		return probe
	}
	there := before.EndpointOf(old)
	edit := &Edit{Before: new(s.adopt(old, before, probe.Endpoint)), EndpointBody: there.ExtraBody, Reasoning: there.Reasoning}
	here := s.EndpointOf(*edit.Before)
	moved := movedKeys(there, here)
	edit.Moved = len(moved) > 0
	if edit.Moved && s.Choices.Against.URL == "" && there.Server() != "" && here.Server() != "" {
		edit.Before, edit.Origin, edit.Moved = new(old), new(s.trusting(before)), false
		edit.Changes, here = moved, there
	}
	was, now := old.outline(), probe.outline()
	for _, key := range []struct {
		name     string
		was, now any
	}{
		{"system", was.System, now.System},
		{"tools", was.Tools, now.Tools},
		{"tool_choice", was.RequireTool, now.RequireTool},
		{"messages", was.Messages, now.Messages},
		{"turns", was.Turns, now.Turns},
		{"users", was.Users, now.Users},
		{"shape", was.Schema, now.Schema},
		{"max_tokens", was.MaxTokens, now.MaxTokens},
		{"temperature", was.Temperature, now.Temperature},
		{"extra_body", bodies(was.ExtraBody, edit.EndpointBody), bodies(now.ExtraBody, s.EndpointOf(probe).ExtraBody)},
		{"reasoning", edit.Reasoning == ReasoningLeast, s.EndpointOf(probe).Reasoning == ReasoningLeast},
		{"cache", was.Cache, now.Cache},
		{"model", here.Model, s.EndpointOf(probe).Model},
		{"endpoint", edit.Before.Endpoint, probe.Endpoint},
	} {
		if !sameJSON(key.was, key.now) {
			edit.Changes = append(edit.Changes, key.name)
		}
	}
	if len(edit.Changes) == 0 {
		edit.Changes = []string{gate.Unchanged}
	}
	if edit.changesText() && !s.baseMayHear(here, there) {
		edit.Astray = &AstrayError{Probe: probe.Name, Meant: there.ShownURL(), Instead: s.baseOf(here).ShownURL()}
	}
	edit.matchPrompts(probe, s.Gate.Runs)
	probe.Edit = edit
	return probe
}

// outline is the probe's work, with all the prompts of a sample in place of one.
func (p Probe) outline() Work {
	work := p.Work()
	return *cmp.Or(work.whole, &work)
}

func bodies(tables ...map[string]any) []map[string]any {
	return slices.DeleteFunc(tables, func(table map[string]any) bool { return len(table) == 0 })
}

func sameJSON(a, b any) bool {
	one, _ := json.Marshal(a) // validate has refused what JSON cannot hold.
	other, _ := json.Marshal(b)
	return string(one) == string(other)
}

// adopt returns another suite's probe as s sends it: with its own model, to the endpoint of s
// that has the URL, or else the server, or else the name that it had there, or else to the fallback.
func (s Settings) adopt(probe Probe, from Suite, fallback string) Probe {
	there := from.EndpointOf(probe)
	names := slices.Concat([]string{there.Name, fallback, ""}, slices.Sorted(maps.Keys(s.Endpoints)))
	urlOf := func(name string) string { return s.EndpointOf(Probe{Endpoint: name}).URL }
	onItsServer := func(name string) bool { return urlOf(name) != "" && Endpoint{URL: urlOf(name)}.mayHear(there) }
	if i := slices.IndexFunc(names, func(name string) bool { return urlOf(name) == there.URL && there.URL != "" }); i >= 0 {
		probe.Endpoint = names[i]
	} else if i := slices.IndexFunc(names, onItsServer); i >= 0 {
		probe.Endpoint = names[i]
	} else if urlOf(probe.Endpoint) == "" {
		probe.Endpoint = fallback
	}
	probe.Model = ""
	if there.Model != s.EndpointOf(probe).Model {
		probe.Model = there.Model
	}
	return probe
}
