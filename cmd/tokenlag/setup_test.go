package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const appPassword = `s3"cr&et-of-the-app`

// A threadsApp has a login, keeps each thread's history, and answers all at once.
type threadsApp struct {
	mutex   sync.Mutex
	logins  int
	session string
	threads map[string][]string
	// echoes makes each answer an error that repeats the request's secrets, and the thread's history.
	echoes bool
}

func (a *threadsApp) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body)
	if r.URL.Path == "/api/threads" {
		time.Sleep(time.Second)
	} else {
		time.Sleep(100 * time.Millisecond)
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	cookie, _ := r.Cookie("session")
	thread := strings.TrimPrefix(r.URL.Path, "/api/threads/")
	switch body := gjson.ParseBytes(raw); {
	case r.URL.Path == "/api/login" && body.Get("password").Str != appPassword:
		http.Error(w, "wrong password "+body.Get("password").Str, http.StatusUnauthorized)
	case r.URL.Path == "/api/login":
		a.logins++
		a.session = fmt.Sprint("cookie-of-login-", a.logins)
		http.SetCookie(w, &http.Cookie{Name: "session", Value: a.session, Path: "/"})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case cookie == nil || cookie.Value != a.session:
		http.Redirect(w, r, "/login?next=chat", http.StatusTemporaryRedirect)
	case r.URL.Path == "/api/threads":
		id := "kept/" + body.Get("title").Str
		a.threads[id] = []string{}
		fmt.Fprintf(w, `{"thread": {"id": %q}}`, id)
	case a.threads[thread] == nil || r.Header.Get("X-Thread") != thread || body.Get("thread").Str != thread:
		http.NotFound(w, r)
	case a.echoes && len(a.threads[thread]) > 0:
		http.Error(w, fmt.Sprint("failed for ", thread, " ", a.session, " ", a.threads[thread], " Your order has left."), http.StatusBadRequest)
	default:
		a.threads[thread] = append(a.threads[thread], body.Get("question").Str)
		fmt.Fprintf(w, "{\n  \"answer\": \"Your order has left.\",\n  \"model\": %q\n}\n", "m of "+thread)
	}
}

const (
	appEndpoint = `[endpoint]
url = "URL/api/threads/{{thread}}"
headers = { X-Thread = "{{ thread }}" }
body = '{"thread": "{{thread}}", "question": "{{prompt}}"}'
content_path = "answer"
model_path = "model"
stream = false
`
	appLogin = `[[endpoint.setup]]
url = "URL/api/login"
body = '{"password": "${APP_PASSWORD}"}'
once = true
`
	appThread = `[[endpoint.setup]]
url = "/api/threads"
body = '{"title": "{{uuid}}"}'
keep = { thread = "$.thread.id" }
`
	appProbe = "[gate]\nruns = 10\n[[probe]]\nname = 'chat'\nturns = ['Where is order 1042?', 'And now?']\nusers = 2\n"
)

func (d desk) serveApp(text string) *threadsApp {
	app := &threadsApp{threads: map[string][]string{}}
	testkit.WriteFile(d, suite.DefaultFile, strings.ReplaceAll(text, "URL", d.network.Serve(d, app)))
	d.env["APP_PASSWORD"] = appPassword
	return app
}

func wantNoSecret(t *testing.T, text string) {
	t.Helper()
	for _, secret := range []string{"kept/", "kept%2F", "cookie-of-login", "et-of-the-app", "order 1042", "order has left"} {
		if strings.Contains(text, secret) {
			t.Errorf("%q is in:\n%s", secret, text)
		}
	}
}

func TestSetUpLogsInOnceForEachSideAndOpensAThreadForEachUsersRun(t *testing.T) {
	atDesk(t, func(d desk) {
		head, base := d.serveApp(appEndpoint+appLogin+appThread+appProbe), &threadsApp{threads: map[string][]string{}}
		result, log := d.run(exit.OK, "check", "--out", "rows.jsonl", "--against", d.network.Serve(d, base)+"/api/threads/{{thread}}")
		rows := testkit.ReadFile(d, "rows.jsonl")
		wantNoSecret(t, result+log+rows)
		for _, side := range []*threadsApp{head, base} {
			if side.logins != 1 || len(side.threads) != 2*11 {
				t.Errorf("%d logins and %d threads", side.logins, len(side.threads))
			}
			for _, history := range side.threads {
				d.want(history, "Where is order 1042?", "And now?")
			}
		}
		for row := range strings.Lines(rows) {
			if gjson.Get(row, "ttft_ms").Num != 100 {
				t.Fatalf("the set-up was timed: %s", row)
			}
		}
	})
}

func TestALoginThatExpiresIsMadeAgain(t *testing.T) {
	atDesk(t, func(d desk) {
		app := d.serveApp(appEndpoint + appLogin + appThread + appProbe)
		time.AfterFunc(10*time.Second, func() {
			app.mutex.Lock()
			defer app.mutex.Unlock()
			app.session = "gone"
		})
		d.run(exit.OK, "probe", "--out", "rows.jsonl")
		if failed := strings.Count(testkit.ReadFile(d, "rows.jsonl"), `"ok":false`); app.logins != 2 || failed > 2 {
			t.Errorf("%d logins, and %d requests failed", app.logins, failed)
		}
	})
}

func TestALoginThatExpiresAfterAWhileFailsNoRequest(t *testing.T) {
	// A run takes 2.2 s, so these meet the set-up, the first turn and the second.
	for _, lasts := range []time.Duration{66_500, 68_150, 68_250} {
		atDesk(t, func(d desk) {
			app := d.serveApp(appEndpoint + appLogin + appThread + appProbe)
			time.AfterFunc(lasts*time.Millisecond, func() {
				app.mutex.Lock()
				defer app.mutex.Unlock()
				app.session = "gone"
			})
			result, log := d.run(exit.OK, "record", "--runs", "40", "--out", "rows.jsonl")
			rows := testkit.ReadFile(d, "rows.jsonl")
			wantNoSecret(t, result+log+rows)
			answered, resent := strings.Count(rows, `"ok":true`), strings.Count(rows, `"error":"resent"`)
			if app.logins != 2 || answered != 41*2*2 || strings.Count(rows, `"ok":false`) != resent {
				t.Errorf("after %d ms: %d logins, %d answers and %d requests sent again\n%s", lasts, app.logins, answered, resent, log)
			}
		})
	}
}

func TestAWholeReplyThatSaysItFailedIsNoAnswer(t *testing.T) {
	const failed = "reported an error"
	for reply, want := range map[string]string{
		`{"status": "error", "answer": "Sorry."}`: failed,
		`{"success": false, "answer": "Sorry."}`:  failed,
		`{"ok": false, "answer": "Sorry."}`:       failed,
		`{"data": null}`:                          "the reply has no answer",
		`<html><body>Sign in</body></html>`:       "check protocol and",
	} {
		atDesk(t, func(d desk) {
			address := d.network.Serve(d, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
			testkit.WriteFile(d, suite.DefaultFile,
				"[endpoint]\nurl = '"+address+"'\nbody = '{\"q\": \"{{prompt}}\"}'\ncontent_path = 'answer'\nstream = false\n")
			_, log := d.run(exit.Inconclusive, "record")
			testkit.WantIn(d.T, log, want)
		})
	}
}

func TestASetUpThatFailsSaysWhichAndWhy(t *testing.T) {
	whole := appEndpoint + appLogin + appThread + appProbe
	for _, c := range []struct{ text, password, want string }{
		{whole, "not-the-secret-of-the-app", "set-up request 1 (POST /api/login) got HTTP 401"},
		{whole, "", "set-up request 1 of [endpoint] needs the environment variable APP_PASSWORD"},
		{appEndpoint + appThread + appProbe, appPassword, "set-up request 1 (POST /api/threads) was redirected to a login page"},
		{strings.Replace(whole, "$.thread.id", "id", 1), appPassword, "set-up request 2 (POST /api/threads) has no text or number at `id`"},
		{strings.NewReplacer("{{thread}}", "1", "{{ thread }}", "{{uuid}}").Replace(appEndpoint) + appProbe, "", "the endpoint redirects to a login page"},
	} {
		atDesk(t, func(d desk) {
			d.serveApp(c.text)
			d.env["APP_PASSWORD"] = c.password
			_, log := d.run(exit.Inconclusive, "record")
			testkit.WantIn(d.T, log, c.want)
			wantNoSecret(t, log)
		})
	}
}

func TestAnErrorRepeatsNothingThatWasKeptOrSaidEarlier(t *testing.T) {
	atDesk(t, func(d desk) {
		d.serveApp(appEndpoint + appLogin + appThread + appProbe).echoes = true
		_, log := d.run(exit.Inconclusive, "record")
		testkit.WantIn(d.T, log, "failed for [removed]")
		wantNoSecret(t, log)
	})
}

func TestADryRunRefusesAllThatARunWouldAndNeedsNoSecret(t *testing.T) {
	const model = "[endpoint]\nurl = 'URL/v1'\nmodel = 'm'\n"
	for _, c := range []struct{ text, command, want string }{
		{"[endpoint]\nurl = 'URL/v1'\n", "check", "no model to ask for"},
		{"[endpoint]\nurl = 'ftp://URL'\nmodel = 'm'\n", "probe", "must start with http"},
		{"[endpoint]\nurl = 'URL'\nbody = '{\"q\": \"{{promt}}\"}'\n", "check", "unknown placeholder {{promt}}"},
		{"[endpoint]\nurl = 'URL'\nbody = '{\"q\": \"{{prompt}}\"}'\n" + appProbe, "check", "has no {{messages}} to send the history in"},
		{"[endpoint]\nurl = 'URL'\nprotocol = 'ai-sdk'\nstream = false\n", "check", "always streams"},
		{"[endpoint]\nurl = 'URL'\nprotocol = 'ai-sdk'\n[[probe]]\nshape = 'structured-answer'\n", "load --rate 1", "sends no schema"},
		{model + "[[probe]]\nshape = 'long-answer'\ncache = 'cold'\n", "check", "unloads the model"},
		{model, "record --runs 3", "a baseline round needs"},
		{appEndpoint + appProbe, "check", "no set-up keeps {{thread}}"},
		{appEndpoint + appThread + appLogin, "check", "must come before"},
		{appEndpoint + appLogin + appThread, "load --rate 1", "has set-up for each run"},
	} {
		atDesk(t, func(d desk) {
			d.serveApp(c.text)
			for _, command := range []string{c.command, c.command + " --dry-run"} {
				_, log := d.run(exit.Inconclusive, strings.Fields(command)...)
				testkit.WantIn(d.T, log, c.want)
			}
		})
	}
	atDesk(t, func(d desk) {
		app := d.serveApp(appEndpoint + "api_key_file = 'missing.key'\n" + appLogin + appThread + appProbe)
		clear(d.env)
		result, _ := d.run(exit.OK, "record", "--dry-run", "--format", "json")
		if requests := gjson.Get(result, "requests").Int(); requests != 11*2*2 || app.logins > 0 {
			t.Errorf("it counts %d requests, after %d logins", requests, app.logins)
		}
	})
}

func TestOneLoginServesALoad(t *testing.T) {
	atDesk(t, func(d desk) {
		app := d.serveApp(appEndpoint + appLogin + appThread + "once = true\n")
		result, _ := d.run(exit.OK, "load", "--rate", "5", "--duration", "4s", "--out", "rows.jsonl")
		if rows := testkit.ReadFile(d, "rows.jsonl"); app.logins != 1 || strings.Contains(rows, `"ok":false`) {
			t.Errorf("%d logins:\n%s", app.logins, result)
		}
	})
}
