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
	s, err := atSomePort(s)
	if err != nil {
		return err
	}
	getenv := s.Getenv
	s.Getenv = func(name string) string { return cmp.Or(getenv(name), "a-variable-that-is-not-set") }
	s.Endpoint, s.Endpoints = withoutSecretFiles(s.Endpoint), maps.Clone(s.Endpoints)
	for name, endpoint := range s.Endpoints {
		s.Endpoints[name] = withoutSecretFiles(endpoint)
	}
	_, err = NewPlan(s)
	return err
}

func withoutSecretFiles(endpoint suite.Endpoint) suite.Endpoint {
	endpoint.APIKeyFile, endpoint.ClientCert, endpoint.ClientKey = "", "", ""
	return endpoint
}

// atSomePort gives a served app an address, as starting it would. Nothing is sent there.
func atSomePort(s suite.Settings) (suite.Settings, error) {
	served, err := s.ServedEndpoints()
	port := map[string]string{suite.PortPlaceholder: "0"}
	if s.Base != nil {
		s.Base = new(*s.Base)
		s.Base.Endpoints = map[string]suite.Endpoint{}
	}
	for _, endpoint := range served {
		s = s.WithEndpoints(endpoint.Filled(port))
		if s.Base == nil {
			continue
		}
		if base, has := s.OnBase(endpoint); has {
			s.Base.Endpoints[endpoint.Name] = withoutSecretFiles(base.Filled(port))
		}
	}
	return s, err
}
