package probe

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// An earlierTarget is where a probe's old request goes, and what that endpoint adds to it.
type earlierTarget struct {
	endpoint, model, reasoning string
	extraBody                  map[string]any
	// asItWas is set where the endpoint is the earlier suite's own.
	asItWas bool
}

// earlierTargetOf is nil for a probe that is not paired with an old request.
func earlierTargetOf(probe suite.Probe) *earlierTarget {
	before := probe.Earlier()
	if before == nil {
		return nil
	}
	return &earlierTarget{before.Endpoint, before.Model, probe.Edit.Reasoning, probe.Edit.EndpointBody, probe.Edit.Origin != nil}
}

// addEarlier gives the target of an edited probe the base arm that sends the old request.
func (t *Target) addEarlier(s suite.Settings, p suite.Probe, options []Option) error {
	if t.earlier = earlierTargetOf(p); t.earlier == nil {
		return nil
	}
	// One connection for both arms, where it can be: two may end at different replicas.
	now := s.EndpointOf(p)
	if t.Base == nil && reflect.DeepEqual(t.earlier, &earlierTarget{p.Endpoint, p.Model, now.Reasoning, now.ExtraBody, false}) {
		t.Base = t.Head
		return nil
	}
	before, err := newTarget(s.AsEarlier(p), *p.Earlier(), options)
	if err != nil {
		return fmt.Errorf("the old request of probe %q: %w", p.Name, err)
	}
	t.Base = cmp.Or(before.Base, before.Head)
	return nil
}

// check refuses a probe that either arm cannot send as it is written.
func (t Target) check(p suite.Probe) error {
	if before := p.Earlier(); before != nil {
		if err := t.Base.Check(*before); err != nil {
			return fmt.Errorf("the old request of %w", err)
		}
	}
	return t.Head.Check(p)
}

// request returns what the arm sends of a probe.
func (a *arm) request(probe suite.Probe) suite.Probe {
	if before := probe.Earlier(); before != nil && a.name == ledger.ArmBase {
		return *before
	}
	return probe
}

// Requests returns all that one run of each probe sends, on every arm. With two URLs, each probe has two arms.
func Requests(probes []suite.Probe, twoURLs bool) (requests []suite.Probe) {
	for _, probe := range probes {
		if before := probe.Earlier(); before != nil || twoURLs {
			requests = append(requests, *cmp.Or(before, &probe))
		}
		requests = append(requests, probe)
	}
	return requests
}
