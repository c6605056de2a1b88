package scaffold

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/testkit/schema"
)

func TestANewSuiteNamesTheSchemaAndFitsIt(t *testing.T) {
	directive := "#:schema https://raw.githubusercontent.com/" + strings.Replace(DefaultAction, "@", "/", 1) + "/" + schema.File + "\n"
	choices := []Options{
		{},
		{URL: "https://api.openai.com/v1", Model: "gpt-5"},
		{URL: "https://openrouter.ai/api/v1", Model: "openai/gpt-5"},
		{App: App{Start: "npm start", Build: "npm ci", Upstream: true}, Protocol: protocol.AISDK, Questions: []string{"One?", "Two?"}},
	}
	for _, name := range protocol.Names() {
		choices = append(choices, Options{Protocol: name})
	}
	for _, options := range choices {
		written, err := newSuite(options)
		must(t, err)
		if !strings.HasPrefix(string(written.content), directive) {
			t.Errorf("%+v: the suite does not start with %q", options, directive)
		}
		if err := schema.Validate(t, string(written.content)); err != nil {
			t.Errorf("%+v: %v", options, err)
		}
	}
}
