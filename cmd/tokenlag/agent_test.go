package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// An agentScript is an app on the AI SDK that says its opening words, calls a tool in each of some steps, and then answers.
type agentScript struct {
	opening, toolSteps, words int
	// tool is how long the tool takes, and think how long the model does before each later step.
	tool, think, gap time.Duration
	toolName         string
	toolFails        bool
}

var usualAgent = agentScript{
	toolSteps: 1, words: 30, tool: 80 * time.Millisecond, think: 200 * time.Millisecond, gap: 10 * time.Millisecond, toolName: "getOrder",
}

func (s agentScript) with(change func(*agentScript)) agentScript {
	change(&s)
	return s
}

type agentApp struct{ atomic.Pointer[agentScript] }

func (a *agentApp) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		return
	}
	script := a.Load()
	send := func(after time.Duration, format string, values ...any) {
		time.Sleep(after)
		fmt.Fprintf(w, "data: "+format+"\n\n", values...)
		_ = http.NewResponseController(w).Flush()
	}
	say := func(words int) {
		for range words {
			send(script.gap, `{"type":"text-delta","id":"0","delta":" word"}`)
		}
	}
	result := map[bool]string{false: "tool-output-available", true: "tool-output-error"}[script.toolFails]
	send(200*time.Millisecond, `{"type":"start-step"}`)
	say(script.opening)
	for step := range script.toolSteps {
		send(script.gap, `{"type":"tool-input-available","toolCallId":"c%d","toolName":%q,"input":{"id":"an input"}}`, step, script.toolName)
		send(script.tool, `{"type":%q,"toolCallId":"c%d","output":"a result"}`, result, step)
		send(script.think, `{"type":"start-step"}`)
	}
	say(script.words)
	send(0, `{"type":"finish","messageMetadata":{"totalUsage":{"inputTokens":%d,"outputTokens":%d}}}`,
		500*(1+script.toolSteps), script.opening+script.toolSteps+script.words)
	send(0, "[DONE]")
}

func (d desk) startAgent(script agentScript) (app *agentApp, url string) {
	app = new(agentApp)
	app.Store(&script)
	return app, d.network.Serve(d, app) + "/chat"
}

func (d desk) serveAgent(script agentScript, more string) *agentApp {
	app, url := d.startAgent(script)
	testkit.WriteFile(d, suite.DefaultFile, fmt.Sprintf("[endpoint]\nurl = %q\nprotocol = 'ai-sdk'\n[gate]\nruns = 12\n"+
		"[[probe]]\nname = 'agent'\nprompt = 'Where is my order?'\n%s", url, more))
	return app
}

func TestAnAgentIsJudgedByItsSteps(t *testing.T) {
	adviceOn := map[string]string{"tool": "that tool", "steps": "call more tools", "between_steps": "the next step", "generation": "provider"}
	for name, c := range map[string]struct {
		change       func(*agentScript)
		reason, says string
	}{
		"nothing":          {change: func(*agentScript) {}},
		"a shorter answer": {change: func(s *agentScript) { s.words = 5 }, says: "Output tokens"},
		"a longer answer":  {change: func(s *agentScript) { s.words = 45 }, says: "Output tokens"},
		"fewer steps":      {change: func(s *agentScript) { s.toolSteps = 0; s.opening, s.words = 0, s.opening+s.words }, says: "Steps"},
		"a failing tool":   {change: func(s *agentScript) { s.toolFails = true }, says: "`getOrder` failed in 12 of 12 calls"},
		"a slow tool":      {func(s *agentScript) { s.tool = 900 * time.Millisecond }, "tool", "`getOrder` 80 → 900 ms"},
		"another tool":     {func(s *agentScript) { s.toolName, s.tool = "search", time.Second }, "tool", "`search` is new and takes 1,000 ms"},
		"more steps":       {func(s *agentScript) { s.toolSteps = 4 }, "steps", "steps 2 → 5"},
		"a later step":     {func(s *agentScript) { s.think = time.Second }, "between_steps", "pauses between the agent's steps"},
		"a slower stream":  {func(s *agentScript) { s.gap *= 3 }, "generation", "gap between chunks"},
	} {
		for _, opening := range []int{0, 4} {
			t.Run(fmt.Sprint(name, ", after ", opening, " words"), func(t *testing.T) {
				atDesk(t, func(d desk) {
					before := usualAgent.with(func(s *agentScript) { s.opening = opening })
					app := d.serveAgent(before, "")
					d.run(exit.OK, "record")
					app.Store(new(before.with(c.change)))
					_, base := d.startAgent(before)
					for _, flags := range [][]string{nil, {"--against", base}} {
						want := exit.OK
						if c.reason != "" {
							want = exit.Failed
							d.want(d.blamed(flags...), "agent: "+c.reason)
						}
						comment, _ := d.run(want, append([]string{"check"}, flags...)...)
						testkit.WantIn(d.T, comment, c.says)
						testkit.WantIn(d.T, nextStepOf(comment), adviceOn[c.reason])
					}
				})
			})
		}
	}
}

func TestARowHasTheStepsAndNothingThatTheToolsWereGivenOrGave(t *testing.T) {
	atDesk(t, func(d desk) {
		d.serveAgent(usualAgent, "")
		d.run(exit.OK, "record", "--out", "rows.jsonl")
		rows := testkit.ReadFile(d, "rows.jsonl")
		d.want([]string{gjson.Get(rows, "[steps,gap_mean_ms,gap_max_ms]").Raw},
			`[[{"start_ms":200,"chunks":1,"tools":[{"name":"getOrder","ms":80,"outcome":"ok"}]},{"start_ms":490,"chunks":30}],10,290]`)
		if strings.Contains(rows, "an input") || strings.Contains(rows, "a result") {
			d.Errorf("the ledger has a tool's data:\n%s", rows)
		}
	})
}

func TestAStoredRoundNamesItsSlowTool(t *testing.T) {
	atDesk(t, func(d desk) {
		app := d.serveAgent(usualAgent, "")
		d.run(exit.OK, "probe", "--out", "before.jsonl")
		app.Store(new(usualAgent.with(func(s *agentScript) { s.tool = time.Second })))
		d.run(exit.OK, "probe", "--out", "after.jsonl")
		d.run(exit.OK, "record", "--ledger", "before.jsonl")
		d.want(d.blamed("--ledger", "after.jsonl"), "agent: tool")
	})
}

func TestABaselineWhoseGapsHoldThePausesMakesNoAgentLookFaster(t *testing.T) {
	atDesk(t, func(d desk) {
		app := d.serveAgent(usualAgent, "")
		d.run(exit.OK, "probe", "--out", "rows.jsonl")
		asOfOld := regexp.MustCompile(`"steps":\[.*?"chunks":30}\],|"gap_mean_ms":10,`).ReplaceAllString(testkit.ReadFile(d, "rows.jsonl"), "")
		testkit.WriteFile(d, "rows.jsonl", asOfOld)
		d.run(exit.OK, "record", "--ledger", "rows.jsonl")
		result, _ := d.run(exit.OK, "check", "--format", "json")
		d.want([]string{gjson.Get(result, "probes.0.[metrics.gap.status,recordable]").Raw}, `["unmeasured",true]`)
		app.Store(new(usualAgent.with(func(s *agentScript) { s.gap *= 3 })))
		d.run(exit.Failed, "check")
	})
}

func TestLimitsBoundTheCountsAndAnUnknownOneIsNotZero(t *testing.T) {
	for limit, want := range map[string]exit.Code{
		"metric = 'steps'\nmax = 2":           exit.OK,
		"metric = 'steps'\nmax = 1":           exit.Failed,
		"metric = 'input_tokens'\nmax = 999":  exit.Failed,
		"metric = 'output_tokens'\nmax = 31":  exit.OK,
		"metric = 'cached_share'\nmin = 0.5":  exit.Inconclusive,
		"metric = 'model_calls'\nmax = 1_000": exit.Inconclusive,
	} {
		atDesk(t, func(d desk) {
			d.serveAgent(usualAgent, "[[limit]]\n"+limit)
			d.run(exit.OK, "record")
			result, _ := d.run(want, "check", "--format", "json")
			d.want([]string{gjson.Get(result, "probes.0.counts.@keys").Raw}, `["input_tokens","output_tokens","steps"]`)
		})
	}
}

func TestTheEstimateSaysWhatItCannotKnowOfAnApp(t *testing.T) {
	atDesk(t, func(d desk) {
		d.serveAgent(usualAgent, "")
		for _, command := range []string{"check --dry-run", "load --rate 1 --dry-run"} {
			result, _ := d.run(exit.OK, strings.Fields(command)...)
			testkit.WantIn(d.T, result, "cannot know")
		}
		result, _ := d.run(exit.OK, "check", "--dry-run", "--format", "json")
		d.want([]string{gjson.Get(result, "app_adds_tokens").Raw}, "true")
		d.serveModel(threeTurns)
		result, _ = d.run(exit.OK, "check", "--dry-run", "--format", "json")
		d.want([]string{gjson.Get(result, "app_adds_tokens").Raw}, "")
	})
}
