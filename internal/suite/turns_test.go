package suite

import (
	"strings"
	"testing"
)

func TestBadTurnsUsersAndSetUp(t *testing.T) {
	const probe, setup = "[[probe]]\nname = 'p'\n", "[[endpoint.setup]]\n"
	for text, want := range map[string]string{
		probe + "turns = ['a', ' ']":                                  ":3: probe.turns: turn 2 is empty",
		probe + "turns = ['a', 'b']\nprompt = 'c'":                    "takes no prompt",
		probe + "turns = ['a', 'b']\nshape = 'long-answer'":           "a shape other than",
		probe + "turns = ['a', 'b']\nanswers = ['x', 'y']":            "which makes 1",
		probe + "turns = ['a', 'b']\ncache = 'cold'":                  "cannot be combined with turns",
		probe + "turns = [" + strings.Repeat("'a', ", 21) + "]":       "the limit is 20",
		probe + "prompt = 'a'\nusers = 33":                            "from 1 to 32",
		"[[probe]]\nname = 'p@later-turns'\nprompt = 'a'":             "choose another",
		setup + "url = 'api/login?hunter2'":                           ":2: endpoint.setup.url: must be a path",
		setup + "url = '/a'\nbody = '{\"password\": hunter2}'":        "is not JSON",
		setup + "url = '/a'\nkeep = { prompt = 'id' }":                "a name of your own",
		setup + "url = '/a/{{thread}}'\nkeep = { thread = 'id' }":     "no earlier set-up keeps {{thread}}",
		setup + "url = '/a'\nmethod = 'delete'":                       "is not one of",
		strings.Repeat(setup+"url = '/a'\n", 11):                      "the limit is 10",
		"[endpoint]\nheaders = { X-Thread = '{{thread}}' }":           "no set-up keeps {{thread}}",
		"[endpoint]\nbody = '{}'\nstream = false\nend_marker = 'END'": "does not apply to stream = false",
	} {
		_, err := Parse("tokenlag.toml", []byte(text), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Committed baselines hold these.
func TestTheHashesOfConversationsAndLaterShapesStay(t *testing.T) {
	for shape, want := range map[string]string{
		ShapeConversation: "325f91efc1e9", ShapeSampledAnswer: "33e1ce8a592e", ShapeStructuredAnswer: "4862dc7acc03",
		ShapeSeveralUsers: "4e2db1a1e9b7", ShapeShortToolCall: "7efdc8fa54bd",
	} {
		for turn := range (Probe{Shape: shape}).TurnCount() {
			if got := (Probe{Shape: shape}).ForTurn(turn + 1).Work().RequestSHA(); got != want {
				t.Errorf("%s has the hash %s, want %s", shape, got, want)
			}
		}
	}
}
