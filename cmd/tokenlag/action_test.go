package main

import (
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

func init() {
	scriptCommands["github"] = githubCommand
	scriptCommands["comments"] = commentsCommand
}

// fakeGitHubs holds each script's server, by its URL.
var fakeGitHubs sync.Map

// github starts a fake GitHub that has pull request 1, and points the Action at it.
func githubCommand(ts *testscript.TestScript, _ bool, _ []string) {
	api := fakegithub.New(ts.Defer)
	api.Locked(func() { api.AddIssue(fakegithub.Issue{Head: "feature", Base: fakegithub.DefaultBranch}) })
	fakeGitHubs.Store(api.URL, api)
	ts.Setenv("GITHUB_API_URL", api.URL)
	ts.Setenv("GITHUB_REPOSITORY", fakegithub.Repository)
	ts.Setenv("INPUT_GITHUB-TOKEN", fakegithub.Token)
}

// comments COUNT TEXT checks how many comments there are, and that the last one has the text.
func commentsCommand(ts *testscript.TestScript, negated bool, args []string) {
	stored, started := fakeGitHubs.Load(ts.Getenv("GITHUB_API_URL"))
	if negated || len(args) != 2 || !started {
		ts.Fatalf("usage, after github: comments COUNT TEXT")
	}
	api := stored.(*fakegithub.Server)
	api.Locked(func() {
		if strconv.Itoa(len(api.Comments)) != args[0] {
			ts.Fatalf("there are %d comments", len(api.Comments))
		}
		if last := api.Comments[len(api.Comments)-1].Body; !strings.Contains(last, args[1]) {
			ts.Fatalf("the last comment is:\n%s", last)
		}
	})
}
