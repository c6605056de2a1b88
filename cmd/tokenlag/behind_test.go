package main

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/harm"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func onStage(t *testing.T, name string, test func(*stage)) {
	t.Run(name, func(t *testing.T) {
		testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
			test(newStage(t, network))
			time.Sleep(time.Minute) // Calls that an app made on its own come to their end.
		})
	})
}

// serveApp writes a suite for an app, whose fields may be changed between commands.
func (s *stage) serveApp(app *chatApp, table suite.Upstream, more string) {
	const text = "[endpoint]\nurl = %q\nmodel = 'm'\n[[probe]]\nname = 'chat'\nprompt = 'A secret question'\n%s"
	testkit.WriteFile(s, suite.DefaultFile, fmt.Sprintf(text, s.behind(table, app.handler), more))
}

// report runs a check, and returns its JSON.
func (s *stage) report(args ...string) gjson.Result {
	s.run(append([]string{"check", "--format", "json"}, args...)...)
	output := s.output.String()
	return gjson.Parse(output[max(0, strings.Index(output, "{\n")):])
}

// want compares paths of a JSON value, each followed by what it should hold.
func (s *stage) want(got gjson.Result, pathsAndValues ...any) {
	s.Helper()
	for pair := range slices.Chunk(pathsAndValues, 2) {
		if value := got.Get(pair[0].(string)).String(); value != fmt.Sprint(pair[1]) {
			s.Errorf("%s is %q, want %v, in %s", pair[0], value, pair[1], cmp.Or(got.Get("cause").Str, got.Raw))
		}
	}
}

func TestWhatAChangeDidToAnAppIsNamed(t *testing.T) {
	for _, c := range []struct {
		name   string
		head   chatApp
		reason gate.Reason
		more   []any
	}{
		{"nothing", chatApp{}, "", []any{"metrics.own_time.current", 5, "counts.model_calls.current", 1, "prefix_break", "messages"}},
		{"less than the floor", chatApp{retrieval: 9 * time.Millisecond}, "", []any{"metrics.own_time.current", 14}},
		{"retrieval", chatApp{retrieval: 12 * time.Millisecond}, gate.ReasonOwnTime, []any{"metrics.own_time.current", 17}},
		{"a filter", chatApp{filter: 15 * time.Millisecond}, gate.ReasonOwnTime, []any{"metrics.own_time.current", 20}},
		{"title before", chatApp{title: "before"}, gate.ReasonModelCall, []any{"counts.calls_before_text.current", 2, "metrics.own_time.current", 5}},
		{"title beside", chatApp{title: "beside"}, "", []any{"counts.model_calls.current", 2, "counts.calls_before_text.current", 1}},
		{"title after", chatApp{title: "after"}, "", []any{"counts.model_calls.current", 2, "counts.calls_before_text.current", 1}},
		{"title beside, and retrieval", chatApp{title: "beside", retrieval: 20 * time.Millisecond}, gate.ReasonOwnTime, []any{"metrics.own_time.current", 25}},
		{"longer prompt", chatApp{context: 2100}, gate.ReasonLonger, nil},
		{"clock", chatApp{clock: true}, gate.ReasonCache, []any{"prefix_break", "system", "counts.cached_share.current", 0}},
		{"awaited", chatApp{awaits: true}, gate.ReasonBuffering, []any{"metrics.own_time.current", 295}},
		{"not streamed", chatApp{unstreamed: true}, gate.ReasonBuffering, []any{"metrics.own_time.current", 5}},
		{"hang-up", chatApp{ignoresHangUp: true}, gate.ReasonHangUp, []any{"metrics.hang_up.current", 290}},
	} {
		want := slices.Concat(c.more, []any{"reason", c.reason, "verdict", gate.Pass})
		if c.reason != "" {
			want = slices.Concat(c.more, []any{"reason", c.reason, "verdict", gate.Regression, "where", gate.InApp})
		}
		onStage(t, c.name+"/side by side", func(s *stage) {
			s.serveApp(&c.head, suite.DefaultUpstream(), "")
			live := s.report("--against", s.behind(suite.DefaultUpstream(), new(chatApp).handler), "--out", "rows.jsonl")
			s.want(live.Get("probes.0"), want...)
			s.want(s.report("--ledger", "rows.jsonl"), "headline", live.Get("headline"))
			testkit.WantNotIn(s, testkit.ReadFile(s, "rows.jsonl"), "secret", "rulerule", "tok tok")
		})
		onStage(t, c.name+"/baseline", func(s *stage) {
			app := new(chatApp)
			s.serveApp(app, suite.DefaultUpstream(), "")
			s.must("record", "--runs", "12")
			app.become(c.head)
			s.want(s.report("--runs", "12").Get("probes.0"), want...)
		})
	}
}

func TestAStatusTextHidesNoLostHangUp(t *testing.T) {
	for want, head := range map[gate.Verdict]chatApp{
		gate.Pass:       {showsStatus: true},
		gate.Regression: {showsStatus: true, ignoresHangUp: true},
	} {
		onStage(t, string(want), func(s *stage) {
			s.serveApp(&head, suite.DefaultUpstream(), "")
			probe := s.report("--against", s.behind(suite.DefaultUpstream(), new(chatApp).handler)).Get("probes.0")
			s.want(probe, "verdict", want, "metrics.hang_up.baseline", 0.1)
			testkit.WantNotIn(s, probe.Get("notes").Raw, "burst")
		})
	}
}

func TestOwnTimeIsFreeOfARelayedModelsNoise(t *testing.T) {
	onStage(t, "relay", func(s *stage) {
		noisy := upstream.New(upstream.Config{TTFT: 600 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 5, Jitter: 0.5, Seed: 1})
		table := suite.Upstream{URL: s.network.Serve(s, noisy) + "/v1"}
		s.serveApp(&chatApp{retrieval: 20 * time.Millisecond}, table, "")
		probe := s.report("--against", s.behind(table, new(chatApp).handler)).Get("probes.0")
		s.want(probe, "reason", gate.ReasonOwnTime, "metrics.own_time.baseline", 5, "metrics.own_time.current", 25, "runs", 12)
	})
}

func TestTokensThatARelayedModelDoesNotCountAreUnknown(t *testing.T) {
	for usage, want := range map[string]gate.Verdict{
		`,"usage":{"prompt_tokens":7,"completion_tokens":1}`: gate.Pass,
		"": gate.Inconclusive,
	} {
		onStage(t, string(want), func(s *stage) {
			model := s.network.Serve(s, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				time.Sleep(100 * time.Millisecond)
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"tok"},"finish_reason":"stop"}]%s}`+"\n\ndata: [DONE]\n\n", usage)
			}))
			table := suite.Upstream{URL: model + "/v1"}
			s.serveApp(new(chatApp), table, "[[limit]]\nmetric = 'input_tokens'\nmax = 10")
			report := s.report("--against", s.behind(table, new(chatApp).handler))
			s.want(report, "verdict", want, "probes.0.counts.model_calls.current", 1)
			if counted := report.Get("probes.0.counts.input_tokens").Exists(); counted != (usage != "") {
				s.Errorf("the counts are %s", report.Get("probes.0.counts").Raw)
			}
			if s.run("check", "--against", s.behind(table, new(chatApp).handler)) != exit.OK {
				testkit.WantIn(s, s.output.String(), "include_usage")
			}
		})
	}
}

func TestAnAppThatBypassesItsModelNeitherPassesNorIsRecorded(t *testing.T) {
	onStage(t, "bypass", func(s *stage) {
		other := upstream.New(upstream.Config{TTFT: 100 * time.Millisecond, Chunks: 5})
		app := &chatApp{elsewhere: s.network.Serve(s, other)}
		s.serveApp(app, suite.DefaultUpstream(), "")
		report := s.report("--against", s.behind(suite.DefaultUpstream(), new(chatApp).handler))
		s.want(report, "verdict", gate.Inconclusive, "probes.0.reason", gate.ReasonBypassed)
		if other.Requests() > 15 {
			s.Errorf("the other model was asked %d times", other.Requests())
		}
		if s.run("record") == exit.OK {
			s.Errorf("it was recorded:\n%s", &s.output)
		}
	})
}

func TestAScriptedRoundDoesNotPassAgainstARealModelsBaseline(t *testing.T) {
	onStage(t, "baseline", func(s *stage) {
		s.serveApp(new(chatApp), suite.DefaultUpstream(), "")
		s.must("record", "--url", s.network.Serve(s, upstream.New(upstream.Config{TTFT: time.Second, Chunks: 5}))+"/v1")
		s.want(s.report(), "verdict", gate.Inconclusive, "probes.0.reason", gate.ReasonRequestChanged)
	})
}

func TestLimitsHoldOwnTimeAndCalls(t *testing.T) {
	for limit, want := range map[string]gate.Verdict{
		"'own_time'\nmax = '4ms'": gate.Regression, "'own_time'\nmax = '6ms'": gate.Pass,
		"'model_calls'\nmax = 1": gate.Regression, "'model_calls'\nmax = 2": gate.Pass,
		"'input_tokens'\nmax = 2000": gate.Regression, "'cached_share'\nmin = 0.99": gate.Regression, "'cached_share'\nmin = 0.8": gate.Pass,
	} {
		onStage(t, limit, func(s *stage) {
			app := &chatApp{title: "beside"}
			s.serveApp(app, suite.DefaultUpstream(), "[[limit]]\nmetric = "+limit)
			s.want(s.report("--against", s.behind(suite.DefaultUpstream(), app.handler)), "verdict", want)
		})
	}
}

func TestCallsOfOverlappingRequestsAreMatchedOrSaidNotToBe(t *testing.T) {
	for name, c := range map[string]struct{ suite, command string }{
		"users": {"users = 3", "probe --runs 2"},
		"load":  {"[load]\nrate = 10\nduration = '3s'", "load"},
	} {
		for _, rewrites := range []bool{false, true} {
			onStage(t, fmt.Sprint(name, "/", rewrites), func(s *stage) {
				s.serveApp(&chatApp{title: "before", rewritesQuestion: rewrites}, suite.DefaultUpstream(), c.suite)
				s.must(append(strings.Fields(c.command), "--out", "rows.jsonl")...)
				for line := range strings.Lines(testkit.ReadFile(s, "rows.jsonl")) {
					row := gjson.Parse(line)
					if rewrites {
						s.want(row, "calls_unmatched", true, "own_ms", "", "calls", "")
					} else {
						s.want(row, "calls.#", 2, "own_ms", 5)
					}
				}
			})
		}
	}
}

// behindAnApp is a way of the property tests. Every harm is the relayed model's own, and the app's own time must excuse none.
func behindAnApp(s *stage, before [][]harm.Request) checker {
	base, head := new(harm.Server), new(harm.Server)
	serve := func(model *harm.Server) string {
		return s.behind(suite.Upstream{URL: s.network.Serve(s, model) + "/v1"}, func(modelURL string, client *http.Client) http.Handler {
			return testkit.Proxy(modelURL, client.Transport)
		})
	}
	s.serveSuite("")
	baseURL, headURL := serve(base), serve(head)
	return func(now []harm.Request) exit.Code {
		base.Play(before[0])
		head.Play(now)
		return s.run("check", "--url", headURL, "--against", baseURL)
	}
}

// inTheApp has a stored row's whole wait be the app's own, or else that of one call.
func inTheApp(row *ledger.Row) {
	call := ledger.Call{Route: "openai", Streamed: true, InputTokens: 100}
	if row.Run%3 > 0 {
		call.Waited = row.FirstShown()
	}
	row.Upstream, row.Calls, row.Own = ledger.UpstreamScripted, []ledger.Call{call}, ledger.Some(row.FirstShown()-call.Waited)
}

func TestTheCommentAndThePageDrawTheCalls(t *testing.T) {
	onStage(t, "title", func(s *stage) {
		s.serveApp(&chatApp{title: "before"}, suite.DefaultUpstream(), "")
		s.run("check", "--against", s.behind(suite.DefaultUpstream(), new(chatApp).handler), "--out", "rows.jsonl")
		testkit.WantIn(s, s.output.String(), "Calls before the first text", "call 2", "The model was scripted")
		s.run("check", "--ledger", "rows.jsonl", "--format", "html")
		testkit.WantIn(s, s.output.String(), "The app and its model calls", "call 2")
	})
}

// Quick requests that take 8 ms more have tripled, which is no reason to fail for less than the floor.
func TestOwnTimeThatScattersFailsOnlyFromItsFloor(t *testing.T) {
	for added, want := range map[float64]gate.Verdict{8: gate.Pass, 12: gate.Regression} {
		side := func(added float64) (round gate.Round) {
			for run := range 60 {
				own := []float64{4, 4, 30, 35, 40}[run%5] + added
				round.Samples = append(round.Samples, gate.Sample{Run: run + 1, TTFT: 400 + own, App: metric.App{Own: &own}})
			}
			return round
		}
		report := gate.Compare([]gate.Probe{{Name: "chat", Current: side(added), Against: new(side(0))}}, gate.DefaultOptions())
		if report.Verdict != want {
			t.Errorf("%v ms more: %s, with %+v", added, report.Verdict, report.Probes[0].Metrics[metric.OwnTime])
		}
	}
}
