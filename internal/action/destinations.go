package action

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// chosenSuite reads the suite that the step runs, and refuses one by which
// a pull request would send a secret further than the workflow allows.
func (s *step) chosenSuite(ctx context.Context, files fileChoice) (suite.Suite, error) {
	file, err := files.suite.suite(ctx, s.in.suite)
	if err != nil {
		return file, err
	}
	merged := s.mergedSource(files)
	if s.measures() && merged.ref != "" && files.suite.ref == "" {
		file = s.guardMerged(ctx, file, merged)
		s.warnOfMoves(ctx, file, merged)
	}
	return file.Guarding(suite.Suite{}, s.secrets.values...), s.checkDestinations(ctx, file, files)
}

// guardMerged keeps a pull request from making a credential a prompt by first dropping it from the suite.
func (s *step) guardMerged(ctx context.Context, file suite.Suite, merged source) suite.Suite {
	if !file.ReadsFiles() {
		return file
	}
	known, _ := merged.files(ctx).ReadEndpoints(s.in.suite) // One that cannot be read names no credential.
	return file.Guarding(known)
}

// checkDestinations vets each endpoint that one of the suite's probes is sent to.
func (s *step) checkDestinations(ctx context.Context, file suite.Suite, files fileChoice) error {
	merged := s.mergedSource(files)
	if !s.measures() || merged.ref == "" {
		return nil
	}
	probes, _ := suite.Settings{Suite: file, Choices: s.in.choices}.ChosenProbes() // The job reports a name that is unknown.
	for _, endpoint := range file.EndpointsOf(probes) {
		if err := refuseLinks(endpoint); err != nil {
			return err
		}
		if files.suite.ref == "" {
			if err := s.checkDestination(ctx, endpoint, merged); err != nil {
				return err
			}
		}
	}
	return nil
}

// mergedSource is the reviewed counterpart of the checkout. Its ref is empty when the checkout holds no pull request.
func (s *step) mergedSource(files fileChoice) source {
	if s.run.Change == nil && mayCheckOutAPullRequest(s.run) {
		return s.sourceAt(s.run.SHA, "the default branch")
	}
	return files.base
}

// refuseLinks keeps a pull request from turning a credential's file into a link to any other file of the runner.
func refuseLinks(endpoint suite.Endpoint) error {
	for _, path := range endpoint.SecretFiles() {
		path = inWorkspace(path)
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsLocal(path) && target != path {
			return fmt.Errorf("%s of %s is reached through a link in the checkout, "+
				"which a pull request can point anywhere, so nothing was sent: "+
				"name the file itself, or have an earlier step copy it", safe.Code(suite.ShownPath(path)), safe.Code(endpoint.Section()))
		}
	}
	return nil
}

// checkDestination holds an unmerged endpoint to its merged form wherever the suite may not choose freely.
// No label lifts that, since a label outlives the commit that it was meant for.
func (s *step) checkDestination(ctx context.Context, endpoint suite.Endpoint, merged source) error {
	section, mayRead := safe.Code(endpoint.Section()), confinedTo(s.in.suite)
	hasOwnAddress := endpoint.Name != "" || endpoint.OAuth != nil || slices.ContainsFunc(endpoint.Setup, suite.Setup.IsElsewhere)
	var rule, mend string
	switch {
	case s.in.choices.URL != "" && hasOwnAddress:
		rule = "the step's `url` fixes where secrets may go"
	case slices.ContainsFunc(endpoint.SecretFiles(), func(path string) bool { return mayRead(path) != nil }):
		rule = "a pull request may not choose where a file from outside the repository goes"
		mend = ", or have an earlier step copy the file into the checkout"
	default:
		return nil
	}
	known, err := merged.suite(ctx, s.in.suite)
	if err != nil {
		return fmt.Errorf("%s, so %s must be as %s has it: %w", rule, section, merged.name, err)
	}
	if !reflect.DeepEqual(destination(endpoint), destination(known.EndpointOf(suite.Probe{Endpoint: endpoint.Name}))) {
		return fmt.Errorf("%s, and %s is not as %s has it, so nothing was sent: merge that section first%s",
			rule, section, merged.name, mend)
	}
	return nil
}

// destination leaves out the keys that have no say in which secret goes where.
func destination(e suite.Endpoint) suite.Endpoint {
	e.Model, e.ExtraBody, e.ModelHeader, e.Connections, e.Compression = "", nil, "", "", false
	e.Timeout, e.IdleTimeout, e.RequestsPerMinute, e.Reasoning = 0, 0, 0, ""
	e.TokenLimitField, e.StreamOptions, e.SendTemperature, e.CacheMarker, e.ReasoningWithTools = "", nil, nil, nil, nil
	return e
}
