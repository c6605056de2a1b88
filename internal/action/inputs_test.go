package action

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestErrorsNameInputs(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	good := w.endpoint(upstream.New(upstream.Config{}))
	for want, inputs := range map[string]with{
		"or the `model` input":    {"url": good},
		"or the `url` input":      {"url": "ftp://127.0.0.1/v1", "model": "m"},
		"the `against` input":     {"url": good, "model": "m", "against": w.endpoint(http.NotFoundHandler())},
		"`against-api-key` input": {"url": good, "model": "m", "against": w.endpoint(upstream.New(upstream.Config{Key: apiKey}))},
		"`mode: probe` writes":    {"ledger": w.step(with{"mode": "probe"}).outputs["ledger"]},
	} {
		inputs["tag"] = hostedTag
		failed := w.step(inputs).want(exit.Inconclusive, "inconclusive")
		reports := failed.outputs["results"]
		json, junit := testkit.ReadFile(t, reports+"/report.json"), testkit.ReadFile(t, reports+"/report.xml")
		for _, shown := range []string{failed.log, failed.summary, w.comment(), json, junit} {
			testkit.WantIn(t, shown, want)
			wantNoFlag(t, shown)
		}
	}
}

var (
	flagName = regexp.MustCompile("[ `(]--[a-z]")
	// wholeCommand is advice for a terminal: in a sentence, or on a line of its own.
	wholeCommand = regexp.MustCompile("`tokenlag [^`]*`|(?m)^\\W*(tokenlag|gh) .*")
)

// wantNoFlag is asked of every step, since the reader of a workflow cannot give one.
func wantNoFlag(t *testing.T, shown string) {
	t.Helper()
	if flagName.MatchString(wholeCommand.ReplaceAllString(shown, "")) {
		t.Errorf("a flag is named, where a setting.Name should be spelled, in:\n%s", shown)
	}
}
