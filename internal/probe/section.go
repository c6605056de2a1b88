package probe

import (
	"strings"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// inSection points a message's mend at the section of the endpoint of that name. No flag reaches one that has a name.
func inSection(name, message string) string {
	if name == "" {
		return message
	}
	return strings.NewReplacer(
		"[endpoint]", suite.Endpoint{Name: name}.Section(), ", or pass --model", "", ", or pass --url", "", ", or --url", "",
	).Replace(message)
}

// inEndpointOf makes an error in setting a probe up name its endpoint, unless that is [endpoint].
func inEndpointOf(s suite.Settings, probe suite.Probe, err error) error {
	if probe.Endpoint == "" {
		return err
	}
	return &sectionError{s.EndpointOf(probe), err}
}

// A sectionError is an error in setting up an endpoint that has a name.
type sectionError struct {
	endpoint suite.Endpoint
	err      error
}

func (e *sectionError) Error() string {
	message := inSection(e.endpoint.Name, e.err.Error())
	if !strings.Contains(message, e.endpoint.Section()) {
		return e.endpoint.Section() + ": " + message
	}
	return message
}

func (e *sectionError) Unwrap() error { return e.err }

// settingNamesOf says where a probe's own endpoint and model are set. The other names are left empty.
func settingNamesOf(endpoint suite.Endpoint, probe suite.Probe) (names SettingNames) {
	if section := endpoint.Section(); endpoint.Name != "" {
		names = SettingNames{URL: "url in " + section, Model: "model in " + section, Key: endpoint.APIKeyEnv}
		if names.Key == "" {
			names.Key = "a variable, and name that with api_key_env in " + section
		}
	}
	if probe.Model != "" {
		names.Model = "model in the [[probe]]"
	}
	return names
}
