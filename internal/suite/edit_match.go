package suite

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// This file finds what an edit's new request is to be compared with: its probe, its address and its prompts.

// Uncompared says what keeps a change to the chosen probes from being compared, and is nil if nothing does.
func (s Settings) Uncompared() error {
	probes, _ := s.ChosenProbes() // The plan reports a name that is no probe's.
	for _, probe := range probes {
		if probe.Edit != nil && probe.Edit.Uncompared != nil {
			return probe.Edit.Uncompared
		}
	}
	return s.unsentChange
}

// asks identifies a probe's request and model.
func (s Suite) asks(probe Probe) [2]string {
	return [2]string{probe.Work().RequestSHA(), s.EndpointOf(probe).Model}
}

// namedAsIn gives its new name to each probe that a later suite has only renamed.
func (s Suite) namedAsIn(later Suite) Suite {
	s.Probes = slices.Clone(s.ProbesToSend())
	for _, probe := range later.ProbesToSend() {
		if _, existed := s.probeNamed(probe.Name); existed {
			continue
		}
		place := slices.IndexFunc(s.Probes, func(old Probe) bool {
			_, kept := later.probeNamed(old.Name)
			return !kept && s.asks(old) == later.asks(probe)
		})
		if place >= 0 {
			s.Probes[place].Name = probe.Name
		}
	}
	return s
}

// maybeRenamed is nil unless the later suite drops a probe, of which the added one may be a slower version.
func (s Suite) maybeRenamed(added string, later Suite) error {
	for _, old := range s.ProbesToSend() {
		if _, kept := later.probeNamed(old.Name); !kept {
			return fmt.Errorf("%s is new and %s is gone, so it may be renamed: change a probe's name and its request one after the other",
				safe.Code(added), safe.Code(old.Name))
		}
	}
	return nil
}

// movedKeys names what differs in how a request reaches two endpoints.
func movedKeys(before, after Endpoint) (keys []string) {
	for key, same := range map[string]bool{
		"url": before.URL == after.URL, "headers": maps.Equal(before.Headers, after.Headers), "body": before.Body == after.Body,
		"setup": sameJSON(before.Setup, after.Setup), "history": before.History == after.History, "stream": before.Streams() == after.Streams(),
	} {
		if !same {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// trusting gives an earlier suite's endpoints the certificates that s has read, since its own ca_file stays unread.
func (s Settings) trusting(earlier Suite) Suite {
	withCA := func(endpoint Endpoint) Endpoint {
		file := endpoint.CAFile
		endpoint.CAFile, endpoint.CA = "", nil
		for _, known := range s.allEndpoints() {
			if known.CAFile == file {
				endpoint.CAFile, endpoint.CA = file, known.CA
			}
		}
		return endpoint
	}
	earlier.Endpoint, earlier.Endpoints = withCA(earlier.Endpoint), maps.Clone(earlier.Endpoints)
	for name, endpoint := range earlier.Endpoints {
		earlier.Endpoints[name] = withCA(endpoint)
	}
	return earlier
}

// matchPrompts pairs the prompts of two versions of a prompts_file. One that both have is paired with itself,
// wherever it stands, and the new ones with those that are gone. The runs take turns with just the rewritten
// prompts, since one request fails nothing. Prompts that are only added go first, beside old ones in turn.
func (e *Edit) matchPrompts(probe Probe, runs int) {
	old, now := e.Before.Sample, probe.Sample
	if old == nil || now == nil || old.digest == now.digest {
		return
	}
	oldKeys, newKeys := old.keys(), now.keys()
	var gone []conversation
	for i, key := range oldKeys {
		if !slices.Contains(newKeys, key) {
			gone = append(gone, old.prompts[i])
		}
	}
	counterparts := gone
	if len(gone) == 0 {
		counterparts = old.prompts
	}
	matched := &Sample{prompts: slices.Clone(now.prompts), lines: now.lines, digest: old.digest}
	var kept []int
	for i, key := range newKeys {
		if slices.Contains(oldKeys, key) {
			kept = append(kept, i+1)
			continue
		}
		matched.prompts[i] = counterparts[len(e.Lines)%len(counterparts)]
		e.Lines = append(e.Lines, i+1)
	}
	if changed := len(e.Lines); changed > runs {
		e.Uncompared = fmt.Errorf("%s has %d new prompts, and a round sends only %d: raise `runs` in [gate]",
			safe.Code(probe.Name), changed, runs)
	}
	if len(gone) == 0 || len(e.Lines) == 0 {
		e.Lines = append(e.Lines, kept...)
	}
	e.Before.Sample = matched
}

// keys identify what each prompt asks.
func (s *Sample) keys() []string {
	keys := make([]string, len(s.prompts))
	for i, prompt := range s.prompts {
		keys[i] = Probe{}.asking(prompt).Work().RequestSHA()
	}
	return keys
}
