package upstream

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func start(t *testing.T, table suite.Upstream, network Network) *Model {
	t.Helper()
	model, err := Start(table, network)
	testkit.Must(t, err)
	t.Cleanup(model.Close)
	return model
}

func allCalls(model *Model) []Call { return model.Calls(time.Time{}, time.Time{}) }

// settle waits until no call is open.
func settle(model *Model) {
	for slices.ContainsFunc(allCalls(model), Call.Open) {
		time.Sleep(time.Microsecond)
	}
}

// An app calls a model on the fake clock.
type app struct {
	*testing.T
	*Model
	client *http.Client
}

func newApp(t *testing.T, network *testkit.Network, table suite.Upstream) app {
	transport := &http.Transport{DialContext: network.Dial, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	return app{t, start(t, table, Network{network.Listen, network.Dial}), &http.Client{Transport: transport}}
}

// scriptedAndRelayed runs a test on the scripted model, and again on a relay in front of one.
func scriptedAndRelayed(t *testing.T, script suite.Upstream, test func(a app, behind *Model)) {
	for _, name := range []string{"scripted", "relayed"} {
		t.Run(name, func(t *testing.T) {
			testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
				direct := newApp(t, network, script)
				if name == "scripted" {
					test(direct, direct.Model)
				} else {
					test(newApp(t, network, suite.Upstream{URL: direct.URL()}), direct.Model)
				}
			})
		})
	}
}

func (a app) send(ctx context.Context, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.URL()+path, strings.NewReader(body))
	testkit.Must(a, err)
	request.Header.Set("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	return a.client.Do(request)
}

const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"

// ask returns the answer, and the call that the model noted.
func (a app) ask(path, body string) (string, Call) {
	a.Helper()
	response, err := a.send(a.Context(), path, body)
	testkit.Must(a, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	testkit.Must(a, err)
	settle(a.Model)
	calls := allCalls(a.Model)
	return string(answer), calls[len(calls)-1]
}

// A vendor writes requests of one API.
type vendor struct {
	route, path, streamPath string
	// template takes the stream flag, the tools, the system prompt and the user's message.
	template, tool string
}

const querySchema = `{"type":"object","properties":{"order":{"type":"integer","minimum":1000}}}`

var vendors = []vendor{
	{"openai", chatPath, chatPath,
		`{"model":"m","stream":%v,"stream_options":{"include_usage":true},"tools":[%s],"messages":[{"role":"system","content":%q},{"role":"user","content":%q}]}`,
		`{"type":"function","function":{"name":"look_up","parameters":` + querySchema + `}}`},
	{"responses", "/v1/responses", "/v1/responses",
		`{"model":"m","stream":%v,"tools":[%s],"instructions":%q,"input":%q}`,
		`{"type":"function","name":"look_up","parameters":` + querySchema + `}`},
	{"anthropic", "/v1/messages", "/v1/messages",
		`{"model":"m","stream":%v,"tools":[%s],"system":[{"type":"text","text":%q,"cache_control":{"type":"ephemeral"}}],"messages":[{"role":"user","content":%q}]}`,
		`{"name":"look_up","input_schema":` + querySchema + `}`},
	{"gemini", "/v1beta/models/m:generateContent", "/v1beta/models/m:streamGenerateContent?alt=sse",
		`{"unused":%v,"tools":[{"functionDeclarations":[%s]}],"systemInstruction":{"parts":[{"text":%q}]},"contents":[{"role":"user","parts":[{"text":%q}]}]}`,
		`{"name":"look_up","parameters":` + querySchema + `}`},
}

func (v vendor) request(stream bool, tools, system, user string) (path, body string) {
	path = v.path
	if stream {
		path = v.streamPath
	}
	return path, fmt.Sprintf(v.template, stream, tools, system, user)
}

// ofTokens returns a text that counts as so many tokens, with its quotes.
func ofTokens(tokens int, letter string) string {
	return strings.Repeat(letter, tokens*bytesPerToken-2)
}

var hosted = suite.Upstream{TTFT: 300 * ms, Gap: 10 * ms, PerToken: ms / 10, Tokens: 5, ToolSteps: 1}

// asAnswered gives a stream its first text, and has any other answer come whole at its end.
func asAnswered(call Call) Call {
	if call.Streamed {
		call.FirstText = call.First
	} else {
		call.First = call.End
	}
	return call
}

func TestCallsAreRecordedWithTheirTimes(t *testing.T) {
	for _, v := range vendors {
		for _, stream := range []bool{true, false} {
			t.Run(fmt.Sprint(v.route, " stream=", stream), func(t *testing.T) {
				scriptedAndRelayed(t, hosted, func(a app, _ *Model) {
					want := func(wait time.Duration) Call {
						now := time.Now()
						call := Call{
							Start: now, First: now.Add(wait), End: now.Add(wait + 40*ms), Route: v.route, Model: "m", Streamed: stream,
							Status: http.StatusOK, TraceID: traceID, InputTokens: 2560, OutputTokens: 5,
						}
						return asAnswered(call)
					}
					cold := want(556 * ms)
					_, got := a.ask(v.request(stream, "", ofTokens(2048, "s"), ofTokens(512, "a")))
					if diff := cmp.Diff(cold, got); diff != "" {
						a.Errorf("the first call (-want +got):\n%s", diff)
					}
					warm := want(351200 * time.Microsecond)
					warm.CachedTokens, warm.Shared, warm.Break = 2048, 0.8, PartMessages
					_, got = a.ask(v.request(stream, "", ofTokens(2048, "s"), ofTokens(512, "b")))
					if diff := cmp.Diff(warm, got); diff != "" {
						a.Errorf("the second call (-want +got):\n%s", diff)
					}
					if answer, got := a.ask(v.request(stream, v.tool, "", "hi")); got.CalledTool != "look_up" || !strings.Contains(answer, "look_up") {
						a.Errorf("no tool was called: %+v\n%s", got, answer)
					}
				})
			})
		}
	}
}

func TestThePartInWhichAPrefixBreaksIsNamed(t *testing.T) {
	system := ofTokens(2048, "s")
	for _, v := range vendors {
		scriptedAndRelayed(t, hosted, func(a app, _ *Model) {
			a.ask(v.request(true, v.tool, system, "hi"))
			for _, test := range []struct {
				tools, system string
				want          Part
				cached        bool
			}{
				{v.tool, system, "", true},
				{v.tool, "12:01 " + system, PartSystem, false},
				{v.tool, "", PartSystem, false},
				{strings.Replace(v.tool, "look_up", "find", 1), system, PartTools, false},
				{"", system, PartTools, false},
			} {
				_, got := a.ask(v.request(true, test.tools, test.system, "hi"))
				if got.Break != test.want || (got.CachedTokens > 0) != test.cached {
					a.Errorf("%s: broke in %q with %d cached, want %q and %v", v.route, got.Break, got.CachedTokens, test.want, test.cached)
				}
			}
			path, body := v.request(true, v.tool, system, "hi")
			if _, got := a.ask(strings.Replace(path, "/m:", "/n:", 1), strings.Replace(body, `"m"`, `"n"`, 1)); got.Break != PartModel {
				a.Errorf("%s: another model broke in %q", v.route, got.Break)
			}
		})
	}
}

func TestACallerThatHangsUpIsNotedAndPassedOn(t *testing.T) {
	slow := suite.Upstream{TTFT: 100 * ms, Gap: 100 * ms, Tokens: 10}
	for _, stream := range []bool{true, false} {
		for _, patience := range []time.Duration{50 * ms, 250 * ms} {
			scriptedAndRelayed(t, slow, func(a app, behind *Model) {
				ctx, cancel := context.WithTimeout(a.Context(), patience)
				defer cancel()
				path, body := vendors[0].request(stream, "", "", "hi")
				if response, err := a.send(ctx, path, body); err == nil {
					_, _ = io.Copy(io.Discard, response.Body)
					response.Body.Close()
				}
				synctest.Wait()
				for _, call := range slices.Concat(allCalls(a.Model), allCalls(behind)) {
					sawContent := stream && patience > slow.TTFT
					if call.End.Sub(call.Start) != patience || call.First.IsZero() == sawContent {
						a.Errorf("stream=%v, left after %v: %+v", stream, patience, call)
					}
				}
			})
		}
	}
}

func TestTheExactAlarmIsNeverEarlyAndEndsWithTheCaller(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	wait, release := exactAlarm(ctx)
	defer release()
	for _, ahead := range []time.Duration{-ms, 0, ms / 4, 3 * ms} {
		deadline := time.Now().Add(ahead)
		if err := wait(deadline); err != nil || time.Now().Before(deadline) {
			t.Errorf("%v ahead: woke %v early, with %v", ahead, time.Until(deadline), err)
		}
	}
	time.AfterFunc(ms, leave)
	if wait(time.Now().Add(time.Minute)) == nil {
		t.Error("it waited on after the caller had left")
	}
}

func TestCallsCanBeReadForAWindowAndWhileOpen(t *testing.T) {
	scriptedAndRelayed(t, hosted, func(a app, _ *Model) {
		a.ask(chatPath, question)
		between := time.Now()
		response, err := a.send(a.Context(), chatPath, question)
		testkit.Must(a, err)
		defer response.Body.Close()
		go func(body io.Reader) { _, _ = io.Copy(io.Discard, body) }(response.Body)
		time.Sleep(310 * ms)
		before, after := a.Calls(time.Time{}, between), a.Calls(between, time.Time{})
		if len(before) != 1 || before[0].Open() || len(after) != 1 || !after[0].Open() || after[0].First.IsZero() || after[0].Model != "asked" {
			a.Errorf("before: %+v\nafter: %+v", before, after)
		}
		settle(a.Model)
	})
}

func TestALackingRouteIsRecordedWithoutItsQuery(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		_, call := newApp(t, network, hosted).ask("/v1/rerank?key=secret", "{}")
		if !call.Lacking || call.Route != "POST /v1/rerank" || call.Status != http.StatusNotFound {
			t.Errorf("%+v", call)
		}
	})
}

func TestEachSideHasItsOwnCacheOnLoopback(t *testing.T) {
	for range 2 {
		a := app{t, start(t, suite.Upstream{Tokens: 1}, Network{}), http.DefaultClient}
		_, call := a.ask(vendors[0].request(true, "", ofTokens(2048, "s"), "hi"))
		if call.CachedTokens != 0 || !strings.HasPrefix(a.URL(), "http://127.0.0.1:") {
			t.Errorf("%s: %+v", a.URL(), call)
		}
	}
}

func TestTheRelayPassesEveryByteOnAtOnce(t *testing.T) {
	const body = "{ \"model\" : \"m\",\r\n\"stream\":true, \"odd\": \"\\u00e9\" }"
	lines := []string{": ping\n", "\n", "data: {\"choices\":[{\"delta\":{\"content\":\"é\"}}]}\r\n", "\r\n", "data: [DONE]\n", "\n"}
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		model := network.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			got, _ := io.ReadAll(r.Body)
			if string(got) != body || r.RequestURI != "/api/v1/chat/completions?a=%2f;b&version=1" || r.Header.Get("Authorization") != "Bearer own" {
				t.Errorf("the model got %s with %v:\n%s", r.RequestURI, r.Header, got)
			}
			w.Header().Set("Content-Type", eventStream)
			w.Header().Set("X-Request-Id", "7")
			for _, line := range lines {
				time.Sleep(10 * ms)
				fmt.Fprint(w, line)
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		}))
		a := newApp(t, network, suite.Upstream{URL: model + "/api/v1/?version=1"})
		request, err := http.NewRequest(http.MethodPost, a.URL()+chatPath+"?a=%2f;b", strings.NewReader(body))
		testkit.Must(t, err)
		request.Header.Set("Authorization", "Bearer own")
		began := time.Now()
		response, err := a.client.Do(request)
		testkit.Must(t, err)
		reader := bufio.NewReader(response.Body)
		for i, want := range lines {
			if got, _ := reader.ReadString('\n'); got != want || time.Since(began) != time.Duration(i+1)*10*ms {
				t.Errorf("got %q after %v, want %q", got, time.Since(began), want)
			}
		}
		// An SDK leaves at the end marker, which is no hang-up.
		response.Body.Close()
		settle(a.Model)
		call := allCalls(a.Model)[0]
		if call.First.Sub(began) != 40*ms || call.End.Sub(began) != 60*ms || response.Header.Get("X-Request-Id") != "7" {
			t.Errorf("%+v\n%v", call, response.Header)
		}
	})
}

func TestTheRelayLosesNoPartOfARequestToAnEarlyAnswer(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		echo := network.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			testkit.Must(t, http.NewResponseController(w).EnableFullDuplex())
			w.(http.Flusher).Flush()
			_, _ = io.Copy(w, r.Body)
		}))
		a := newApp(t, network, suite.Upstream{URL: echo})
		upload, sender := io.Pipe()
		go func() {
			defer sender.Close()
			for _, part := range []string{"one ", "two ", "three"} {
				time.Sleep(10 * ms)
				fmt.Fprint(sender, part)
			}
		}()
		response, err := a.client.Post(a.URL()+"/v1/audio/transcriptions", "text/plain", upload)
		testkit.Must(t, err)
		defer response.Body.Close()
		if got, err := io.ReadAll(response.Body); err != nil || string(got) != "one two three" {
			t.Errorf("the model got %q: %v", got, err)
		}
	})
}

func TestTheRelayPassesFailuresOn(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		limited := network.Serve(t, New(Config{FailShare: 1, FailStatus: http.StatusTooManyRequests}))
		answer, call := newApp(t, network, suite.Upstream{URL: limited}).ask(chatPath, question)
		if call.Status != http.StatusTooManyRequests || !call.First.IsZero() || !strings.Contains(answer, "scripted") {
			t.Errorf("%+v\n%s", call, answer)
		}

		gone := newApp(t, network, hosted)
		gone.Close()
		answer, call = newApp(t, network, suite.Upstream{URL: gone.URL() + "/v1?key=secret"}).ask(chatPath, question)
		if call.Status != http.StatusBadGateway || !strings.Contains(answer, "[upstream]") || strings.Contains(answer, "secret") {
			t.Errorf("%+v\n%s", call, answer)
		}

		cut := network.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", eventStream)
			w.(http.Flusher).Flush()
			time.Sleep(ms)
			panic(http.ErrAbortHandler)
		}))
		a := newApp(t, network, suite.Upstream{URL: cut})
		response, err := a.send(t.Context(), chatPath, question)
		testkit.Must(t, err)
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
		if call := allCalls(a.Model)[0]; err == nil || call.Open() {
			t.Errorf("an answer that was cut off ended with %v: %+v", err, call)
		}
	})
}

func TestPathsAreJoinedToTheBaseURL(t *testing.T) {
	for _, test := range [][3]string{
		{"", chatPath, chatPath},
		{"/v1/", chatPath, chatPath},
		{"/openai/v1", chatPath, "/openai" + chatPath},
		{"/v1beta/openai", chatPath, "/v1beta/openai/chat/completions"},
		{"/anthropic", "/v1/messages", "/anthropic/v1/messages"},
		{"", "/messages", "/v1/messages"},
		{"/v1", "/messages", "/v1/messages"},
		{"/v1beta", "/v1beta/models/m:generateContent", "/v1beta/models/m:generateContent"},
	} {
		if got := pathAt(test[0], test[1], true); got != test[2] {
			t.Errorf("%s at %q is %s, want %s", test[1], test[0], got, test[2])
		}
	}
}

func TestTheAppsEnvironment(t *testing.T) {
	const here = "http://127.0.0.1:9"
	environ := []string{"PATH=/bin", "OPENAI_API_KEY=real", "AZURE_OPENAI_API_KEY=real", "ANTHROPIC_AUTH_TOKEN=real", "OPENAI_MAX_TOKENS=5", "OPENAI_BASE_URL=old", "NO_PROXY=db"}
	scripted := (&Model{url: here}).Env(environ)
	testkit.WantNotIn(t, strings.Join(scripted, "\n"), "real", "old")
	testkit.WantIn(t, strings.Join(scripted, "\n")+"\n", "PATH=/bin", "OPENAI_MAX_TOKENS=5", "GEMINI_API_KEY="+MadeUpKey, "no_proxy=db,127.0.0.1\n",
		"OPENAI_BASE_URL="+here+"/v1\n", "ANTHROPIC_BASE_URL="+here+"\n", "GOOGLE_GEMINI_BASE_URL="+here+"\n")

	// No key may follow a base URL to another vendor.
	openAI := []string{"OPENAI_API_BASE", "OPENAI_BASE_URL"}
	for address, want := range map[string][]string{
		"https://api.openai.com/v1":                               openAI,
		"https://openrouter.ai/api/v1":                            openAI,
		"https://generativelanguage.googleapis.com/v1beta/openai": openAI,
		"https://generativelanguage.googleapis.com":               {"GOOGLE_GEMINI_BASE_URL"},
		"https://api.anthropic.com":                               {"ANTHROPIC_BASE_URL"},
		"http://localhost:4000":                                   {"ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OPENAI_API_BASE", "OPENAI_BASE_URL"},
	} {
		relayed := (&Model{url: here, table: suite.Upstream{URL: address}}).Env(environ)
		var got []string
		for _, variable := range relayed {
			if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(value, here) {
				got = append(got, name)
			}
		}
		if !slices.Equal(got, want) || !slices.Contains(relayed, "OPENAI_API_KEY=real") {
			t.Errorf("%s: %v", address, relayed)
		}
	}
}
