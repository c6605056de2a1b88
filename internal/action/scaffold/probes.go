package scaffold

import (
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A shapedProbe is a built-in shape, as the suite of a model has it.
type shapedProbe struct {
	Shape, Comment string
	// PromptTokens and MaxTokens are 0 where the shape's will do.
	PromptTokens, MaxTokens int
}

// ownServerStart is the length of a conversation's first turn for a server of one's own, which caches a start of any length.
const ownServerStart = 800

// shapedProbes each cover a kind of traffic that can slow down alone.
func shapedProbes(model suiteData) []shapedProbe {
	conversation := shapedProbe{
		Shape: suite.ShapeConversation, Comment: "A long first turn times prefill, and a second turn times the prompt cache.",
	}
	if !model.Tools {
		conversation.PromptTokens = ownServerStart
	}
	probes := []shapedProbe{
		conversation,
		{Shape: suite.ShapeSampledAnswer, Comment: "A long answer at a temperature times generation and sampling."},
		{Shape: suite.ShapeSeveralUsers, Comment: "Three requests at once show a server that has begun to take one at a time."},
	}
	if model.Schemas {
		probes = append(probes,
			shapedProbe{Shape: suite.ShapeStructuredAnswer, Comment: "An answer held to a JSON schema. Remove it if the model takes none."})
	}
	if model.Tools {
		probes = append(probes, shapedProbe{Shape: suite.ShapeShortToolCall, Comment: "A tool call. Remove it if the model cannot call tools."})
	}
	for i, each := range probes {
		if model.Room > 0 {
			probes[i].MaxTokens = suite.Probe{Shape: each.Shape}.Work().MaxTokens + model.Room
		}
	}
	return probes
}

// A round of a reasoning model may spend this much on answers, and on so many times the room for reasoning.
const (
	answerTokensPerRound = 40_000
	roomsPerRound        = 93
)

// runsWithin returns the runs that keep a round of a reasoning model within its budget, since each request has room to think.
func runsWithin(room int, probes []shapedProbe) int {
	var sent []suite.Probe
	for _, each := range probes {
		sent = append(sent, suite.Probe{Shape: each.Shape, MaxTokens: each.MaxTokens})
	}
	const coldRun = 1
	return (answerTokensPerRound+roomsPerRound*room)/probe.Estimate(sent, 0).OutputTokens - coldRun
}

// exampleQuestions stand in the suite of an app until the team puts in its own.
var exampleQuestions = []string{"What can you help me with?", "Can you give me an example?"}

// appQuestions returns a first question and at least one that follows it.
func appQuestions(given []string) []string {
	var questions []string
	for _, question := range given {
		if question = strings.TrimSpace(question); question != "" {
			questions = append(questions, question)
		}
	}
	return append(questions, exampleQuestions[min(len(questions), len(exampleQuestions)):]...)
}

// HasExampleQuestions reports whether the suite of an app still asks what init made up.
func (s Setup) HasExampleQuestions() bool {
	for _, each := range s.Suite.Probes {
		if each.Prompt == exampleQuestions[0] {
			return true
		}
	}
	return false
}
