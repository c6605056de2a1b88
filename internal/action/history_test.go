package action

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const historyBranch = "tokenlag-history"

var keeping = with{"history-branch": historyBranch}

// kept reads the branch as `tokenlag history` reads a checkout of it.
func (w *workflow) kept() []history.Kept {
	w.Helper()
	checkout := w.TempDir()
	for path, content := range w.api.Files(historyBranch) {
		testkit.WriteFile(w, filepath.Join(checkout, path), content)
	}
	log, err := history.Read(w.Context(), []string{checkout}, func(warning string) { w.Error(warning) })
	testkit.Must(w, err)
	stored := strings.Join(slices.Collect(maps.Values(w.api.Files(historyBranch))), "")
	if lines := strings.Count(stored, "tokenlag_history"); lines != len(log.Rounds()) {
		w.Errorf("%d lines hold %d rounds", lines, len(log.Rounds()))
	}
	return log.Rounds()
}

func (w *workflow) nights(count int, r round) (last finished) {
	w.Helper()
	for range count {
		if last = w.night(r, keeping); last.annotations("warning") != "" && r.model == "" {
			w.Fatal(last.log)
		}
	}
	return last
}

func dayOf(round int) string { return firstDay.UTC().AddDate(0, 0, round).Format("2 January") }

func TestEachNightIsKeptAndTheIssueSaysSinceWhen(t *testing.T) {
	w := gated(t)
	w.nights(4, steady)
	w.nights(1, slow).want(exit.Failed, "regression")
	testkit.WantIn(t, w.onlyIssue().Body, "in the history, on "+dayOf(7), "passed")
	w.nights(1, slow)
	testkit.WantIn(t, w.onlyIssue().Body, "The slowdown was there before this round.", "on "+dayOf(8), "found a regression too")
	last := w.nights(3, slow)
	testkit.WantIn(t, w.onlyIssue().Body, "% higher since "+dayOf(8), "The 4 checks of `chat` from "+dayOf(8), w.env["GITHUB_SHA"][:12])
	testkit.WantIn(t, testkit.ReadFile(t, last.outputs["report"]), "the check failed", firstDay.UTC().AddDate(0, 0, 10).Format("2 Jan"))

	var verdicts []string
	for _, round := range w.kept() {
		verdicts = append(verdicts, string(round.Verdict))
	}
	if got, want := strings.Join(verdicts, " ")+" ", strings.Repeat("pass ", 4)+strings.Repeat("regression ", 5); got != want {
		t.Errorf("the branch holds %q", got)
	}
	files := w.api.Files(historyBranch)
	testkit.WantIn(t, files["index.html"], "% higher since "+dayOf(8))
	if _, inherited := files[baselineFile]; inherited || files[".nojekyll"] == "" {
		t.Errorf("the branch holds %q", slices.Sorted(maps.Keys(files)))
	}
}

func TestAPullRequestIsToldWhatWasThereBeforeIt(t *testing.T) {
	const before = "The slowdown was there before this pull request."
	for name, c := range map[string]struct {
		nightly, proposed round
		nights            int
		accepted          bool
		want, not         string
	}{
		"for a week":        {slow, slow, 5, false, before + " The time to first token of `chat` has been", "higher still"},
		"since last night":  {slow, slow, 1, false, before, "has been"},
		"not at all":        {steady, slow, 3, false, "in the history, on", "before this pull request"},
		"in part":           {round{ttft: 450}, round{ttft: 700}, 5, false, "Part of the slowdown was there before", before},
		"accepted long ago": {slow, round{ttft: 1200}, 5, true, "regression", "before this pull request"},
		"another model": {
			rerouted, rerouted, 4, false, "The other model was there before this pull request. `chat` has been answered by `model-b` since",
			"slowdown was",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			w.nights(4, steady)
			if w.nights(c.nights, c.nightly); c.accepted {
				w.recordBaseline(c.nightly)
			}
			w.onOwnPullRequest()
			alone := w.check(c.proposed)
			w.check(c.proposed, keeping).want(alone.code, alone.outputs["verdict"])
			testkit.WantIn(t, w.comment(), c.want)
			testkit.WantNotIn(t, w.comment(), c.not)
		})
	}
}

func TestOldTroubleIsNoCoverForNew(t *testing.T) {
	probes := []string{"chat", "rag"}
	w := gated(t, probes...)
	w.nights(2, round{probes: probes, ttftOf: map[string]float64{"chat": 500}})
	w.onOwnPullRequest()
	w.check(round{probes: probes, ttft: 500}, keeping)
	testkit.WantIn(t, w.comment(), "The slowdown in `chat` was there before this pull request.",
		"does not show the trouble in `rag` before")
}

func TestOnlyRunsOnTheDefaultBranchWrite(t *testing.T) {
	for name, start := range map[string]func(*workflow){
		"a pull request": func(w *workflow) { w.onOwnPullRequest() },
		"pull_request_target": func(w *workflow) {
			w.onPullRequest("pull_request_target", "fork/app")
			w.env["GITHUB_REF"] = "refs/heads/main"
		},
		"a merge queue":  func(w *workflow) { w.on("merge_group", "refs/heads/queue", object{"merge_group": object{}}) },
		"a comment":      func(w *workflow) { w.on("issue_comment", "refs/heads/main", object{}) },
		"another branch": func(w *workflow) { w.on("workflow_dispatch", "refs/heads/feature", object{}) },
		"a tag":          func(w *workflow) { w.on("push", "refs/tags/v1", object{}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			start(w)
			w.check(slow, keeping).want(exit.Failed, "regression")
			if writes := w.api.Count("POST /repos/acme/app/git/") + w.api.Count("PATCH /repos/acme/app/git/"); writes > 0 {
				t.Errorf("%d requests wrote: %q", writes, w.api.Requests)
			}
		})
	}
}

func TestJobsAtOnceAllLand(t *testing.T) { testkit.OnFakeClock(t, jobsAtOnceAllLand) }

func jobsAtOnceAllLand(t *testing.T, network *testkit.Network) {
	const jobs = 3
	network.AsDefault(t)
	// Each job is held until all have read the branch, so all but one lose the race.
	var arrived atomic.Int32
	gates := []chan struct{}{make(chan struct{}), make(chan struct{})}
	var night atomic.Int32
	w := workflowServedBy(t, func(api http.Handler) string {
		return network.Serve(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/git/trees") {
				if arrived.Add(1) == jobs {
					close(gates[night.Load()])
				}
				select {
				case <-gates[night.Load()]:
				case <-r.Context().Done():
				}
			}
			api.ServeHTTP(out, r)
		}))
	})
	w.onMain("push")
	// On the first night they race to start the branch, and on the second to move it.
	for n := range 2 {
		night.Store(int32(n))
		arrived.Store(0)
		var running sync.WaitGroup
		for job := range jobs {
			inputs := with{"history-branch": historyBranch, "ledger": w.ledger(round{tag: fmt.Sprint("region-", job)})}
			running.Go(func() { testkit.WantNotIn(t, w.step(inputs).annotations("warning"), "history") })
		}
		running.Wait()
		if kept := w.kept(); len(kept) != jobs*(n+1) || arrived.Load() < 2*jobs-1 {
			t.Fatalf("the branch holds %d rounds after %d commits", len(kept), arrived.Load())
		}
	}
	testkit.WantIn(t, w.api.Files(historyBranch)["index.html"], "region-0", "region-1", "region-2")
}

func TestARoundIsKeptOnce(t *testing.T) {
	w := gated(t)
	w.nights(1, steady)
	// The branch moves, and the answer is lost. Then the job is run again.
	w.api.Faults = []fakegithub.Fault{{Match: "PATCH /repos/acme/app/git/refs", Times: 1, Status: http.StatusBadGateway, TakesEffect: true}}
	again := with{"history-branch": historyBranch, "ledger": w.ledger(steady)}
	testkit.WantNotIn(t, w.step(again).log, "::warning")
	tip := w.api.Branches[historyBranch]
	if w.step(again); len(w.kept()) != 2 || w.api.Branches[historyBranch] != tip {
		t.Errorf("the branch holds %d rounds", len(w.kept()))
	}
}

func TestAFailureToKeepHistoryLeavesTheVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		branch  string
		prepare func(*workflow)
		want    string
	}{
		"a read-only token":  {historyBranch, func(w *workflow) { w.api.Permissions["contents"] = "read" }, "`contents: write`"},
		"the default branch": {"main", func(*workflow) {}, "is the default branch"},
		"no name for Git":    {"a b", func(*workflow) {}, "422"},
		"no commits by API":  {historyBranch, func(w *workflow) { w.api.LikeGitea = true }, "remove `history-branch`"},
		"a protected branch": {historyBranch, func(w *workflow) {
			w.nights(1, steady)
			w.api.Protected = []string{historyBranch}
		}, "Protected branch"},
		"someone's site":      {"gh-pages", siteOf("index.html"), "another site"},
		"a Jekyll site":       {"gh-pages", siteOf("index.md"), "another site"},
		"a site of a README":  {"gh-pages", siteOf("README.md"), "another site"},
		"a site in a folder":  {"gh-pages", siteOf("docs/v1/INDEX.HTML"), "another site"},
		"a branch in the way": {"tokenlag/history", func(w *workflow) { w.api.Commit("tokenlag", nil) }, "beside the branch `tokenlag`"},
		"a later format": {historyBranch, func(w *workflow) {
			w.api.Commit(historyBranch, fakegithub.Files{"rounds/2020-01.jsonl": `{"tokenlag_history":2}`})
		}, "upgrade tokenlag"},
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			c.prepare(w)
			before, inputs := maps.Clone(w.api.Branches), with{"history-branch": c.branch}
			testkit.WantIn(t, w.night(steady, inputs).want(exit.OK, "pass").annotations("warning"), "not added to the history", c.want)
			w.night(slow, inputs).want(exit.Failed, "regression")
			if w.onlyIssue(); !maps.Equal(before, w.api.Branches) {
				t.Errorf("a branch moved: %v", w.api.Branches)
			}
		})
	}
}

func siteOf(page string) func(*workflow) {
	return func(w *workflow) { w.api.Commit("gh-pages", fakegithub.Files{page: "theirs"}) }
}

func TestASiteThatCameToTheHistorysBranchLaterIsLeftAlone(t *testing.T) {
	w := gated(t)
	w.nights(1, steady)
	w.api.Commit(historyBranch, fakegithub.Files{"README.md": "The history."})
	testkit.WantNotIn(t, w.night(steady, keeping).log, "::warning")
	w.api.Commit(historyBranch, fakegithub.Files{historyPage: "theirs"})
	testkit.WantIn(t, w.night(steady, keeping).annotations("warning"), "another site")
	if page := w.api.Files(historyBranch)[historyPage]; page != "theirs" || len(w.kept()) != 3 {
		t.Errorf("the branch has %d rounds, and the page %.40q", len(w.kept()), page)
	}
}

func TestANightWithoutAnAnswerIsKept(t *testing.T) {
	w := gated(t)
	w.writeSuite(w.endpoint(upstream.New(upstream.Config{Key: "another-key"})))
	w.onMain("schedule")
	done := w.step(with{"api-key": apiKey, "history-branch": historyBranch}).want(exit.Inconclusive, "inconclusive")
	kept := w.kept()
	if len(kept) != 1 || kept[0].Verdict != "inconclusive" || kept[0].Answered != 0 || kept[0].Commit != w.env["GITHUB_SHA"] {
		t.Errorf("the branch holds %+v", kept)
	}
	testkit.WantIn(t, w.api.Files(historyBranch)["index.html"], "had no answer in its latest round")
	if labels := w.rows(done)[0].Labels; labels["commit"] != w.env["GITHUB_SHA"] {
		t.Errorf("the rows have the labels %v", labels)
	}
}

func TestTheBranchKeepsWhatElseItHoldsAndNoKey(t *testing.T) {
	w := gated(t)
	month := firstDay.UTC().AddDate(0, 0, 4).Format(monthLayout)
	w.api.Commit(historyBranch, fakegithub.Files{"CNAME": "example.com", month: "{damaged"})
	w.night(round{model: apiKey}, keeping, with{"api-key": apiKey})
	files := w.api.Files(historyBranch)
	testkit.WantIn(t, files["CNAME"]+files[month]+files["index.html"], "example.com{damaged\n{", "1 damaged line")
	testkit.WantNotIn(t, files[month]+files["index.html"], apiKey)
}

func TestTwoSuitesKeepTheirProbesApart(t *testing.T) {
	w := gated(t)
	w.nights(4, slow)
	testkit.WriteFile(t, "other.toml", "")
	testkit.WantNotIn(t, w.night(slow, keeping, with{"suite": "other.toml"}).summary, "was there before")
	testkit.WantIn(t, w.api.Files(historyBranch)["index.html"], "chat of other.toml")
}

func TestPagesIsAskedToBuildItsOwnBranch(t *testing.T) {
	w := gated(t)
	w.api.Site.Branch = historyBranch
	w.nights(1, steady) // without the permission
	w.api.Permissions["pages"] = "write"
	w.nights(1, steady)
	w.api.Site.Branch = "gh-pages"
	if w.nights(1, steady); w.api.Site.Builds != 1 {
		t.Errorf("%d builds were asked for, want 1", w.api.Site.Builds)
	}
}
