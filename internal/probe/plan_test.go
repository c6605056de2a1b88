package probe

import (
	"errors"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestAKeyThatTheSuiteNamesIsNotTakenFromAnotherVariable(t *testing.T) {
	file := suite.Default()
	file.Endpoint.APIKeyEnv = "TEAM_KEY"
	resolved, err := suite.Resolve(file, suite.Choices{URL: "http://127.0.0.1:1/v1", Model: "m"}, func(name string) string { return map[string]string{"API_KEY": "another"}[name] })
	if err != nil {
		t.Fatal(err)
	}
	if _, err := NewPlan(resolved); !errors.Is(err, ErrNoKey) || !strings.Contains(err.Error(), "TEAM_KEY") {
		t.Errorf("got %v, want a missing TEAM_KEY", err)
	}
}
