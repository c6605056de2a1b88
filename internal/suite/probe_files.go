package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// checkFiles refuses two sources for one part of the request.
func (p *Probe) checkFiles() error {
	asksInSuite := strings.TrimSpace(p.Prompt) != "" || p.PromptFile != "" || len(p.Messages) > 0 || p.PromptTokens != 0 || p.Shape != ""
	switch {
	case p.SystemFile != "" && p.System != "":
		return badKey("system_file", "give system or system_file, not both")
	case p.ToolsFile != "" && len(p.Tools) > 0:
		return badKey("tools_file", "give tools or tools_file, not both")
	case p.PromptsFile != "" && (asksInSuite || p.MessagesFile != ""):
		return badKey("prompts_file", "cannot be combined with prompt, prompt_file, messages, messages_file, prompt_tokens or shape")
	case p.MessagesFile != "" && asksInSuite:
		return badKey("messages_file", "cannot be combined with prompt, prompt_file, messages, prompt_tokens or shape")
	}
	return nil
}

// readPrompts reads the files whose text goes into the request.
func (p *Probe) readPrompts(read func(name string) ([]byte, error)) error {
	for _, file := range []struct {
		key, name string
		use       func(name, text string) error
	}{
		{"prompt_file", p.PromptFile, p.usePrompt},
		{"system_file", p.SystemFile, p.useSystem},
		{"tools_file", p.ToolsFile, p.useTools},
		{"messages_file", p.MessagesFile, p.useMessages},
		{"prompts_file", p.PromptsFile, p.usePrompts},
	} {
		if file.name == "" {
			continue
		}
		text, err := read(file.name)
		if err == nil && strings.TrimSpace(string(text)) == "" {
			err = fmt.Errorf("%s is empty", file.name)
		}
		if err == nil {
			err = file.use(file.name, string(text))
		}
		if err != nil {
			return badKey(file.key, "%v", err)
		}
		p.Files = append(p.Files, SentFile{file.key, file.name, text})
	}
	if p.ToolChoice == toolChoiceRequired && !p.alwaysHasTools() {
		return badKey("tool_choice", `"required" needs tools`)
	}
	return nil
}

func (p *Probe) usePrompt(_, text string) error {
	p.Prompt = withoutBlankLines(text)
	return nil
}

// withoutBlankLines drops what editors add unseen, so that the request does not change with it.
func withoutBlankLines(text string) string { return strings.TrimLeft(text, "\n") }

func (p *Probe) useSystem(name, text string) error {
	if !strings.EqualFold(path.Ext(name), ".json") {
		p.System = withoutBlankLines(text)
		return nil
	}
	system, err := parseJSON(name, text, 1)
	if err != nil {
		return err
	}
	if inner := member(system, "system", "instructions", "content"); inner.Exists() {
		system = inner
	}
	var c conversation
	if c.addContent(RoleSystem, system) != nil || len(c.messages) == 0 {
		return fmt.Errorf("%s must hold a JSON string or a list of text blocks; to send the file as it is, end its name in .txt", name)
	}
	p.System = c.messages[0].Content
	return nil
}

func (p *Probe) useTools(name, text string) error {
	list, err := parseJSON(name, text, 1)
	if err != nil {
		return err
	}
	if inner := member(list, "tools"); inner.Exists() {
		list = inner
	}
	if p.Tools, err = readToolList(list); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// readToolList takes a single tool for a list of one.
func readToolList(list gjson.Result) (tables []map[string]any, err error) {
	for i, tool := range list.Array() {
		table, isObject := tool.Value().(map[string]any)
		if !isObject {
			return nil, fmt.Errorf("tool %d must be an object with a name, a description and parameters", i+1)
		}
		if _, err := readTool(table); err != nil {
			return nil, fmt.Errorf("tool %d %w", i+1, err)
		}
		tables = append(tables, table)
	}
	return tables, nil
}

func (p *Probe) useMessages(name, text string) error {
	request, err := parseJSON(name, text, 1)
	if err != nil {
		return err
	}
	c, err := readConversation(request)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	*p = p.asking(c)
	return nil
}

// asking returns the probe with that conversation. The probe's own tools stand in for the conversation's.
func (p Probe) asking(c conversation) Probe {
	p.Messages = c.messages
	if len(p.Tools) == 0 {
		p.Tools = c.tools
	}
	return p
}

// parseJSON checks a text that starts on that line of its file.
func parseJSON(name, text string, firstLine int) (gjson.Result, error) {
	if loosejson.NestsDeeper(text, maxNesting) {
		return gjson.Result{}, fmt.Errorf("%s:%d: nested deeper than the limit of %d levels", name, firstLine, maxNesting)
	}
	line, err := loosejson.Check(text)
	if err == nil {
		return gjson.Parse(text), nil
	}
	// The library's message quotes the text.
	fault := "this is not JSON: look for a missing or extra comma, a comment, a code fence, or quotes that are not straight double ones"
	if errors.Is(err, io.ErrUnexpectedEOF) {
		fault = "the JSON stops short: close its brackets and quotes"
	} else if _, err := loosejson.FirstValue(text); err == nil {
		fault = "more follows the JSON value: make one list of it all"
	}
	return gjson.Result{}, fmt.Errorf("%s:%d: %s", name, firstLine+line-1, fault)
}

// member returns the first of the keys that an object has, in any spelling. A null counts as none.
func member(object gjson.Result, keys ...string) (found gjson.Result) {
	if !object.IsObject() {
		return found
	}
	for _, key := range keys {
		key = textfile.FoldKey(key)
		object.ForEach(func(name, value gjson.Result) bool {
			if value.Type != gjson.Null && textfile.FoldKey(name.Str) == key {
				found = value
			}
			return !found.Exists()
		})
		if found.Exists() {
			break
		}
	}
	return found
}

// asksFromFile reports whether the user's side of the request is still to be read.
func (p *Probe) asksFromFile() bool { return cmp.Or(p.PromptFile, p.MessagesFile, p.PromptsFile) != "" }
