package github

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

func TestIssueIsFoundAmongOthersAndALostAnswerCountsOnce(t *testing.T) {
	api := fakegithub.New(t.Cleanup)
	client, _ := connect(t, api)
	api.Faults = []fakegithub.Fault{
		{Match: "POST", Times: 1, Status: 504, TakesEffect: true},
	}
	testkit.Must(t, client.ReportTrouble(t.Context(), Topic{Name: "topic"}, "Slow", func(string, bool) string { return "night 1" }))
	ours := api.Issues[0]
	for range 60 {
		api.AddIssue(fakegithub.Issue{Author: "visitor", Body: ours.Body})
		api.AddIssue(fakegithub.Issue{Author: fakegithub.Bot, Body: ours.Body, Head: "branch"})
	}

	api.Faults = []fakegithub.Fault{{Match: "PATCH", Times: 1, Status: 504, TakesEffect: true}}
	count := func(_ string, passes int) string { return strconv.Itoa(passes) }
	for night := 1; night <= PassesToClose; night++ {
		testkit.Must(t, onlyError(client.ReportPass(t.Context(), Topic{Name: "topic"}, count)))
		if !strings.HasPrefix(ours.Body, strconv.Itoa(night)) || ours.Closed != (night == PassesToClose) {
			t.Fatalf("after pass %d: %+v", night, ours)
		}
	}
	if len(api.Issues) != 121 || ours.Title != "Slow" {
		t.Errorf("%d issues, ours titled %q", len(api.Issues), ours.Title)
	}
}

func onlyError(_ bool, err error) error { return err }
