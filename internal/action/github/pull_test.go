package github

import (
	"fmt"
	"net/http"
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
	testkit.Must(t, client.SetComment(t.Context(), 1, Topic{Name: topic}, func(earlier string) string {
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
			pasted := Topic{Name: "topic"}.sign("pasted")
			quoted := "> " + strings.TrimSpace(marker(nameMarker, "topic"))
			for range 125 {
				api.Comments = append(api.Comments,
					&fakegithub.Comment{Issue: 1, Author: "visitor", Body: pasted},
					&fakegithub.Comment{Issue: 1, Author: fakegithub.Bot, Body: quoted},
					&fakegithub.Comment{Issue: 1, Author: "mirror[bot]", Body: pasted})
			}
			setComment(t, api, "topic")
			setComment(t, api, "topic")
			if len(api.Comments) != 376 || !strings.HasPrefix(api.Comments[375].Body, "later") {
				t.Fatalf("%d comments, the last %q", len(api.Comments), api.Comments[len(api.Comments)-1].Body)
			}
			if api.Comments[0].Body != pasted || api.Comments[1].Body != quoted || api.Comments[2].Body != pasted {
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
	testkit.Must(t, client.SetComment(t.Context(), 1, Topic{Name: "topic"}, func(string) string { return body }))
	topic := Topic{Name: "topic", Fallback: "other"}
	testkit.Must(t, client.ReportTrouble(t.Context(), topic, "title", func(string, bool) string { return body }))
	testkit.Must(t, onlyError(client.ReportPass(t.Context(), topic, func(string, int) string { return body })))
}

func TestNoSecondCommentWhileTheTokensUserIsUnknown(t *testing.T) {
	api := withPullRequest(t)
	api.Login = "release-app[bot]"
	setComment(t, api, "topic")
	api.Faults = []fakegithub.Fault{{Match: "/graphql", Times: 99, Status: 503}}
	client, _ := connect(t, api)
	err := client.SetComment(t.Context(), 1, Topic{Name: "topic"}, func(string) string { return "again" })
	if err == nil || len(api.Comments) != 1 {
		t.Errorf("SetComment = %v, with %d comments", err, len(api.Comments))
	}
}

func TestEnterpriseServerIsAskedForAnAppsNameBesideItsRESTAPI(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v3/user", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	routes.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":{"viewer":{"login":"release-app[bot]"}}}`)
	})
	client, err := New(testkit.OnLoopback(t.Cleanup)(routes)+"/api/v3", fakegithub.Repository, fakegithub.Token)
	testkit.Must(t, err)
	if ours, err := client.isOurs(t.Context(), "release-app[bot]"); !ours {
		t.Errorf("its own comment is not ours: %v", err)
	}
}
