package action

import (
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/sim"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

var (
	flagName = regexp.MustCompile("[ `(]--[a-z]")
	// wholeCommand is advice for a terminal, which says so.
	wholeCommand = regexp.MustCompile("`tokenlag [^`]*`")
)

func TestErrorsNameInputs(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	good := w.endpoint(sim.New(sim.Config{}))
	for want, inputs := range map[string]with{
		"or the `model` input":    {"url": good},
		"or the `url` input":      {"url": "ftp://127.0.0.1/v1", "model": "m"},
		"the `against` input":     {"url": good, "model": "m", "against": w.endpoint(http.NotFoundHandler())},
		"`against-api-key` input": {"url": good, "model": "m", "against": w.endpoint(sim.New(sim.Config{Key: apiKey}))},
		"`mode: probe` writes":    {"ledger": w.step(with{"mode": "probe"}).outputs["ledger"]},
	} {
		inputs["tag"] = hostedTag
		failed := w.step(inputs).want(exit.Inconclusive, "inconclusive")
		reports := failed.outputs["results"]
		for _, shown := range []string{failed.log, failed.summary, w.comment(), testkit.ReadFile(t, reports+"/report.json"), testkit.ReadFile(t, reports+"/report.xml")} {
			if testkit.WantIn(t, shown, want); flagName.MatchString(shown) {
				t.Errorf("a flag is named in:\n%s", shown)
			}
		}
	}
}

// The table knows messages by their words, so it has to follow when one is added or changed.
func TestEverySharedMessageThatNamesAFlagIsReworded(t *testing.T) {
	for _, pattern := range []string{"check/*.go", "probe/*.go", "probe/wire/*.go", "suite/*.go", "view/check*.go", "view/record.go", "view/summary.go"} {
		paths, _ := filepath.Glob(testkit.InRepository("internal/" + pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			for _, text := range stringLiterals(t, path) {
				if !strings.HasSuffix(path, "_test.go") && flagName.MatchString(wholeCommand.ReplaceAllString(inInputsTerms(text), "")) {
					t.Errorf("%s names a flag, so add a phrase to flagPhrases: %s", filepath.Base(path), text)
				}
			}
		}
	}
}

func stringLiterals(t *testing.T, path string) (texts []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	testkit.Must(t, err)
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, err := strconv.Unquote(literal.Value)
			testkit.Must(t, err)
			texts = append(texts, text)
		}
	}
	return texts
}
