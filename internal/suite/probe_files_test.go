package suite

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// probeWith reads a probe with those keys, beside files given as name and text in turn.
func probeWith(keys string, files ...string) (Probe, error) {
	suite, err := Parse("s.toml", []byte("[[probe]]\nname = 'p'\n"+keys), func(name string) ([]byte, error) {
		for i := 0; i < len(files); i += 2 {
			if files[i] == name {
				return []byte(files[i+1]), nil
			}
		}
		return nil, fs.ErrNotExist
	})
	if err != nil {
		return Probe{}, err
	}
	return suite.Probes[0], nil
}

func mustProbeWith(t *testing.T, keys string, files ...string) Probe {
	t.Helper()
	probe, err := probeWith(keys, files...)
	testkit.Must(t, err)
	return probe
}

func wantSameWork(t *testing.T, form string, want, got Work) {
	t.Helper()
	got.FileLine = want.FileLine // It follows the layout, and is not sent.
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Work{})); diff != "" {
		t.Errorf("%s: %s", form, diff)
	}
}

// Moving a part of the request to the app's own file must not cost the baseline.
func TestAFileAsksWhatTheSameKeyInTheSuiteDoes(t *testing.T) {
	const (
		schema = `{"type": "object", "properties": {"n": {"maximum": 5}}}`
		tool   = `"name": "f", "description": "D"`
		system = "system = \"Be brief.\\n\\nBe kind.\"\n"
		tools  = "tools = [{name = 'f', description = 'D', parameters = {type = 'object', properties = {n = {maximum = 5}}}}]\n"
		turns  = "messages = [{role = 'user', content = 'U'}, {role = 'assistant', content = 'A'}, {role = 'user', content = 'V'}]\n"
		inJSON = `{"role": "user", "content": "U"}, {"role": "assistant", "content": "A"}, {"role": "user", "content": "V"}`
	)
	want := mustProbeWith(t, system+tools+turns).Work()
	for form, c := range map[string]struct{ keys, name, text string }{
		"system as text":      {tools + turns + "system_file", "s.md", "Be brief.\n\nBe kind.\n"},
		"system as a string":  {tools + turns + "system_file", "s.json", `"Be brief.\n\nBe kind."`},
		"system as blocks":    {tools + turns + "system_file", "s.JSON", `[{"type": "text", "text": "Be brief."}, {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}]`},
		"Chat Completions":    {system + turns + "tools_file", "t.json", `[{"type": "function", "function": {` + tool + `, "parameters": ` + schema + `, "strict": null}}]`},
		"Responses":           {system + turns + "tools_file", "t.json", `[{"type": "function", ` + tool + `, "parameters": ` + schema + `, "strict": false}]`},
		"Anthropic":           {system + turns + "tools_file", "t.json", `[{` + tool + `, "input_schema": ` + schema + `, "cache_control": {"type": "ephemeral"}}]`},
		"tools of a request":  {system + turns + "tools_file", "t.json", `{"model": "m", "tools": [{` + tool + `, "inputSchema": ` + schema + `}]}`},
		"one tool":            {system + turns + "tools_file", "t.json", `{` + tool + `, "parameters": ` + schema + `}`},
		"a list of messages":  {system + tools + "messages_file", "m.json", "[\n" + inJSON + "\n]"},
		"a developer message": {"system = 'Be brief.'\n" + tools + "messages_file", "m.json", `[{"Role": "Developer", "Content": [{"type": "input_text", "text": "Be kind."}]}, ` + inJSON + `]`},
		"a whole request": {"messages_file", "m.json", `{"model": "m", "system": "Be brief.\n\nBe kind.", "messages": [` + inJSON + `],
			"tools": [{` + tool + `, "input_schema": ` + schema + `}]}`},
	} {
		for saved, data := range testkit.Resavings(c.text) {
			wantSameWork(t, form+", "+saved, want, mustProbeWith(t, c.keys+" = '"+c.name+"'", c.name, string(data)).Work())
		}
	}
}

func TestEachSDKsToolTurnsReadTheSame(t *testing.T) {
	want := []Message{
		{Role: RoleUser, Content: "U"},
		{Role: RoleAssistant, Content: "A", Calls: []Call{{"c1", "f", `{"n":1}`}, {"c2", "g", `{}`}}},
		{Role: RoleTool, Content: "R1", ResultOf: "c1"},
		{Role: RoleTool, Content: "R2", ResultOf: "c2"},
		{Role: RoleUser, Content: "V"},
	}
	for sdk, text := range map[string]string{
		"Chat Completions": `[{"role": "user", "content": "U"}, {"role": "assistant", "content": "A", "refusal": null, "tool_calls": [
			{"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{\"n\": 1}"}}, {"id": "c2", "function": {"name": "g", "arguments": ""}}]},
			{"role": "tool", "tool_call_id": "c1", "content": "R1"}, {"role": "tool", "tool_call_id": "c2", "content": [{"type": "text", "text": "R2"}]},
			{"role": "user", "content": "V"}]`,
		"Responses": `{"input": [{"role": "user", "content": "U"}, {"type": "reasoning", "summary": []},
			{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "A"}]},
			{"type": "function_call", "id": "fc", "call_id": "c1", "name": "f", "arguments": "{\"n\":1}"}, {"type": "function_call", "call_id": "c2", "name": "g", "arguments": "{}"},
			{"type": "function_call_output", "call_id": "c1", "output": "R1"}, {"type": "function_call_output", "call_id": "c2", "output": "R2"},
			{"role": "user", "content": "V"}]}`,
		"Anthropic": `[{"role": "user", "content": "U"}, {"role": "assistant", "content": [{"type": "thinking", "thinking": "T", "signature": "s"},
			{"type": "text", "text": "A"}, {"type": "tool_use", "id": "c1", "name": "f", "input": {"n": 1}}, {"type": "tool_use", "id": "c2", "name": "g", "input": {}}]},
			{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "R1"},
			{"type": "tool_result", "tool_use_id": "c2", "content": [{"type": "text", "text": "R2"}]}, {"type": "text", "text": "V"}]}]`,
	} {
		if diff := cmp.Diff(want, mustProbeWith(t, "messages_file = 'm.json'", "m.json", text).Work().Messages); diff != "" {
			t.Errorf("%s: %s", sdk, diff)
		}
	}
}

func TestAFaultyFileIsNamedWithItsMendAndNeverQuoted(t *testing.T) {
	const (
		user = `{"role": "user", "content": "SECRET"}`
		call = `{"role": "assistant", "content": null, "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]}`
	)
	for _, c := range []struct{ key, text, want string }{
		{"system_file", " \n", "f.json is empty"},
		{"system_file", `{"SECRET": "x"}`, "f.json must hold a JSON string or a list of text blocks"},
		{"system_file", "version https://git-lfs.github.com/spec/v1\noid sha256:1", "run `git lfs pull`"},
		{"tools_file", "\n\n[\n{'SECRET': 1}]", "f.json:4: this is not JSON"},
		{"tools_file", `[{"name": "SECRET"`, "f.json:1: the JSON stops short"},
		{"tools_file", `[{"name": "f"}, {"description": "SECRET"}]`, "f.json: tool 2 needs a name"},
		{"tools_file", `[{"name": "f", "description": ["SECRET"]}]`, "the wrong kind of value as its description"},
		{"tools_file", `[{"type": "web_search_20250305", "name": "web_search"}]`, "goes in extra_body"},
		{"tools_file", `["SECRET"]`, "tool 1 must be an object"},
		{"tools_file", strings.Repeat("[", 1<<20), "nested deeper than the limit of 64"},
		{"messages_file", user + "\n" + user, "f.json:2: more follows the JSON value"},
		{"messages_file", `[]`, "there is no user message"},
		{"messages_file", `{"SECRET": 1}`, "there is nothing to ask"},
		{"messages_file", `[{"role": "SECRET", "content": "x"}]`, `message 1 needs a "role"`},
		{"messages_file", `[` + user + `, {"role": "user", "text": "SECRET"}]`, `message 2 needs a "content"`},
		{"messages_file", `[{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "SECRET"}}]}]`, `a part of type "image_url"`},
		{"messages_file", `[` + user + `, ` + call + `, ` + user + `]`, "a tool call has no result"},
		{"messages_file", `[` + user + `, {"role": "tool", "tool_call_id": "c", "content": "SECRET"}]`, "an id that no call just before it has"},
		{"messages_file", `[` + user + `, ` + strings.Replace(call, `{}`, `{SECRET`, 1) + `]`, "message 2 has a tool call that lacks"},
		{"prompts_file", `[]`, "f.json is empty"},
		{"prompts_file", "\n{\"prompt\": \"a\"}\n\n{\"question\": \"SECRET\"}", "f.json:4: there is nothing to ask"},
		{"prompts_file", "{\"prompt\": \"a\"}\nSECRET", "f.json:2: this is not JSON"},
		{"prompts_file", `[{"prompt": "a"}, {"prompt": " "}]`, "f.json, prompt 2: there is nothing to ask"},
		{"prompts_file", `{"prompt": "SECRET", "messages": [` + user + `]}`, "not both"},
		{"prompts_file", `{"messages": [` + user + `, {"role": "assistant", "content": "SECRET"}]}`, "remove that last message"},
		{"prompts_file", strings.Repeat("\"a\"\n", maxPrompts+1), "the limit of 10000 prompts"},
	} {
		keys := c.key + " = 'f.json'"
		if c.key == "system_file" || c.key == "tools_file" {
			keys += "\nprompt = 'x'"
		}
		_, err := probeWith(keys, "f.json", c.text)
		testkit.WantError(t, err, "s.toml:3: probe."+c.key+": ", c.want)
		testkit.WantNotIn(t, err.Error(), "SECRET")
		_, err = probeWith(keys)
		testkit.WantError(t, err, "there is no file f.json; the name is relative to the suite")
	}
	for keys, want := range map[string]string{
		"prompt = 'x'\nsystem = 'x'\nsystem_file = 'f'":        "system or system_file, not both",
		"prompt = 'x'\ntools = {name = 'f'}\ntools_file = 'f'": "tools or tools_file, not both",
		"prompt = 'x'\nmessages_file = 'f'":                    "cannot be combined",
		"prompts_file = 'f'\nmessages_file = 'f'":              "cannot be combined",
		"prompts_file = 'f'\ntool_choice = 'required'":         `"required" needs tools`,
		"system_file = 'f'":                                    "has nothing to ask",
	} {
		_, err := probeWith(keys, "f", `{"prompt": "a"}`)
		testkit.WantError(t, err, want)
	}
}

const samplePrompts = `{"prompt": "one", "id": 7}
{"messages": [{"role": "system", "content": "Own."}, {"role": "user", "content": "two"}]}
{"custom_id": "x", "body": {"model": "m", "messages": [{"role": "user", "content": "three"}]}}
`

func TestRunNSendsPromptNUnderTheHashesOfTheWholeFile(t *testing.T) {
	sample := func(keys, text string) Probe { return mustProbeWith(t, "prompts_file = 'f'\n"+keys, "f", text) }
	hashes := func(work Work) string { return work.PromptSHA() + " " + work.RequestSHA() }
	probe := sample("system = 'S'", samplePrompts)
	// Committed baselines hold these.
	const want = "0668924ec67b 23af77520290"
	for run, c := range []struct {
		line           int
		system, prompt string
	}{{1, "S", "one"}, {1, "S", "one"}, {2, "S\n\nOwn.", "two"}, {3, "S", "three"}, {1, "S", "one"}} {
		if work := probe.ForRun(run).Work(); work.Line != c.line || work.System != c.system || work.Prompt() != c.prompt || hashes(work) != want {
			t.Errorf("run %d: %+v with the hashes %s", run, work, hashes(work))
		}
	}
	lines := strings.Split(strings.TrimSpace(samplePrompts), "\n")
	respelt := map[string][]byte{"one list": []byte("[\n" + strings.Join(lines, ",\n") + "]"), "gaps": []byte(strings.Join(lines, "\n\n"))}
	for _, forms := range []map[string][]byte{respelt, testkit.Resavings(samplePrompts)} {
		for form, data := range forms {
			wantSameWork(t, form, probe.ForRun(3).Work(), sample("system = 'S'", string(data)).ForRun(3).Work())
		}
	}
	for change, other := range map[string]Probe{
		"the last prompt": sample("system = 'S'", strings.Replace(samplePrompts, "three", "four", 1)),
		"the order":       sample("system = 'S'", lines[0]+"\n"+lines[2]+"\n"+lines[1]),
		"the system":      sample("system = 'T'", samplePrompts),
	} {
		if other.Work().RequestSHA() == probe.Work().RequestSHA() {
			t.Errorf("a change of %s keeps the hash", change)
		}
	}
}

func TestASourceIsAskedForPathsBesideTheSuite(t *testing.T) {
	files := map[string]string{
		"ci/s.toml": "[endpoint]\nca_file = 'ca.pem'\n[[probe]]\nname = 'p'\nprompt = 'x'\nsystem_file = '..\\app\\s.md'",
		"app/s.md":  "S",
	}
	source := Source{Name: "there", Fetch: func(path string) ([]byte, error) {
		if text, found := files[filepath.ToSlash(path)]; found {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}}
	if suite, err := source.ReadRequests("ci/s.toml"); err != nil || suite.Probes[0].System != "S" {
		t.Errorf("%+v, %v", suite.Probes, err)
	}
	_, err := source.Read("ci/s.toml")
	testkit.WantError(t, err, "ci/s.toml of there:2: endpoint.ca_file: there is no file ca.pem")

	files["ci/ca.pem"] = "C"
	source.MaySend = func(path string) error { return errors.New("not " + filepath.ToSlash(path)) }
	_, err = source.Read("ci/s.toml")
	testkit.WantError(t, err, ":6: probe.system_file: not app/s.md")
}

func FuzzPromptsFile(f *testing.F) {
	f.Add(samplePrompts)
	f.Add(`[{"role":"user","content":"U"},{"type":"function_call","call_id":"c","name":"f"},{"type":"function_call_output","call_id":"c"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		probe, err := probeWith("prompts_file = 'f'", "f", text)
		if err != nil {
			return
		}
		work := probe.Work()
		if role := work.Messages[0].Role; role != RoleUser && role != RoleAssistant {
			t.Errorf("the first turn has the role %s", role)
		}
		for _, message := range work.Messages {
			for _, call := range message.Calls {
				if !json.Valid([]byte(call.Arguments)) {
					t.Errorf("arguments %q", call.Arguments)
				}
			}
		}
	})
}
