package serve

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/git"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// runnerFiles are those through which a step sets the outputs of the Action, and the environment of later steps.
var runnerFiles = []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}

// inherited returns our environment without what is the Action's, and without any variable that holds a withheld value.
func inherited(withheld []string) []string {
	inAction := os.Getenv("GITHUB_ACTIONS") == "true"
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		actions := strings.HasPrefix(name, "INPUT_") || strings.HasPrefix(name, "ACTIONS_") || slices.Contains(runnerFiles, name)
		holds := func(secret string) bool { return len(secret) >= safe.ShortestSecret && strings.Contains(value, secret) }
		return inAction && actions || git.IsHookVariable(name) || slices.ContainsFunc(withheld, holds)
	})
}

// A MissingError names a variable that env in [serve] refers to, and that is not set.
type MissingError struct{ Variable string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("env in [serve] needs the environment variable %s, which is not set or is empty", e.Variable)
}

// addOwnVariables adds the port, and env in [serve], which beats what was inherited and what a companion set.
func (s *side) addOwnVariables() error {
	s.env = append(s.env, "PORT="+s.placeholders[suite.PortPlaceholder])
	given := map[string]string{}
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		given[name] = value
	}
	var unset error
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		value, missing := suite.Expand(suite.Fill(s.Env[name], s.placeholders), func(variable string) string { return given[variable] })
		if missing != "" {
			unset = &MissingError{missing}
		}
		s.env = append(s.env, name+"="+value)
	}
	return unset
}
