package probe

import (
	"cmp"
	"maps"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// Vet refuses all that a round would refuse before its first request, except credentials: it reads none, and needs none.
func Vet(s suite.Settings) error {
	if _, err := PlanWork(s); err != nil {
		return err
	}
	getenv := s.Getenv
	s.Getenv = func(name string) string { return cmp.Or(getenv(name), "a-variable-that-is-not-set") }
	s.Endpoint, s.Endpoints = withoutSecretFiles(s.Endpoint), maps.Clone(s.Endpoints)
	for name, endpoint := range s.Endpoints {
		s.Endpoints[name] = withoutSecretFiles(endpoint)
	}
	_, err := NewPlan(s)
	return err
}

func withoutSecretFiles(endpoint suite.Endpoint) suite.Endpoint {
	endpoint.APIKeyFile, endpoint.ClientCert, endpoint.ClientKey = "", "", ""
	return endpoint
}
