package suite

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Call is an earlier turn's use of a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is a JSON object.
	Arguments string `json:"arguments"`
}

// A conversation is what an app sends, read from the JSON that OpenAI's or Anthropic's SDK takes.
// Its errors quote no text of the file.
type conversation struct {
	messages []Message
	tools    []map[string]any
}

// readConversation takes a list of messages, or a whole request with its system prompt and tools.
func readConversation(request gjson.Result) (c conversation, err error) {
	if turns, found := shareGPTTurns(request); found {
		return readShareGPT(request, turns)
	}
	if request.IsArray() {
		return c, c.addAll(request)
	}
	// The two vendors' batch files wrap each request.
	if wrapped := member(request, "body", "params"); wrapped.IsObject() {
		request = wrapped
	}
	if system := member(request, "system", "instructions", "system_prompt"); system.Exists() {
		if err := c.addContent(RoleSystem, system); err != nil {
			return c, fmt.Errorf("the system prompt %w", err)
		}
	}
	if tools := member(request, "tools"); tools.Exists() {
		if c.tools, err = readToolList(tools); err != nil {
			return c, err
		}
	}
	asked := member(request, "messages", "prompt", "input")
	switch {
	case member(request, "messages").Exists() && member(request, "prompt").Exists():
		return c, errors.New(`give "prompt" or "messages", not both`)
	case strings.TrimSpace(member(request, "instruction").Str) != "" && !asked.IsArray() && !member(request, "prompt").Exists():
		return c, c.addInstruction(request)
	case asked.IsArray():
		return c, c.addAll(asked)
	case asked.Type == gjson.String && strings.TrimSpace(asked.Str) != "":
		c.add(Message{Role: RoleUser, Content: asked.Str})
		return c, nil
	}
	return c, errors.New(`there is nothing to ask: write {"prompt": "…"} or {"messages": [{"role": "user", "content": "…"}]}`)
}

func (c *conversation) addAll(messages gjson.Result) error {
	for i, message := range messages.Array() {
		if err := c.addMessage(message); err != nil {
			return fmt.Errorf("message %d %w", i+1, err)
		}
	}
	if !slices.ContainsFunc(c.messages, func(m Message) bool { return m.Role == RoleUser }) {
		return errors.New("there is no user message: add one")
	}
	return c.checkResults()
}

var rolesOfSDKs = map[string]string{
	RoleSystem: RoleSystem, "developer": RoleSystem, RoleUser: RoleUser, RoleAssistant: RoleAssistant, RoleTool: RoleTool,
}

func (c *conversation) addMessage(message gjson.Result) error {
	if kind := member(message, "type").Str; !member(message, "role").Exists() && kind != "" {
		return c.addBlock(RoleAssistant, message) // The Responses API lists calls and results beside the messages.
	}
	role, known := rolesOfSDKs[strings.ToLower(strings.TrimSpace(member(message, "role").Str))]
	if !known {
		return errors.New(`needs a "role" of system, developer, user, assistant or tool`)
	}
	content, calls := member(message, "content"), member(message, "tool_calls").Array()
	if role == RoleTool {
		return c.addResult(member(message, "tool_call_id"), content)
	}
	if len(calls) == 0 || strings.TrimSpace(content.String()) != "" {
		if err := c.addContent(role, content); err != nil {
			return err
		}
	}
	for _, call := range calls {
		if err := c.addCall(member(call, "id"), member(call, "function")); err != nil {
			return err
		}
	}
	return nil
}

// addContent takes a text, or a list of blocks whose texts make one message.
func (c *conversation) addContent(role string, content gjson.Result) error {
	if !content.IsArray() && (content.Type != gjson.String || strings.TrimSpace(content.Str) == "") || content.Get("#").Raw == "0" {
		return errors.New(`needs a "content": a text, or a list of blocks`)
	}
	var texts []string
	var others []gjson.Result
	for _, block := range content.Array() {
		if text, isText := textOf(block); isText {
			texts = append(texts, text)
		} else {
			others = append(others, block)
		}
	}
	// An assistant's text comes before its calls, and a user's after the results that it brings.
	text := Message{Role: role, Content: strings.Join(texts, "\n\n")}
	if role == RoleAssistant {
		c.add(text)
	} else {
		defer c.add(text)
	}
	for _, block := range others {
		if err := c.addBlock(role, block); err != nil {
			return err
		}
	}
	return nil
}

func textOf(block gjson.Result) (string, bool) {
	if block.Type == gjson.String {
		return block.Str, true
	}
	text := member(block, "text")
	return text.Str, text.Type == gjson.String
}

func (c *conversation) addBlock(role string, block gjson.Result) error {
	switch kind := member(block, "type").Str; {
	case role == RoleSystem:
	case kind == "tool_use", kind == "function_call":
		return c.addCall(member(block, "call_id", "id"), block)
	case kind == "tool_result", kind == "function_call_output":
		return c.addResult(member(block, "tool_use_id", "call_id"), member(block, "content", "output"))
	case kind == "thinking", kind == "redacted_thinking", kind == "reasoning":
		return nil // It is signed for the account and the model that wrote it.
	}
	return errNoText(block)
}

var blockKind = regexp.MustCompile(`^[a-z_0-9]{1,40}$`)

func errNoText(block gjson.Result) error {
	what := "a part that is not text"
	if kind := member(block, "type").Str; blockKind.MatchString(kind) {
		what = fmt.Sprintf("a part of type %q", kind)
	}
	return fmt.Errorf("has %s, and only text, tool calls and their results can be sent: remove it", what)
}

func (c *conversation) add(message Message) {
	if strings.TrimSpace(message.Content) != "" {
		c.messages = append(c.messages, message)
	}
}

func (c *conversation) addCall(id, function gjson.Result) error {
	arguments := cmp.Or(strings.TrimSpace(member(function, "arguments", "input").String()), "{}")
	call := Call{ID: id.String(), Name: member(function, "name").Str, Arguments: gjson.Get(arguments, "@ugly").Raw}
	if call.ID == "" || call.Name == "" || !gjson.Valid(arguments) || arguments[0] != '{' {
		return errors.New("has a tool call that lacks an id, a name, or a JSON object of arguments")
	}
	if len(c.messages) == 0 || c.messages[len(c.messages)-1].Role != RoleAssistant {
		c.messages = append(c.messages, Message{Role: RoleAssistant})
	}
	last := &c.messages[len(c.messages)-1]
	last.Calls = append(last.Calls, call)
	return nil
}

func (c *conversation) addResult(id, content gjson.Result) error {
	var texts []string
	for _, block := range content.Array() {
		text, isText := textOf(block)
		if !isText {
			return errNoText(block)
		}
		texts = append(texts, text)
	}
	c.messages = append(c.messages, Message{Role: RoleTool, Content: strings.Join(texts, "\n\n"), ResultOf: id.String()})
	return nil
}

// checkResults refuses what both vendors refuse: a call without its result, or a result without its call.
func (c *conversation) checkResults() error {
	open := map[string]bool{}
	for _, message := range c.messages {
		if message.Role == RoleTool && !open[message.ResultOf] {
			return errors.New("a tool's result has an id that no call just before it has: add the call, or remove the result")
		}
		if message.Role != RoleTool && len(open) > 0 {
			break
		}
		delete(open, message.ResultOf)
		for _, call := range message.Calls {
			open[call.ID] = true
		}
	}
	if len(open) > 0 {
		return errors.New("a tool call has no result after it: add the result, or remove the call")
	}
	return nil
}
