package suite

import (
	"strings"
	"testing"
	"time"
)

// servedApp comes after the table under test, so that its lines keep their numbers.
const servedApp = "\n[serve]\nstart = 'npm start'\n[endpoint]\nurl = 'http://127.0.0.1:{{port}}/chat'\n"

func TestUpstreamTakesDefaultsAndValues(t *testing.T) {
	if got := mustParseText(t, "[upstream]"+servedApp).Upstream; got == nil || *got != DefaultUpstream() || !got.Scripted() {
		t.Errorf("an empty table gives %+v", got)
	}
	want := Upstream{TTFT: time.Second, PerToken: 50 * time.Microsecond, Tokens: 8, Tool: "search"}
	got := mustParseText(t, "[upstream]\nTTFT = '1 s'\ngap = 0\nper-token = '0.05ms'\ntokens = '8'\ntool_steps = 0\ntool = 'search'\nhang_up = false"+servedApp).Upstream
	if *got != want {
		t.Errorf("got %+v, want %+v", *got, want)
	}
	if mustParseText(t, "[upstream]\nurl = ' https://models.example/v1 '"+servedApp).Upstream.Scripted() {
		t.Error("a url is not relayed to")
	}
}

func TestUpstreamRefusesWhatMakesNoModel(t *testing.T) {
	for keys, want := range map[string]string{
		"ttft = 300":                            "has no unit",
		"ttft = '-1s'":                          "from 0 to 10 minutes",
		"gap = '1h'":                            "from 0 to 10 minutes",
		"per_token = '2s'":                      "from 0 to 1 second",
		"tokens = 0":                            "from 1 to 100000",
		"tool_steps = 101":                      "from 0 to 100",
		"url = 'models.example/secret'":         "base URL",
		"url = 'https://a:secret@m.example'":    "no user or password",
		"url = 'https://m.example'\ntokens = 5": "follows no script",
	} {
		_, err := parseText("[upstream]\n" + keys + servedApp)
		if err == nil || !strings.HasPrefix(err.Error(), "s.toml:2: upstream.") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
