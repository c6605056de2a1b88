package github

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

func withPullRequest(t *testing.T) *fakegithub.Server {
	api := fakegithub.New(t.Cleanup)
	api.AddIssue(fakegithub.Issue{Head: "feature", Base: fakegithub.DefaultBranch})
	return api
}

func setComment(t *testing.T, api *fakegithub.Server, topic string) {
	t.Helper()
	client, _ := connect(t, api)
	testkit.Must(t, client.SetComment(t.Context(), 1, topic, func(earlier string) string {
		if earlier == "" {
			return "first"
		}
		return "later"
	}))
}

func TestCommentIsFoundPastAHundredAndOnlyAmongOurOwn(t *testing.T) {
	for _, login := range []string{fakegithub.Bot, "release-app[bot]", "maintainer"} {
		t.Run(login, func(t *testing.T) {
			api := withPullRequest(t)
			api.Login = login
			pasted := newMarker("topic").sign("pasted")
			quoted := "> " + string(newMarker("topic"))
			for range 125 {
				api.Comments = append(api.Comments,
					&fakegithub.Comment{Issue: 1, Author: "visitor", Body: pasted},
					&fakegithub.Comment{Issue: 1, Author: "digest[bot]", Body: quoted})
			}
			setComment(t, api, "topic")
			setComment(t, api, "topic")
			if len(api.Comments) != 251 || !strings.HasPrefix(api.Comments[250].Body, "later") {
				t.Fatalf("%d comments, the last %q", len(api.Comments), api.Comments[len(api.Comments)-1].Body)
			}
			if api.Comments[0].Body != pasted || api.Comments[1].Body != quoted {
				t.Error("someone else's comment was edited")
			}
			if asked := api.Count("GET /user"); asked != 2 {
				t.Errorf("asked for the user %d times in two runs", asked)
			}
		})
	}
}

func TestEachTopicHasItsComment(t *testing.T) {
	api := withPullRequest(t)
	for _, topic := range []string{"a", "b --> c", "a"} {
		setComment(t, api, topic)
	}
	if len(api.Comments) != 2 || !strings.HasPrefix(api.Comments[0].Body, "later") || !strings.HasPrefix(api.Comments[1].Body, "first") {
		t.Errorf("comments: %+v", api.Comments)
	}
}

func TestALostAnswerDoesNotPostTwice(t *testing.T) {
	api := withPullRequest(t)
	api.Faults = []fakegithub.Fault{{Match: "POST", Times: 1, Status: 502, TakesEffect: true}}
	setComment(t, api, "topic")
	if len(api.Comments) != 1 {
		t.Errorf("comments: %+v", api.Comments)
	}
}

func TestTheLargestBodyFits(t *testing.T) {
	client, _ := connect(t, withPullRequest(t))
	body := strings.Repeat("x", MaxBodyBytes)
	testkit.Must(t, client.SetComment(t.Context(), 1, "topic", func(string) string { return body }))
	testkit.Must(t, client.ReportTrouble(t.Context(), "topic", "title", body))
	testkit.Must(t, client.ReportPass(t.Context(), "topic", func(int) string { return body }))
}
