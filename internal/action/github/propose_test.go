package github

import (
	"maps"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

func TestProposalRollsUntilItIsSettled(t *testing.T) {
	api := fakegithub.New(t.Cleanup)
	client, _ := connect(t, api)
	proposal := Proposal{Name: "nightly", Base: "main", Path: "dir/baseline.json", Title: "Update"}
	wantPending := func(want string) {
		t.Helper()
		if got, err := client.Pending(t.Context(), proposal); err != nil || string(got) != want {
			t.Fatalf("Pending = %q, %v; want %q", got, err, want)
		}
	}

	wantPending("")
	for _, night := range []string{"one", "two"} {
		proposal.Parent, proposal.Content = api.Commit("main", fakegithub.Files{"code": night}), []byte(night)
		testkit.Must(t, client.Push(t.Context(), proposal))
		_, err := client.OpenPullRequest(t.Context(), proposal)
		testkit.Must(t, err)
		wantPending(night)
		if got := api.Files("tokenlag/nightly"); !maps.Equal(got, fakegithub.Files{"code": night, proposal.Path: night}) {
			t.Errorf("the branch holds %v", got)
		}
		if len(api.Issues) != 1 || api.Issues[0].Closed || api.Branches["main"] != proposal.Parent {
			t.Fatalf("pull requests: %+v, main at %s", api.Issues, api.Branches["main"])
		}
	}
	api.Close(api.Issues[0])
	wantPending("")
}

func TestTheBaseIsNeverPushedTo(t *testing.T) {
	api := fakegithub.New(t.Cleanup)
	client, _ := connect(t, api)
	tip := api.Commit("tokenlag/nightly", nil)
	err := client.Push(t.Context(), Proposal{Name: "nightly", Base: "tokenlag/nightly", Parent: tip, Path: "a", Title: "Update"})
	if err == nil || api.Branches["tokenlag/nightly"] != tip {
		t.Errorf("Push = %v", err)
	}
}

func TestOthersPullRequestsAreLeftAloneWhereTheListIgnoresItsFilters(t *testing.T) {
	api := fakegithub.New(t.Cleanup)
	api.LikeGitea = true
	proposal := Proposal{Name: "nightly", Base: "main", Title: "Update"}
	api.Commit(proposal.Branch(), fakegithub.Files{"a": "b"})
	others := []*fakegithub.Issue{
		api.AddIssue(fakegithub.Issue{Title: "Theirs", Head: "feature", Base: "main"}),
		api.AddIssue(fakegithub.Issue{Title: "Theirs", Head: proposal.Branch(), Base: "stable"}),
		api.AddIssue(fakegithub.Issue{Title: "Theirs", Head: proposal.Branch(), Base: "main", Fork: "visitor/app"}),
	}
	client, _ := connect(t, api)
	for range 2 {
		_, err := client.OpenPullRequest(t.Context(), proposal)
		testkit.Must(t, err)
	}
	for _, other := range others {
		if other.Title != "Theirs" {
			t.Errorf("edited: %+v", other)
		}
	}
	if len(api.Issues) != len(others)+1 {
		t.Errorf("%d pull requests were opened", len(api.Issues)-len(others))
	}
}
