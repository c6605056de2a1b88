package action

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// isPreview reports whether the step compares the deployment that started the run with another.
func (s *step) isPreview() bool { return s.run.Deployment != nil && s.in.choices.Against.URL != "" }

var errNotDeployed = errors.New("the deployment is not finished")

// followPreview makes the run that of the deployed commit's pull request, and the deployment its endpoint.
func (s *step) followPreview(ctx context.Context) error {
	deployment := s.run.Deployment
	failed := deployment.State == "failure" || deployment.State == "error"
	if deployment.State != "success" && !failed {
		return errNotDeployed
	}
	err := s.findPullRequest(ctx)
	switch {
	case failed:
		return errors.New("the deployment failed, so there is nothing to measure")
	case s.in.choices.URL != "":
		s.warn("There will be no comment", err)
		return nil
	case err != nil:
		return err
	}
	// No open pull request vouches for this commit, which may be an earlier one of a fork's.
	s.unclaimed = s.run.Change == nil
	s.in.choices.URL, err = previewURL(deployment.URL, s.in.choices.Against.URL)
	return err
}

func (s *step) findPullRequest(ctx context.Context) error {
	const failed = "the deployment's pull request could not be looked up: %w"
	if s.api == nil {
		return fmt.Errorf(failed, s.noAPI)
	}
	change, err := s.api.OpenPullAt(ctx, s.run.Deployment.SHA)
	switch {
	case err != nil:
		return fmt.Errorf(failed, s.explain(err, "`pull-requests: write`"))
	case change == nil:
		fmt.Fprintln(s.log, "No open pull request has the deployed commit as its head, so there will be no comment.")
	}
	s.run.Change = change
	return nil
}

// previewURL returns the route of the base on the deployment.
func previewURL(deployment, against string) (string, error) {
	preview, err := url.Parse(strings.TrimSpace(deployment))
	if err != nil || preview.Host == "" {
		return "", errors.New("the deployment's status has no `environment_url`: give the preview's endpoint as the `url` input")
	}
	base, err := url.Parse(against)
	if err != nil || base.Host == "" {
		return "", errors.New("the `against` input must be the whole address of the endpoint, such as `https://example.com/api/chat`")
	}
	preview = preview.JoinPath(base.EscapedPath())
	preview.RawQuery = strings.Trim(preview.RawQuery+"&"+base.RawQuery, "&")
	return preview.String(), nil
}
