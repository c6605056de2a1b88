package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// errNoQuestion marks a conversation of a data set in which the user says nothing.
var errNoQuestion = errors.New("the conversation has no turn of the user: add one")

// The speakers by which ShareGPT's layout marks the use of a tool.
const (
	speakerCall   = "function_call"
	speakerResult = "observation"
)

var rolesOfSpeakers = map[string]string{
	"system": RoleSystem, "human": RoleUser, "user": RoleUser, speakerCall: RoleAssistant, speakerResult: RoleTool, "tool": RoleTool,
	"gpt": RoleAssistant, "chatgpt": RoleAssistant, "assistant": RoleAssistant,
	"model": RoleAssistant, "bard": RoleAssistant, "bing": RoleAssistant,
}

// isTurn tells a turn in ShareGPT's layout from an SDK's message.
func isTurn(value gjson.Result) bool {
	return member(value, "from").Exists() && !member(value, "role").Exists()
}

// shareGPTTurns returns the turns of a conversation that is laid out as in ShareGPT and the data sets after it.
func shareGPTTurns(item gjson.Result) (turns []gjson.Result, found bool) {
	list := item
	if item.IsObject() {
		list = member(item, "messages", "prompt", "input")
	}
	if own := member(item, "conversations", "conversation"); own.IsArray() && !list.Exists() {
		return own.Array(), true
	}
	if list.IsArray() && isTurn(list.Get("0")) {
		return list.Array(), true
	}
	return nil, false
}

// readShareGPT takes the turns from the user's first to the user's last. A data set
// holds whole conversations, or pieces of them, and the model is to write the last answer anew.
func readShareGPT(item gjson.Result, turns []gjson.Result) (c conversation, err error) {
	c.add(Message{Role: RoleSystem, Content: member(item, "system", "system_prompt").Str})
	c.tools, err = readToolList(unquoted(member(item, "tools")))
	if err != nil {
		return c, err
	}
	first, last := slices.IndexFunc(turns, isQuestion), len(turns)-1
	for last >= 0 && !isQuestion(turns[last]) {
		last--
	}
	for i, turn := range turns {
		role := rolesOfSpeakers[speakerOf(turn)]
		switch {
		case role == "":
			return c, fmt.Errorf(`turn %d needs a "from" of human, gpt, system, function_call or observation`, i+1)
		case !textOfTurn(turn).Exists():
			return c, fmt.Errorf(`turn %d needs a "value" with its text`, i+1)
		case i > last, i < first && role != RoleSystem:
		default:
			if err := c.addTurn(role, turn); err != nil {
				return c, fmt.Errorf("turn %d %w", i+1, err)
			}
		}
	}
	if first < 0 {
		return c, errNoQuestion
	}
	return c, c.checkResults()
}

func speakerOf(turn gjson.Result) string {
	return strings.ToLower(strings.TrimSpace(member(turn, "from", "role").Str))
}

func textOfTurn(turn gjson.Result) gjson.Result { return member(turn, "value", "content", "text") }

func isQuestion(turn gjson.Result) bool {
	return rolesOfSpeakers[speakerOf(turn)] == RoleUser && strings.TrimSpace(textOfTurn(turn).String()) != ""
}

// addTurn numbers a call by its place, since the layout has no IDs. A result follows its call at once.
func (c *conversation) addTurn(role string, turn gjson.Result) error {
	text := textOfTurn(turn)
	switch {
	case speakerOf(turn) == speakerCall:
		return c.addCall(gjson.Result{Type: gjson.String, Str: "call_" + strconv.Itoa(len(c.messages))}, unquoted(text))
	case role == RoleTool && len(c.messages) > 0 && len(c.messages[len(c.messages)-1].Calls) > 0:
		call := c.messages[len(c.messages)-1].Calls[0]
		c.messages = append(c.messages, Message{Role: RoleTool, Content: text.String(), ResultOf: call.ID})
	case role == RoleTool:
		// Some sets write the call into the answer's text, and the result is then text too.
		c.add(Message{Role: RoleUser, Content: text.String()})
	case text.Type == gjson.JSON:
		return c.addContent(role, text)
	default:
		c.add(Message{Role: role, Content: text.String()})
	}
	return nil
}

// addInstruction takes Alpaca's layout, or Dolly's: the earlier turns, and an instruction with the text that it works on.
func (c *conversation) addInstruction(item gjson.Result) error {
	if history := member(item, "history"); history.IsArray() {
		for _, pair := range history.Array() {
			turns := pair.Array()
			if len(turns) != 2 {
				return errors.New(`"history" must be a list of pairs, each a question and its answer`)
			}
			c.add(Message{Role: RoleUser, Content: turns[0].String()})
			c.add(Message{Role: RoleAssistant, Content: turns[1].String()})
		}
	}
	text := member(item, "instruction").Str + "\n\n" + cmp.Or(member(item, "input").Str, member(item, "context").Str)
	c.add(Message{Role: RoleUser, Content: strings.TrimSpace(text)})
	return nil
}

// unquoted returns the JSON that a string holds, and any other value as it is.
func unquoted(value gjson.Result) gjson.Result {
	text := strings.TrimSpace(value.Str)
	if value.Type == gjson.String && (text == "" || !loosejson.NestsDeeper(text, maxNesting) && gjson.Valid(text)) {
		return gjson.Parse(text)
	}
	return value
}
