package probe

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A fakeOllama takes 120 ms to unload its model, and a second to list it.
type fakeOllama struct {
	mutex      sync.Mutex
	digest     string
	unloadedAt time.Time
	calls      []string
}

func (o *fakeOllama) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.calls = append(o.calls, r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:])
	list := `{"models":[{"name":"asked:big","digest":"wrong"},{"name":"asked:latest","digest":"` + o.digest + `"}]}`
	switch r.URL.Path {
	case "/api/tags":
		script(write{time.Second, list})(w, r)
	case "/api/generate":
		if body := readJSON(r); body["keep_alive"] == 0.0 && body["model"] == "asked" {
			o.unloadedAt = time.Now().Add(120 * ms)
		}
	case "/api/ps":
		if o.unloadedAt.IsZero() || time.Now().Before(o.unloadedAt) {
			fmt.Fprint(w, list)
		}
	case "/api/chat":
		script(write{200 * ms, `{"model":"asked","message":{"content":"a"},"done":true}` + "\n"})(w, r)
	default:
		script(write{200 * ms, data(`{"system_fingerprint":"fp_ollama"}`) + text("a") + done})(w, r)
	}
}

func TestOllamaDigestIsFetchedOutsideTheTiming(t *testing.T) {
	for protocol, chat := range map[string]string{"ollama": "chat", "openai": "completions"} {
		inBubble(t, protocol, func(t *testing.T) {
			server := &fakeOllama{}
			client := clientFor(t, suite.Endpoint{Protocol: protocol}, server.ServeHTTP)
			for _, digest := range []string{"aaa", "bbb"} {
				server.mutex.Lock()
				server.digest, server.calls = digest, nil
				server.mutex.Unlock()
				rows, err := collect(t.Context(), Plan{Runs: 1, Head: client})
				if got := strings.Join(server.calls, " "); err != nil || got != chat+" tags "+chat {
					t.Fatalf("called %s, %v", got, err)
				}
				for _, row := range rows {
					checkRow(t, row, `{"total_ms":200,"model_digest":"`+digest+`"}`)
				}
			}
		})
	}
}

func TestOllamaDigestIsThatOfTheWeightsWhereTheyAreNamed(t *testing.T) {
	weights := strings.Repeat("ab", 32)
	for name, c := range map[string]struct {
		show http.HandlerFunc
		want string
	}{
		"named":   {refuse(200, `{"modelfile":"# FROM asked\nFROM /any/where/sha256-`+weights+`\nTEMPLATE x"}`), weights},
		"blocked": {refuse(403, ""), "manifest"},
		"failing": {refuse(502, ""), ""},
	} {
		inBubble(t, name, func(t *testing.T) {
			routes := http.NewServeMux()
			routes.Handle("/", &fakeOllama{})
			routes.Handle("/api/tags", refuse(200, `{"models":[{"name":"asked","digest":"manifest","details":{"format":"gguf"}}]}`))
			routes.Handle("POST /api/show", c.show)
			row := mustSend(t, clientFor(t, suite.Endpoint{Protocol: "ollama"}, routes.ServeHTTP), question)
			if row.ModelDigest != c.want {
				t.Errorf("the digest is %q, want %q", row.ModelDigest, c.want)
			}
		})
	}
}

func TestColdWaitsUntilTheModelHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fakeOllama{digest: "aaa"}
		client := clientFor(t, suite.Endpoint{Protocol: "ollama"}, server.ServeHTTP)
		row := mustSend(t, client, suite.Probe{Prompt: "Hi", Cache: suite.CacheCold})
		checkRow(t, row, `{"ttft_ms":200,"cache":"cold"}`)
		if got := strings.Join(server.calls, " "); got != "generate ps ps ps ps chat tags" {
			t.Errorf("called %s", got)
		}
	})
}

func TestColdFailsWhenTheModelStaysLoaded(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"still loaded after 1s": refuse(200, `{"models":[{"name":"asked"}]}`),
		"cannot unload the model: the endpoint does not serve the model": refuse(404, `{"error":"model not found"}`),
	} {
		synctest.Test(t, func(t *testing.T) {
			client := clientFor(t, suite.Endpoint{Protocol: "ollama", Timeout: time.Second}, handler)
			row, failure := client.Send(t.Context(), suite.Probe{Prompt: "Hi", Cache: suite.CacheCold})
			checkRow(t, row, `{"ok":false,"error":"http"}`)
			checkText(t, fmt.Sprint(failure), want)
		})
	}
}
