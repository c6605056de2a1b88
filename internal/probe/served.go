package probe

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// servedBaseClient returns the client of the base that is started beside the head. It is nil for a probe that the base does not serve.
func servedBaseClient(s suite.Settings, p suite.Probe, key string, options []Option) (*Client, error) {
	endpoint, served := s.Base.Endpoints[p.Endpoint]
	if !served {
		return nil, nil
	}
	endpoint.Model = s.EndpointOf(p).Model
	client, err := clientFrom(originOf(endpoint, p, s.Choices.Place), endpoint, key, s.Getenv, options)
	if err != nil {
		return nil, fmt.Errorf("the base's suite: %w", err)
	}
	return client, nil
}
