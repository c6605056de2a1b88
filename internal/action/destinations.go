package action

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// chosenSuite reads the suite that the step runs, and refuses one that would send a secret further than the workflow allows.
func (s *step) chosenSuite(ctx context.Context, files fileChoice) (suite.Suite, error) {
	file, err := files.suite.suite(ctx, s.in.suite)
	if err != nil || !s.measures() {
		return file, err
	}
	if files.suite.ref != "" {
		return file, nil
	}
	return file, s.checkDestinations(ctx, file, files)
}

// checkDestinations keeps the promise of the url input: with it, an unmerged suite cannot choose where anything is sent.
// No label lifts that, since a label outlives the commit that it was meant for.
func (s *step) checkDestinations(ctx context.Context, own suite.Suite, files fileChoice) error {
	merged := files.base
	if event := s.run.EventName; event == "workflow_run" || event == "issue_comment" {
		// These run as the default branch, and often check a pull request out.
		merged = s.sourceAt(s.run.SHA, "the default branch")
	}
	probes, _ := suite.Settings{Suite: own, Choices: s.in.choices}.ChosenProbes() // The job reports a name that is unknown.
	used := slices.DeleteFunc(own.EndpointsOf(probes), func(e suite.Endpoint) bool { return destination(e) == nil })
	if s.in.choices.URL == "" || merged.ref == "" || len(used) == 0 {
		return nil
	}
	known, err := merged.suite(ctx, s.in.suite)
	if err != nil {
		return fmt.Errorf("the step has a `url`, so the suite's other destinations must be those of %s: %w", merged.name, err)
	}
	for _, endpoint := range used {
		if !reflect.DeepEqual(destination(endpoint), destination(known.EndpointOf(suite.Probe{Endpoint: endpoint.Name}))) {
			return fmt.Errorf("the step's `url` fixes where secrets may go, and %s is not as %s has it, so nothing was sent: "+
				"merge that section first, in a pull request of its own", safe.Code(endpoint.Section()), merged.name)
		}
	}
	return nil
}

// destination is all that decides what an endpoint sends where, beyond what the url input fixes.
func destination(e suite.Endpoint) any {
	if e.Name == "" {
		return nil
	}
	e.Model, e.ExtraBody, e.Timeout, e.IdleTimeout, e.RequestsPerMinute = "", nil, 0, 0, 0
	return e
}
