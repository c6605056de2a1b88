package action

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// refuse answers every request with an error that has the message.
func refuse(message func(*http.Request) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, message(r))
	}
}

func TestTheKeyIsMaskedAndInNoOutput(t *testing.T) {
	for name, endpoint := range map[string]http.Handler{
		"echoed in an error":   refuse(func(r *http.Request) string { return "Incorrect key: " + r.Header.Get("Authorization") }),
		"echoed as a model ID": upstream.New(upstream.Config{Model: "model-" + apiKey}),
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			w.writeSuite(w.endpoint(endpoint))
			w.onOwnPullRequest()
			done := w.step(with{"api-key": apiKey + "\n", "comment": "always"})

			log, masked := strings.CutPrefix(done.log, "::add-mask::"+apiKey+"\n")
			if !masked {
				t.Errorf("the log does not start with the mask:\n%s", done.log)
			}
			secrets := []string{apiKey[len("sk_test_"):], fakegithub.Token}
			testkit.WantNotIn(t, log+done.summary+w.comment(), secrets...)
			testkit.Must(w, fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && strings.Contains(testkit.ReadFile(w, path), secrets[0]) {
					t.Errorf("%s holds the key", path)
				}
				return err
			}))
		})
	}
}

func TestServerTextStaysText(t *testing.T) {
	const marked = "@octocat #1 [here](http://127.0.0.1/x) <img src=x> **b** `|\n" +
		"::error::injected\r##[error]injected\n<!-- not always a pass -->"
	for name, run := range map[string]func(*workflow) finished{
		"a model ID": func(w *workflow) finished { return w.check(round{model: marked}).want(exit.OK, "reroute") },
		"an error": func(w *workflow) finished {
			url := w.endpoint(refuse(func(*http.Request) string { return marked }))
			return w.step(with{"url": url, "model": "model"}).want(exit.Inconclusive, "inconclusive")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			w.onOwnPullRequest()
			done := run(w)
			testkit.WantIn(t, w.comment(), "octocat")
			testkit.WantNotIn(t, done.log, "##[", "\r")
			for line := range strings.Lines(done.log) {
				if line = strings.TrimSpace(line); strings.HasPrefix(line, "::") && !strings.Contains(line, " title=tokenlag::") {
					t.Errorf("the log has the command %q", line)
				}
			}
			for _, markdown := range []string{w.comment(), done.summary} {
				testkit.WantNotIn(t, outsideCode(w, markdown), "@octocat", "#1 ", `127.0.0.1/x`, "<img", "<strong>b<")
			}
		})
	}
}

// outsideCode renders Markdown as GitHub does, and returns the part that GitHub could act on.
func outsideCode(w *workflow, markdown string) string {
	var page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	testkit.Must(w, renderer.Convert([]byte(markdown), &page))
	return regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(page.String(), "")
}
