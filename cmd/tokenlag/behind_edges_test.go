package main

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/diff"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// A sideCall is one that an app makes on each request, so long after its arrival, and does not wait for.
type sideCall struct {
	path, body string
	after      time.Duration
}

var (
	embedding  = sideCall{path: "/v1/embeddings", body: `{"model":"e","input":"lamp"}`}
	shortTitle = sideCall{path: "/v1/chat/completions", body: `{"model":"m","max_tokens":1,"messages":[{"role":"user","content":"Title?"}]}`}
)

type appHandler = func(modelURL string, client *http.Client) http.Handler

func (c sideCall) beside(app chatApp) appHandler {
	return func(modelURL string, client *http.Client) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				time.AfterFunc(c.after, func() {
					if response, err := client.Post(modelURL+c.path, "application/json", strings.NewReader(c.body)); err == nil {
						response.Body.Close()
					}
				})
			}
			app.handler(modelURL, client).ServeHTTP(w, r)
		})
	}
}

func (s *stage) checkApps(base, head appHandler, more string) (args []string) {
	s.serveApp(new(chatApp), suite.DefaultUpstream(), more)
	return []string{"--against", s.behind(suite.DefaultUpstream(), base), "--url", s.behind(suite.DefaultUpstream(), head)}
}

func TestTimeThatMovesBetweenTheAppAndItsCallsIsJudgedByTheWait(t *testing.T) {
	working := func(ms time.Duration) *chatApp { return &chatApp{retrieval: ms * time.Millisecond} }
	for name, c := range map[string]struct {
		base, head appHandler
		want       gate.Verdict
	}{
		"a call gives way to quicker code":    {(&chatApp{title: "before"}).handler, working(30).handler, gate.Pass},
		"a reranker shortens the prompt":      {(&chatApp{context: 2000}).handler, working(30).handler, gate.Pass},
		"a reranker costs more than it saves": {(&chatApp{context: 300}).handler, working(50).handler, gate.Regression},
		"a background call goes":              {embedding.beside(*working(100)), working(100).handler, gate.Pass},
		"a background call comes":             {working(100).handler, embedding.beside(*working(100)), gate.Pass},
		"more work behind a background call":  {working(100).handler, embedding.beside(*working(125)), gate.Regression},
		"more work as a background call goes": {embedding.beside(*working(100)), working(125).handler, gate.Regression},
	} {
		onStage(t, name, func(s *stage) {
			report := s.report(s.checkApps(c.base, c.head, "")...)
			s.want(report, "verdict", c.want, "probes.0.runs", 12)
			if report.Get("probes.0.metrics.own_time.status").Str == string(gate.Improved) {
				s.Error("the own time is said to have improved")
			}
		})
	}
}

func TestSomeAnswersFromAnotherModelDoNotPassThoughThoseOfACacheDo(t *testing.T) {
	for name, c := range map[string]struct {
		wait  time.Duration
		suite string
		want  gate.Verdict
	}{
		"another model":         {290 * time.Millisecond, "", gate.Inconclusive},
		"for one user of three": {200 * time.Millisecond, "users = 3", gate.Inconclusive},
		"a cache":               {time.Millisecond, "", gate.Pass},
	} {
		onStage(t, name, func(s *stage) {
			other := s.network.Serve(s, upstream.New(upstream.Config{TTFT: c.wait, Gap: 10 * time.Millisecond, Chunks: 30}))
			var requests atomic.Int32
			head := func(modelURL string, client *http.Client) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					app := new(chatApp)
					if r.Method == http.MethodPost && requests.Add(1)%7 == 0 {
						app.elsewhere = other
					}
					app.handler(modelURL, client).ServeHTTP(w, r)
				})
			}
			s.want(s.report(s.checkApps(new(chatApp).handler, head, c.suite)...), "verdict", c.want)
		})
	}
}

func TestACallThatGaveNoAnswerHidesNoOtherModel(t *testing.T) {
	for name, c := range map[string]struct {
		call sideCall
		want gate.Reason
	}{
		"a route that is lacking": {sideCall{path: "/v1/moderations", body: "{}"}, gate.ReasonBypassed},
		"a title afterwards":      {sideCall{shortTitle.path, shortTitle.body, 600 * time.Millisecond}, gate.ReasonBypassed},
		"a title beside":          {shortTitle, gate.ReasonOwnTime},
	} {
		onStage(t, name, func(s *stage) {
			other := s.network.Serve(s, upstream.New(upstream.Config{TTFT: 330 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 30}))
			report := s.report(s.checkApps(new(chatApp).handler, c.call.beside(chatApp{elsewhere: other}), "")...)
			s.want(report, "probes.0.reason", c.want)
		})
	}
}

func TestTheNamesOfCallsHoldNoPromptOrKey(t *testing.T) {
	onStage(t, "names", func(s *stage) {
		call := sideCall{path: "/v1/search/" + url.PathEscape("A secret question") + "/bot12345secret:countTokens"}
		named := sideCall{path: embedding.path, body: `{"model":"e@secret-of-the-app","input":"lamp"}`}
		args := s.checkApps(call.beside(chatApp{}), named.beside(chatApp{}), "[endpoint.headers]\nX-Api-Key = 'secret-of-the-app'")
		s.run(append([]string{"check", "--out", "rows.jsonl"}, args...)...)
		testkit.WantIn(s, s.output.String(), "POST /v1/search/*/*:countTokens")
		testkit.WantNotIn(s, s.output.String()+testkit.ReadFile(s, "rows.jsonl"), "secret")
	})
}

func TestCheckAndDiffNameAnAddedCallAndALostCacheTogether(t *testing.T) {
	onStage(t, "both", func(s *stage) {
		app := new(chatApp)
		s.serveApp(app, suite.DefaultUpstream(), "")
		s.must("record", "--runs", "12", "--out", "a.jsonl")
		app.become(chatApp{title: "before", clock: true})
		cause := s.report("--runs", "12", "--out", "b.jsonl").Get("probes.0.cause").Str
		testkit.WantIn(s, cause, "second model call", "to 0%")
		s.run("diff", "a.jsonl", "b.jsonl", "--format", "json")
		s.want(gjson.Parse(s.output.String()), "probes.0.source", diff.App, "probes.0.summary", cause)
	})
}

func TestOwnTimeThatIsRepaidShowsWhyItPasses(t *testing.T) {
	onStage(t, "repaid", func(s *stage) {
		args := s.checkApps((&chatApp{title: "before"}).handler, (&chatApp{retrieval: 30 * time.Millisecond}).handler, "")
		s.must(append([]string{"check"}, args...)...)
		testkit.WantIn(s, s.output.String(), "own time, adjusted")
	})
}

func TestACountOverItsLimitEndsACheckEarly(t *testing.T) {
	for _, users := range []string{"1", "3"} {
		onStage(t, users, func(s *stage) {
			more := "users = " + users + "\n[[limit]]\nmetric = 'model_calls'\nmax = 1"
			report := s.report(s.checkApps(new(chatApp).handler, (&chatApp{title: "beside"}).handler, more)...)
			s.want(report, "verdict", gate.Regression, "limits.0.status", gate.LimitMissed)
			if runs := report.Get("probes.0.runs").Int(); runs > 20 {
				s.Errorf("it took %d runs", runs)
			}
		})
	}
}
