package probe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// ErrNoKey marks a suite that names a key which the environment lacks.
var ErrNoKey = errors.New("the API key is missing")

// PlanWork returns a plan without clients or a round ID: enough to say what a round would spend.
func PlanWork(s suite.Settings) (Plan, error) {
	probes, err := s.ChosenProbes()
	if err == nil {
		err = cmp.Or(s.CheckReach(probes), s.CheckPrivacy(probes))
	}
	return Plan{
		Tag:      suite.FirstGiven(s.Choices.Tag, s.Getenv("TAG"), ledger.DefaultTag),
		Runs:     s.Gate.Runs,
		Probes:   probes,
		Labels:   s.Labels,
		Versions: s.Versions,
	}, err
}

// NewPlan returns the work with the targets that it is sent to. Nothing is sent yet.
func NewPlan(s suite.Settings, options ...Option) (SuitePlan, error) {
	work, err := PlanWork(s)
	plan := SuitePlan{Plan: work}
	if err != nil {
		return plan, err
	}
	pacers := map[string]*pacer{} // The models and the arms of an endpoint may well share a quota.
	for _, p := range plan.Probes {
		if !slices.ContainsFunc(plan.Targets, func(t Target) bool { return t.takes(p) }) {
			target, err := newTarget(s, p, options)
			if err == nil {
				err = target.addEarlier(s, p, options)
			}
			if err != nil {
				return plan, err
			}
			for _, client := range []*Client{target.Head, cmp.Or(target.Base, target.Head)} {
				client.pacer = cmp.Or(pacers[client.endpointName], client.pacer)
				pacers[client.endpointName] = client.pacer
			}
			plan.Targets = append(plan.Targets, target)
		}
		if err := plan.TargetOf(p).check(p); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func newTarget(s suite.Settings, p suite.Probe, options []Option) (Target, error) {
	target, endpoint := Target{Endpoint: p.Endpoint, Model: p.Model}, s.EndpointOf(p)
	var given string
	switch {
	case p.Endpoint == "" && endpoint.URL == "" && len(s.Endpoints) > 0:
		return target, fmt.Errorf("probe %q names no endpoint, and [endpoint] has no url: give the probe one of %s, as in endpoint = %q",
			p.Name, safe.CodeList(slices.Sorted(maps.Keys(s.Endpoints))), slices.Min(slices.Collect(maps.Keys(s.Endpoints))))
	case endpoint.URL == "":
		return target, fmt.Errorf("there is no endpoint to probe: run `tokenlag init` to write a suite, or set %s",
			s.Spell(setting.Endpoint))
	case p.Endpoint == "":
		given = s.Choices.Key
	}
	key, err := chooseKey(s, given, endpoint.APIKeyEnv, s.DefaultKey(endpoint))
	if err != nil && p.Endpoint != "" {
		return target, &MissingSecretError{Variable: endpoint.APIKeyEnv, message: endpoint.Section() + ": " + err.Error()}
	} else if err != nil {
		return target, err
	}
	if target.Head, err = clientFrom(originOf(endpoint, p, s.Choices.Place), endpoint, key, s.Getenv, options); err != nil {
		return target, err
	}
	if s.Base != nil {
		target.Base, err = servedBaseClient(s, p, key, options)
		return target, err
	}
	if s.Choices.Against.URL != "" {
		if target.Base, err = baseClient(s, p, key, options); err != nil {
			return target, fmt.Errorf("the base arm: %w", err)
		}
	}
	return target, nil
}

// chooseKey picks the key that was given, or the one in the named variable, which must then be set.
func chooseKey(s suite.Settings, given, variable, fallback string) (string, error) {
	if variable == "" {
		return suite.FirstGiven(given, fallback), nil
	}
	if key := suite.FirstGiven(given, s.Getenv(variable)); key != "" {
		return key, nil
	}
	return "", fmt.Errorf("%w: set the environment variable %s", ErrNoKey, variable)
}

func baseClient(s suite.Settings, p suite.Probe, headKey string, options []Option) (*Client, error) {
	against := s.Choices.Against
	endpoint := s.Endpoint
	endpoint.URL, endpoint.Model = suite.FirstGiven(against.URL), suite.FirstGiven(p.Model, against.Model, endpoint.Model)
	if against.KeyEnv != "" {
		endpoint.APIKeyEnv, endpoint.APIKeyFile, endpoint.OAuth = against.KeyEnv, "", nil
		if err := endpoint.Check(); err != nil {
			return nil, err
		}
	}
	key, err := chooseKey(s, against.Key, against.KeyEnv, headKey)
	if err != nil {
		return nil, err
	}
	from := origin{s.Choices.Place, setting.Against, setting.AgainstModel, setting.AgainstKey}
	return clientFrom(from, endpoint, key, s.Getenv, options)
}
