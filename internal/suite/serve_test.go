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
