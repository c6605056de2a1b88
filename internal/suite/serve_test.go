package suite

import (
	"strings"
	"testing"
)

func TestServeMistakes(t *testing.T) {
	const served = "[endpoint]\nurl = 'http://127.0.0.1:{{port}}'\n[serve]\n"
	for text, want := range map[string]string{
		served + "build = 'make'":                                         "serve.start: must be the command",
		served + "start = 'x'\nready = 'http://localhost/health'":         "s.toml:5: serve.ready: must be a path",
		served + "start = 'x'\ntimeout = 600":                             "has no unit",
		served + "start = 'x'\nenv = { PORT = 3000 }":                     "PORT is set to a free port",
		served + "start = 'x'\nenv = { 'A B' = 'c' }":                     "is not the name of a variable",
		"[endpoint]\nurl = 'http://localhost:3000'\n[serve]\nstart = 'x'": "s.toml:3: serve: no url leads to the app",
	} {
		if _, err := Parse("s.toml", []byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestFillLeavesOtherTemplates(t *testing.T) {
	got := Fill("run -p {{port}} {{ PORT }} --format {{.ID}} {{end}}", map[string]string{PortPlaceholder: "81"})
	if want := "run -p 81 81 --format {{.ID}} {{end}}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheBaseIsAskedAtItsOwnRoute(t *testing.T) {
	suiteWith := func(name, path string) Suite {
		return mustParseText(t, "[serve]\nstart = 'x'\n[endpoints."+name+"]\nurl = 'http://127.0.0.1:{{port}}"+path+"'\n"+
			"[[probe]]\nname = 'p'\nprompt = 'Hello'\nendpoint = '"+name+"'")
	}
	settings, err := Resolve(suiteWith("renamed", "/v2/chat"), Choices{}, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	settings = settings.Beside(Base{Suite: suiteWith("chat", "/chat"), Commit: "c"})
	if base, _ := settings.OnBase(settings.Endpoints["renamed"]); base.URL != "http://127.0.0.1:{{port}}/chat" || base.Name != "renamed" {
		t.Errorf("got %q, named %q", base.URL, base.Name)
	}
}

func TestSetUpTakesThePortOfItsSide(t *testing.T) {
	endpoint := mustParseText(t, `[serve]
start = "x"
[endpoint]
url = "http://127.0.0.1:{{port}}/chat"
[[endpoint.setup]]
url = "http://127.0.0.1:{{port}}/login"
headers = { Origin = "http://127.0.0.1:{{port}}" }
body = '{"back": "http://127.0.0.1:{{port}}/{{uuid}}"}'
`).Endpoint
	for _, port := range []string{"81", "82"} {
		step, own := endpoint.Filled(map[string]string{PortPlaceholder: port}).Setup[0], "http://127.0.0.1:"+port
		if step.URL != "/login" || step.Headers["Origin"] != own || step.Body != `{"back": "`+own+`/{{uuid}}"}` {
			t.Errorf("at %s: %+v", port, step)
		}
	}
}
