package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// A Context describes the run. What the runner does not tell is empty.
type Context struct {
	EventName string
	// Repository is "owner/name".
	Repository        string
	APIURL, ServerURL string
	Workspace         string
	RunID             string
	// Workflow, Job and Step say where the step stands. The jobs of a matrix share them.
	Workflow, Job, Step string
	// Ref is the full name of the branch or tag, and SHA the commit that was checked out.
	Ref, SHA string
	// RunnerOS and RunnerArch are spelled as the runner does: "Linux", "X64".
	RunnerOS, RunnerArch string
	SelfHosted           bool
	// Change is nil unless a pull request or a merge queue started the run.
	Change *Change
	// Deployment is nil unless the status of one started the run.
	Deployment    *Deployment
	DefaultBranch string
}

// A Deployment is a commit that is, or is being, put into an environment.
type Deployment struct {
	SHA, Environment string
	// State is such as "pending", "success" or "failure".
	State string
	// URL is where it can be reached, if the status says so.
	URL string
}

// A Change is a pull request, or its entry in a merge queue.
type Change struct {
	// Number is the pull request's, or 0 when it is unknown.
	Number int
	Queued bool
	// Base is the commit, or failing that the branch, that the change is to be merged into.
	Base                   string
	BaseBranch, HeadBranch string
	HeadSHA                string
	// Labels are those that the pull request had when the run was first started.
	Labels           []string
	Fork, Dependabot bool
}

// Context reads the runner's variables and the event's file. When the file
// cannot be read, it returns what the variables tell together with the error.
func (r *Runner) Context() (Context, error) {
	run := Context{
		EventName:  r.getenv("GITHUB_EVENT_NAME"),
		Repository: r.getenv("GITHUB_REPOSITORY"),
		APIURL:     cmp.Or(r.getenv("GITHUB_API_URL"), "https://api.github.com"),
		ServerURL:  strings.TrimSuffix(cmp.Or(r.getenv("GITHUB_SERVER_URL"), "https://github.com"), "/"),
		Workspace:  r.getenv("GITHUB_WORKSPACE"),
		RunID:      r.getenv("GITHUB_RUN_ID"),
		Workflow:   r.getenv("GITHUB_WORKFLOW"),
		Job:        r.getenv("GITHUB_JOB"),
		Step:       r.getenv("GITHUB_ACTION"),
		Ref:        r.getenv("GITHUB_REF"),
		SHA:        r.getenv("GITHUB_SHA"),
		RunnerOS:   r.getenv("RUNNER_OS"),
		RunnerArch: r.getenv("RUNNER_ARCH"),
		SelfHosted: r.getenv("RUNNER_ENVIRONMENT") == "self-hosted",
	}
	event, err := readEvent(r.getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return run, fmt.Errorf("read the event in GITHUB_EVENT_PATH: %w", err)
	}
	run.Repository = cmp.Or(run.Repository, event.Repository.FullName)
	run.Ref = cmp.Or(run.Ref, event.Ref)
	run.DefaultBranch = event.Repository.DefaultBranch
	switch {
	case event.DeploymentStatus != nil:
		run.Deployment = &Deployment{
			SHA: cmp.Or(event.Deployment.SHA, run.SHA), Environment: event.Deployment.Environment,
			State: event.DeploymentStatus.State, URL: event.DeploymentStatus.EnvironmentURL,
		}
	case event.MergeGroup != nil:
		run.Change = event.queueEntry()
	case event.PullRequest != nil:
		run.Change = event.pullRequest(run.Repository, r.getenv("GITHUB_ACTOR"))
	}
	return run, nil
}

// RunURL is the address of the run's page, or "" when it is unknown.
func (c Context) RunURL() string {
	if c.Repository == "" || c.RunID == "" {
		return ""
	}
	return c.ServerURL + "/" + c.Repository + "/actions/runs/" + c.RunID
}

// event holds the parts of a webhook payload that tokenlag reads.
type event struct {
	Number      int
	Ref         string
	Repository  repository
	PullRequest *struct {
		Number     int
		Head, Base branch
		User       struct{ Login string }
		Labels     []struct{ Name string }
	} `json:"pull_request"`
	MergeGroup *struct {
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
	} `json:"merge_group"`
	Deployment       struct{ SHA, Environment string }
	DeploymentStatus *struct {
		State          string
		EnvironmentURL string `json:"environment_url"`
	} `json:"deployment_status"`
}

type branch struct {
	Ref, SHA string
	Repo     repository
}

type repository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

func readEvent(path string) (event, error) {
	var e event
	if path == "" {
		return e, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return e, err
	}
	err = json.Unmarshal(data, &e)
	return e, err
}

// Dependabot is the login of that bot.
const Dependabot = "dependabot[bot]"

func (e event) pullRequest(repository, actor string) *Change {
	pull := e.PullRequest
	from, into := pull.Head.Repo.FullName, cmp.Or(pull.Base.Repo.FullName, repository)
	change := &Change{
		Number:     cmp.Or(pull.Number, e.Number),
		Base:       cmp.Or(pull.Base.SHA, pull.Base.Ref),
		BaseBranch: pull.Base.Ref,
		HeadBranch: pull.Head.Ref,
		HeadSHA:    pull.Head.SHA,
		Fork:       from != "" && !strings.EqualFold(from, into),
		Dependabot: actor == Dependabot || pull.User.Login == Dependabot,
	}
	for _, label := range pull.Labels {
		change.Labels = append(change.Labels, label.Name)
	}
	return change
}

// queueBranch matches the name of a merge queue's branch, the only place where
// the event tells its pull request.
var queueBranch = regexp.MustCompile(`/pr-(\d{1,9})-[0-9a-f]+$`)

func (e event) queueEntry() *Change {
	group := e.MergeGroup
	change := &Change{
		Queued:     true,
		Base:       cmp.Or(group.BaseSHA, group.BaseRef),
		BaseBranch: strings.TrimPrefix(group.BaseRef, "refs/heads/"),
		HeadSHA:    group.HeadSHA,
	}
	if match := queueBranch.FindStringSubmatch(group.HeadRef); match != nil {
		change.Number, _ = strconv.Atoi(match[1]) // at most nine digits
	}
	return change
}
