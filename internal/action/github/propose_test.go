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
		if got, err := client.Pending(t.Context(), &proposal); err != nil || string(got) != want {
			t.Fatalf("Pending = %q, %v; want %q", got, err, want)
		}
	}

	wantPending("")
	for _, night := range []string{"one", "two"} {
		proposal.Parent = api.Commit("main", fakegithub.Files{"code": night})
		_, err := client.Push(t.Context(), &proposal, func([]byte) ([]byte, error) { return []byte(night), nil })
		testkit.Must(t, err)
		if merged, _ := client.MergedInto(t.Context(), api.Branches[proposal.Branch()]); merged != "" {
			t.Error("the branch was left at a merge")
		}
		_, err = client.OpenPullRequest(t.Context(), proposal)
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
	proposal := Proposal{Name: "nightly", Base: "tokenlag/nightly", Parent: tip, Path: "a", Title: "Update"}
	_, err := client.Push(t.Context(), &proposal, appending("a"))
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

func appending(text string) func([]byte) ([]byte, error) {
	return func(pending []byte) ([]byte, error) { return append(pending, text...), nil }
}

func TestProposalsWorkBesideABranchNamedTokenlagAndAfterItHasGone(t *testing.T) {
	api := fakegithub.New(t.Cleanup)
	client, _ := connect(t, api)
	parent := api.Commit("tokenlag", nil)
	for _, night := range []string{"a", "b"} {
		_, err := client.Push(t.Context(),
			&Proposal{Name: "nightly", Base: "main", Parent: parent, Path: "f", Title: "Update"}, appending(night))
		testkit.Must(t, err)
		delete(api.Branches, "tokenlag")
	}
	if got := api.Files("tokenlag-nightly")["f"]; got != "ab" {
		t.Errorf("the branch holds %q, among %v", got, api.Branches)
	}
}

func TestAnAbandonedClaimIsTakenOverWithItsFile(t *testing.T) {
	api := fakegithub.New(t.Cleanup)
	client, pauses := connect(t, api)
	proposal := Proposal{Name: "nightly", Base: "main", Parent: api.Branches["main"], Path: "f", Title: "Update"}
	api.Commit(proposal.Branch(), fakegithub.Files{"f": "a"})
	api.Branches[proposal.Branch()] = api.TestMerge("main", proposal.Branch())
	_, err := client.Push(t.Context(), &proposal, appending("b"))
	testkit.Must(t, err)
	if got := api.Files(proposal.Branch())["f"]; got != "ab" || len(*pauses) != claimLooks {
		t.Errorf("the branch holds %q after %d pauses", got, len(*pauses))
	}
}
