package main

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const oneQuestion = "[gate]\nruns = 12\n[[probe]]\nname = 'chat'\nprompt = 'Hello'\n"

var slowThroughout = slowWhere(func(gjson.Result) bool { return true })

// nextStepOf returns the line of a comment that has the advice.
func nextStepOf(comment string) string {
	_, step, _ := strings.Cut(comment, "Next step: ")
	step, _, _ = strings.Cut(step, "\n")
	return step
}

func TestALostPromptCacheIsNamedWithItsCount(t *testing.T) {
	atDesk(t, func(d desk) {
		model := d.serveModel("[gate]\nruns = 12\n[[probe]]\nname = 'long'\nshape = 'long-prompt'\ncache = 'reuse'\n")
		d.run(exit.OK, "record")
		model.set(modelFaults{noCache: true})
		d.want(d.blamed(), "long: cache")
		comment, _ := d.run(exit.Failed, "check")
		testkit.WantIn(d.T, comment, "Cached share of the input")
		testkit.WantIn(d.T, nextStepOf(comment), "prompt cache")
	})
}

func TestWithoutTheServersTimingsAGatewayStaysASuspect(t *testing.T) {
	atDesk(t, func(d desk) {
		model := d.serveModel(oneQuestion)
		d.run(exit.OK, "record")
		model.set(slowThroughout)
		comment, _ := d.run(exit.Failed, "check")
		testkit.WantIn(d.T, comment, "lost in the server, or in a gateway")
		testkit.WantIn(d.T, nextStepOf(comment), "gateway")
	})
}

func TestAVersionThatChangedLeadsTheAdvice(t *testing.T) {
	atDesk(t, func(d desk) {
		model := d.serveModel(oneQuestion + "[versions]\nvllm = '0.9'\n")
		d.run(exit.OK, "record")
		testkit.WriteFile(d, suite.DefaultFile, strings.Replace(testkit.ReadFile(d, suite.DefaultFile), "'0.9'", "'0.10'", 1))
		model.set(slowThroughout)
		comment, _ := d.run(exit.Failed, "check")
		testkit.WantIn(d.T, nextStepOf(comment), "`vllm` went from `0.9` to `0.10`")
	})
}

func TestACommentDropsWhatSaysNothing(t *testing.T) {
	atDesk(t, func(d desk) {
		model := d.serveModel(oneQuestion)
		d.run(exit.OK, "record")
		passed, _ := d.run(exit.OK, "check", "--format", "markdown")
		model.set(slowThroughout)
		failed, _ := d.run(exit.Failed, "check", "--format", "markdown")
		for _, idle := range []string{"reaches no model", "network allowed for", "A probe is a fixed request"} {
			if strings.Contains(passed+failed, idle) {
				d.Errorf("%q stands in:\n%s%s", idle, passed, failed)
			}
		}
		if strings.Contains(passed, "cannot be verified") {
			d.Errorf("a pass has the standing note:\n%s", passed)
		}
	})
}
