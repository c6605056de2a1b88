package settings

import (
	"errors"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
)

// ErrNoKey marks a suite that names a key which the environment lacks.
var ErrNoKey = errors.New("the API key is missing")

// Work returns a plan without clients or a round ID: enough to say what a round would spend.
func (s Settings) Work() (probe.Plan, error) {
	probes, err := s.chosenProbes()
	return probe.Plan{
		Tag:      first(s.Choices.Tag, s.getenv("TAG"), ledger.DefaultTag),
		Runs:     s.Gate.Runs,
		Probes:   probes,
		Labels:   s.Labels,
		Versions: s.Versions,
	}, err
}

// Plan returns the Work with the clients that send it. Nothing is sent yet.
func (s Settings) Plan(options ...probe.Option) (probe.Plan, error) {
	plan, err := s.Work()
	if err != nil {
		return plan, err
	}
	if s.Endpoint.URL == "" {
		return plan, errors.New("there is no endpoint to probe: run `tokenlag init` to write a suite, " +
			"or pass --url and --model (or set CHAT_URL and MODEL_ID)")
	}
	key, err := s.key(s.Choices.Key, s.Endpoint.APIKeyEnv, s.getenv("API_KEY"))
	if err != nil {
		return plan, err
	}
	if plan.Head, err = probe.NewClient(s.Endpoint, key, s.getenv, options...); err != nil {
		return plan, err
	}
	if s.Choices.Against.URL != "" {
		if plan.Base, err = s.baseClient(key, options); err != nil {
			return plan, fmt.Errorf("the base arm: %w", err)
		}
	}
	for _, p := range plan.Probes {
		if err := plan.Head.Check(p); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

// key picks the key that was given, or the one in the named variable, which must then be set.
func (s Settings) key(given, variable, fallback string) (string, error) {
	if variable == "" {
		return first(given, fallback), nil
	}
	if key := first(given, s.getenv(variable)); key != "" {
		return key, nil
	}
	return "", fmt.Errorf("%w: set the environment variable %s", ErrNoKey, variable)
}

func (s Settings) baseClient(headKey string, options []probe.Option) (*probe.Client, error) {
	against := s.Choices.Against
	endpoint := s.Endpoint
	endpoint.URL, endpoint.Model = first(against.URL), first(against.Model, endpoint.Model)
	if against.KeyEnv != "" {
		endpoint.APIKeyEnv = against.KeyEnv
		if err := endpoint.Check(); err != nil {
			return nil, err
		}
	}
	key, err := s.key(against.Key, against.KeyEnv, headKey)
	if err != nil {
		return nil, err
	}
	names := probe.WithSettingNames(probe.SettingNames{URL: "--against", Model: "--against-model", Key: "--against-key-env"})
	return probe.NewClient(endpoint, key, s.getenv, append([]probe.Option{names}, options...)...)
}
