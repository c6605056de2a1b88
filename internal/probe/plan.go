package probe

import (
	"errors"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// ErrNoKey marks a suite that names a key which the environment lacks.
var ErrNoKey = errors.New("the API key is missing")

// PlanWork returns a plan without clients or a round ID: enough to say what a round would spend.
func PlanWork(s suite.Settings) (Plan, error) {
	probes, err := s.ChosenProbes()
	return Plan{
		Tag:      suite.FirstGiven(s.Choices.Tag, s.Getenv("TAG"), ledger.DefaultTag),
		Runs:     s.Gate.Runs,
		Probes:   probes,
		Labels:   s.Labels,
		Versions: s.Versions,
	}, err
}

// NewPlan returns the work with the clients that send it. Nothing is sent yet.
func NewPlan(s suite.Settings, options ...Option) (Plan, error) {
	plan, err := PlanWork(s)
	if err != nil {
		return plan, err
	}
	if s.Endpoint.URL == "" {
		return plan, errors.New("there is no endpoint to probe: run `tokenlag init` to write a suite, " +
			"or pass --url and --model (or set CHAT_URL and MODEL_ID)")
	}
	key, err := chooseKey(s, s.Choices.Key, s.Endpoint.APIKeyEnv, s.Getenv("API_KEY"))
	if err != nil {
		return plan, err
	}
	if plan.Head, err = NewClient(s.Endpoint, key, s.Getenv, options...); err != nil {
		return plan, err
	}
	if s.Choices.Against.URL != "" {
		if plan.Base, err = baseClient(s, key, options); err != nil {
			return plan, fmt.Errorf("the base arm: %w", err)
		}
		plan.Base.pacer = plan.Head.pacer // The arms may well share a quota.
	}
	for _, p := range plan.Probes {
		if err := plan.Head.Check(p); err != nil {
			return plan, err
		}
	}
	return plan, nil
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

func baseClient(s suite.Settings, headKey string, options []Option) (*Client, error) {
	against := s.Choices.Against
	endpoint := s.Endpoint
	endpoint.URL, endpoint.Model = suite.FirstGiven(against.URL), suite.FirstGiven(against.Model, endpoint.Model)
	if against.KeyEnv != "" {
		endpoint.APIKeyEnv = against.KeyEnv
		if err := endpoint.Check(); err != nil {
			return nil, err
		}
	}
	key, err := chooseKey(s, against.Key, against.KeyEnv, headKey)
	if err != nil {
		return nil, err
	}
	names := WithSettingNames(SettingNames{URL: "--against", Model: "--against-model", Key: "--against-key-env"})
	return NewClient(endpoint, key, s.Getenv, append([]Option{names}, options...)...)
}
