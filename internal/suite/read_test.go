package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

const typicalSuite = `# Café
[endpoint]
url = "https://api.example.com/v1"
model = "example-large"
api_key_env = "API_KEY"
timeout = "1.2s"
stream_options = false
extra_body = { topK = 3, Stop = ["7", 0.5] }

[gate]
runs = 20
tolerance = 0.25

[labels]
Region = "eu"
format = "PDF"

[[probe]]
name = "short"
prompt = """
  Say "hi".
[gate]
"""
max_tokens = 64

[[probe]]
name = "chat"
messages = [
  { role = "user", content = " Hello " },
]

[budget]
target = "1200ms"

[[budget.stage]]
name = "retrieval"
allowance = "180ms"
owner = "search"
spans = ["embed"]
`

// parseText reads a suite named s.toml, beside which every file holds its own name.
func parseText(text string) (Suite, error) {
	return Parse("s.toml", []byte(text), func(name string) ([]byte, error) { return []byte(name), nil })
}

func mustParseText(t *testing.T, text string) Suite {
	t.Helper()
	suite, err := parseText(text)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func TestReadFillsValuesAndDefaults(t *testing.T) {
	suite := mustParseText(t, typicalSuite)
	wantGate := Gate{
		GivenRuns: new(20), Runs: 20, MinRuns: 12, Tolerance: 0.25, Drift: 0.10, Alpha: 0.05,
		OnReroute: RerouteWarn, RateLimits: RateLimitsIgnore, OnChange: ChangeCompare,
	}
	for name, pair := range map[string][2]any{
		"timeout":    {suite.Endpoint.Timeout, 1200 * time.Millisecond},
		"pointer":    {suite.Endpoint.StreamOptions, new(false)},
		"free-form":  {suite.Endpoint.ExtraBody, map[string]any{"topK": int64(3), "Stop": []any{"7", 0.5}}},
		"gate":       {suite.Gate, wantGate},
		"labels":     {suite.Labels, map[string]string{"Region": "eu", "format": "PDF"}},
		"prompt":     {suite.Probes[0].Prompt, "  Say \"hi\".\n[gate]\n"},
		"message":    {suite.Probes[1].Messages, []Message{{Role: RoleUser, Content: " Hello "}}},
		"cache":      {suite.Probes[1].Cache, CacheBust},
		"percentile": {suite.Budget.Percentile, 95.0},
		"no load":    {suite.Load == nil, true},
		"empty file": {mustParseText(t, ""), Default()},
		"runs":       {Default().Gate.Runs, 30},
	} {
		if diff := cmp.Diff(pair[1], pair[0]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestResavedSuitesReadTheSame(t *testing.T) {
	want := mustParseText(t, typicalSuite)
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(typicalSuite) }
	for change, text := range map[string]string{
		"none":               typicalSuite,
		"upper-case keys":    regexp.MustCompile(`(?m)^([a-eg-z][a-z_]+ =|\[\[probe|\[endpoint)`).ReplaceAllStringFunc(typicalSuite, strings.ToUpper),
		"other spellings":    swap("max_tokens", "max-tokens", "api_key_env", "apiKeyEnv", "runs", `"runs"`),
		"quoted values":      swap("= 20", `= "20"`, "= 0.25", `= " 0.25"`, "= false", `= "False"`, "= 64", "= 64.0"),
		"durations":          swap(`"1.2s"`, `"1200 ms"`, `"1200ms"`, `" 1.2 Seconds"`, `"180ms"`, "\"180\u00a0ms\""),
		"pasted whitespace":  swap(`/v1"`, `/v1 \n"`, `"API_KEY"`, `"\tAPI_KEY "`, `large"`, `large\u200b"`),
		"upper-case choices": swap(`"user"`, `"User"`, "runs = 20", "runs = 20\non_reroute = 'WARN'"),
		"lists of one":       swap(`["embed"]`, `"embed"`, "[[budget.stage]]", "[budget.stage]"),
	} {
		for form, data := range testkit.Resavings(text) {
			got, err := Read(testkit.TempFile(t, "s.toml", data))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", change, form, err, diff)
			}
		}
	}
}

func TestResavedPromptFilesReadTheSame(t *testing.T) {
	for form, data := range testkit.Resavings("  Résumé:\n\nline\n") {
		prompt := testkit.TempFile(t, "le prompt.txt", data)
		path := filepath.Join(filepath.Dir(prompt), "s.toml")
		if err := os.WriteFile(path, []byte("[[probe]]\nname = 'a'\nprompt_file = '.\\le prompt.txt'"), 0o600); err != nil {
			t.Fatal(err)
		}
		if suite, err := Read(path); err != nil || suite.Probes[0].Prompt != "  Résumé:\n\nline" {
			t.Errorf("%s: %+v, %v", form, suite.Probes, err)
		}
	}
}

func TestOnlyAMissingSuiteIsNotExist(t *testing.T) {
	path := testkit.TempFile(t, "s.toml", "[[probe]]\nname = 'a'\nprompt_file = 'absent.txt'")
	_, err := Read(path)
	testkit.WantError(t, err, "s.toml:3: probe.prompt_file: there is no file absent.txt")
	if errors.Is(err, fs.ErrNotExist) {
		t.Error("a missing prompt file looks like a missing suite")
	}
	if _, err := Read(path + "x"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing suite: %v", err)
	}
}

// Each case is put after typicalSuite or in place of one of its phrases. "#!" marks the line to blame.
func TestFaultsNameTheirLineAndMend(t *testing.T) {
	const secret = "skSECRET0123456789abcdefABCDEF"
	for _, test := range []struct{ old, with, want string }{
		{"tolerance = 0.25", "tolerantz = 0.25 #!", `unknown key "tolerantz" in [gate]; the nearest known key is "tolerance"`},
		{"[labels]", "[lables] #!", `nearest known key is "labels"`},
		{"url =", "base_url = '' #!\nurl =", `nearest known key is "url"`},
		{"runs = 20", "rnus = 20 #!", `nearest known key is "runs"`},
		{"max_tokens = 64", "system_prompt = '' #!", `nearest known key is "system"`},
		{"max_tokens = 64", "tool_file = '' #!", `nearest known key is "tools_file"`},
		{"max_tokens = 64", "runs = 5 #!", "in [[probe]]; move it under [gate]"},
		{"url =", "proxy_cert = '' #!\nurl =", "in [endpoint]; remove it"},
		{"url =", "retries = 1 #!\nurl =", "in [endpoint]; remove it"},
		{"},\n]", "},\n  # comment\n  { role = 'user', text = 'x' }, #!\n]", `unknown key "text"`},
		{`api_key_env = "API_KEY"`, `api_key = "` + secret + `" #!`, "a key never goes in the suite"},
		{`"API_KEY"`, `"sk-` + secret + `" #!`, "never the key itself"},
		{`"API_KEY"`, secret + " #!", "straight quotes"},
		{`"API_KEY"`, "“" + secret + "” #!", "straight quotes"},
		{`"API_KEY"`, `"` + secret + " #!", "a quote is not closed"},
		{`"API_KEY"`, `"\u` + secret + `" #!`, "a backslash starts an escape"},
		{"runs = 20", secret + " = 1 #!", "unknown key in [gate]"},
		{"runs = 20", secret + " #!", "expected key = value"},
		{"runs = 20", "runs\u00a0= 20 #!", "no-break space"},
		{"runs = 20", "\u00a0 runs = 20 #!", "no-break space"},
		{"runs = 20", "runs =\u00a020 #!", "no-break space"},
		{"runs = 20", "runs = #!", "cannot be read"},
		{"runs = 20", `runs = "` + secret + `" #!`, "gate.runs: must be a whole number"},
		{"runs = 20", "runs = 2.5 #!", "must be a whole number"},
		{"runs = 20", "runs = 0 #!", "must be from 1 to 10000"},
		{"runs = 20", "runs = 20\nruns = 21 #!", "defined twice"},
		{"runs = 20", "runs = 20\nRuns = 21 #!", "also given on line 11"},
		{"runs = 20", "<<<<<<< HEAD #!", "merge-conflict marker"},
		{"runs = 20", "# caf\xe9 #!", "save the file as UTF-8"},
		{"runs = 20", "alpha = 5 #!", "for 5% write 0.05"},
		{"runs = 20", "drift = nan #!", "must be a plain number"},
		{"runs = 20", "on_reroute = 'stop' #!", `must be "warn" or "fail"`},
		{"0.25", "10 #!", "for 10% write 0.10"},
		{"0.25", "10% #!", "a share is written as 0.10"},
		{`"1.2s"`, "30 #!", `endpoint.timeout: 30 has no unit: write timeout = "30s" for seconds or "30ms"`},
		{`"1.2s"`, `"30" #!`, "30 has no unit"},
		{`"1.2s"`, "30s #!", `timeout = "30s"`},
		{`"1.2s"`, `"1,200 ms" #!`, "must be a number and a unit"},
		{`"eu"`, "1.10 #!", "labels.Region: must be text: put it in quotes"},
		{"[gate]\nruns", "[[gate]] #!\nruns", "must be a table"},
		{"max_tokens = 64", "max_tokens = 0 #!", "probe.max_tokens: must be from 1"},
		{"max_tokens = 64", "prompt_file = 'p.txt' #!", "not both"},
		{"", "[[probe]]\nprompt = 'x'\ncache = 'none' #!\nname = 'c'\n[[probe]]\ncache = 'bust'", "probe.cache"},
		{"", "[[probe]] #!\nprompt = 'x'", "probe.name"},
		{"", "[[probe]] #!\nname = 'short'\nprompt = 'x'", "a second probe is named `short`"},
		{"", "[[budget.stage.substage]]\nname = 'a'\n[[budget.stage.substage]]\nnaam = 'b' #!", "in [[budget.stage.substage]]"},
		{"", "x = " + strings.Repeat("[", 1<<20) + " #!", "nested deeper than the limit"},
		{"", strings.Repeat("a.", 1<<19) + "a = 1 #!", "nested deeper than the limit"},
	} {
		text := typicalSuite + test.with
		if test.old != "" {
			text = strings.Replace(typicalSuite, test.old, test.with, 1)
		}
		before, _, _ := strings.Cut(text, " #!")
		_, err := parseText(strings.Replace(text, " #!", "", 1))
		testkit.WantError(t, err, fmt.Sprintf("s.toml:%d: ", 1+strings.Count(before, "\n")), test.want)
		if strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%v shows the secret", err)
		}
	}
}

func manyProbes(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "[[probe]]\nname = 'p%d'\nprompt = 'Hello'\n", i)
	}
	return text.String()
}

func TestSuiteLimits(t *testing.T) {
	if suite := mustParseText(t, manyProbes(maxProbes)); len(suite.Probes) != maxProbes {
		t.Errorf("%d probes", len(suite.Probes))
	}
	_, err := parseText(manyProbes(maxProbes + 1))
	testkit.WantError(t, err, "s.toml:3001: ", "the limit is 1000")
	_, err = parseText("a = [" + strings.Repeat("{},", maxKeys))
	testkit.WantError(t, err, "s.toml:1: more than the limit of 100000 keys")
	_, err = parseText("\n[" + strings.Repeat("a", maxKeySize) + "]\nb = 1")
	testkit.WantError(t, err, "s.toml:3: a key is longer than the limit")
	_, err = parseText(strings.Repeat("#", maxSuiteSize+1))
	testkit.WantError(t, err, "s.toml", "limit of 4 MiB")
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{typicalSuite, manyProbes(2), "a = '''x'''''\n\"b\\u0041\".'c' = [{d = [[1], {e = 2}]}]", "[[a]]\n[[a.b]]\n[[a]]\n[a.c]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseText(text); err != nil && !strings.HasPrefix(err.Error(), "s.toml:") {
			t.Fatalf("no place in %q", err)
		}
		// The locator must find each plainly spelled key that the parser finds.
		lines, excess := locateKeys(text)
		var table map[string]any
		if excess != nil || strings.ContainsAny(text, "\r\\\ufeff") || !utf8.ValidString(text) {
			return
		}
		if _, err := toml.Decode(text, &table); err != nil {
			return
		}
		for key := range table {
			if lines.find(0, key) == 0 {
				t.Fatalf("key %q was not located in %q", key, text)
			}
		}
	})
}

// BenchmarkADeepKey is the case for the locator. The parser's cost grows with the square of this file of 4 KB.
func BenchmarkADeepKey(b *testing.B) {
	text := strings.Repeat("a.", 2000) + "a = 1"
	for name, read := range map[string]func(){
		"with the locator": func() { _, _ = parseText(text) },
		"the parser alone": func() { _, _ = toml.Decode(text, new(map[string]any)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read()
			}
		})
	}
}
