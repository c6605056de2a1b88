package action

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// A listener is an endpoint that keeps all that it is sent.
type listener struct {
	*upstream.Server
	mutex sync.Mutex
	heard strings.Builder
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	l.mutex.Lock()
	fmt.Fprintln(&l.heard, r.Method, r.Header, string(body))
	l.mutex.Unlock()
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	l.Server.ServeHTTP(w, r)
}

// take returns what was sent since the last call.
func (l *listener) take() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	defer l.heard.Reset()
	return l.heard.String()
}

func TestAPullRequestSendsOnlyTheRepositorysOwnFiles(t *testing.T) {
	w := newWorkflow(t)
	endpoint := &listener{Server: upstream.New(upstream.Config{})}
	url, outside := w.endpoint(endpoint), filepath.Join(t.TempDir(), "private.txt")
	for path, text := range map[string]string{
		outside: "PRIVATE", "app/.git/config": "PRIVATE", "beside/notes.txt": "PRIVATE", "app/own.txt": "OWN",
	} {
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.WriteFile(t, path, text)
	}
	testkit.Must(t, os.Mkdir("app/ci", 0o700))
	for link, target := range map[string]string{
		"out.txt": outside, "out": filepath.Dir(outside), "git.txt": "../.git/config", "in.txt": "../own.txt",
	} {
		testkit.Must(t, os.Symlink(target, filepath.Join("app/ci", link)))
	}
	send := func(key, file string) finished {
		keys := fmt.Sprintf("%s = '%s'\n", key, file)
		if key == "system_file" || key == "tools_file" {
			keys += "prompt = 'Hi'"
		}
		testkit.WriteFile(t, "app/ci/s.toml", "[[probe]]\nname = 'p'\n"+keys)
		return w.step(with{"mode": "probe", "suite": "app/ci/s.toml", "url": url, "model": "m", "runs": "1"})
	}

	w.onOwnPullRequest()
	for _, key := range []string{"prompt_file", "system_file", "tools_file", "messages_file", "prompts_file"} {
		for _, file := range []string{
			outside, "../../beside/notes.txt", `..\..\beside\notes.txt`, "../.git/config", "../.GIT/config", "out.txt", "out/private.txt",
			"git.txt",
		} {
			testkit.WantIn(t, send(key, file).want(exit.Inconclusive, "inconclusive").log, "may send only the repository's own files")
		}
	}
	if heard := endpoint.take(); heard != "" {
		t.Errorf("sent:\n%s", heard)
	}
	for _, file := range []string{"../own.txt", "in.txt"} {
		send("system_file", file).want(exit.OK, "measured")
		testkit.WantIn(t, endpoint.take(), "OWN")
	}
	testkit.WantIn(t, send("system_file", "absent.txt").log, "there is no file absent.txt")

	// Off a pull request, the suite is the maintainers' own.
	w.onMain("push")
	send("system_file", outside).want(exit.OK, "measured")
}
