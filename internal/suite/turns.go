package suite

import (
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/turns"
)

const (
	maxTurns = 20
	// maxUsers is still a few. More is a load test.
	maxUsers = 32
)

// standInAnswer is what the history holds in place of a live answer. Baselines hold a hash of it.
const standInAnswer = "Thank you. I have looked into that, and can tell you more."

func (p *Probe) checkTurns() error {
	asksOtherwise := strings.TrimSpace(p.Prompt) != "" || p.asksFromFile() || len(p.Messages) > 0
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch later := p.TurnCount() - 1; {
	case turns.IsLater(p.Name):
		return badKey("name", "ends as the names of a conversation's later turns do: choose another")
	case len(p.questions()) > 0 && asksOtherwise:
		return badKey("turns", "a conversation takes no prompt, prompt_file, prompts_file, messages or messages_file: "+
			"put what the user says in turns")
	case len(p.Turns) > 0 && p.Shape != "" && p.Shape != ShapeConversation:
		return badKey("turns", "cannot be combined with a shape other than %q", ShapeConversation)
	case len(p.Turns) > maxTurns:
		return badKey("turns", "the probe has %d, and the limit is %d: split it", len(p.Turns), maxTurns)
	case slices.ContainsFunc(p.Turns, isBlank):
		return badKey("turns", "turn %d is empty", slices.IndexFunc(p.Turns, isBlank)+1)
	case len(p.Answers) > 0 && len(p.Answers) != later, slices.ContainsFunc(p.Answers, isBlank):
		return badKey("answers", "needs a text for each of the turns but the last, which makes %d", later)
	case later > 0 && p.Cache == CacheCold, p.UserCount() > 1 && p.Cache == CacheCold:
		return badKey("cache", `"cold" unloads the model before each request, so it cannot be combined with turns or users`)
	case p.Users < 0 || p.Users > maxUsers:
		return badKey("users", "must be from 1 to %d, not %d; for more, run a load test", maxUsers, p.Users)
	}
	return nil
}

// questions are what the user says in a conversation.
func (p Probe) questions() []string {
	if len(p.Turns) > 0 {
		return p.Turns
	}
	return shapes[p.Shape].turns
}

// TurnCount is how many requests one user sends in a run.
func (p Probe) TurnCount() int { return max(len(p.questions()), 1) }

// UserCount is how many users a run has at once.
func (p Probe) UserCount() int {
	if p.Users == 0 {
		return max(shapes[p.Shape].users, 1)
	}
	return p.Users
}

// RequestsPerRun counts those of all turns and users.
func (p Probe) RequestsPerRun() int { return p.TurnCount() * p.UserCount() }

// ForTurn returns the probe as that turn sends it, counted from 1.
func (p Probe) ForTurn(turn int) Probe {
	p.Turn = turn
	return p
}

// Series returns the names under which the probe is recorded and judged.
func (p Probe) Series() []string {
	if p.TurnCount() > 1 {
		return []string{p.Name, turns.Later(p.Name)}
	}
	return []string{p.Name}
}

// atTurn takes the work of a conversation's first turn to that of the probe's Turn, under the hashes of the whole.
// The history has written answers, so that every run asks for the same work.
func (p Probe) atTurn(work Work) Work {
	work.Turns, work.Turn = p.TurnCount(), max(p.Turn, 1)
	for i, question := range p.questions()[1:] {
		answer := standInAnswer
		if len(p.Answers) > 0 {
			answer = p.Answers[i]
		}
		work.Messages = append(work.Messages, Message{Role: RoleAssistant, Content: answer}, Message{Role: RoleUser, Content: question})
	}
	work.whole = new(work)
	work.Messages = work.Messages[:2*work.Turn-1]
	return work
}
