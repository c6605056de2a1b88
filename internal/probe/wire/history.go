package wire

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// This file writes the turns of a conversation that hold more than a user's or an assistant's text.

// A toolHistory is a codec that has its own form for earlier tool calls and their results.
type toolHistory interface {
	turns(messages []suite.Message) []object
}

func (openAI) turns(messages []suite.Message) []object {
	turns := make([]object, len(messages))
	for i, message := range messages {
		turns[i] = object{"role": message.Role, "content": message.Content}
		if message.Role == suite.RoleTool {
			turns[i]["tool_call_id"] = message.ResultOf
		}
		var calls []object
		for _, call := range message.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
			turns[i]["tool_calls"] = calls
		}
	}
	return turns
}

func (responses) turns(messages []suite.Message) (turns []object) {
	for _, message := range messages {
		if message.Role == suite.RoleTool {
			turns = append(turns, object{"type": "function_call_output", "call_id": message.ResultOf, "output": message.Content})
		} else if message.Content != "" {
			turns = append(turns, object{"role": message.Role, "content": message.Content})
			if message.Role == suite.RoleAssistant {
				turns[len(turns)-1]["type"] = "message" // It is optional, but llama.cpp refuses the turn without it.
			}
		}
		for _, call := range message.Calls {
			turns = append(turns, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
		}
	}
	return turns
}

// turns puts the results of one turn's calls in one message, as the API asks.
func (anthropic) turns(messages []suite.Message) (turns []object) {
	var blocks []object
	for i, message := range messages {
		if message.Role != suite.RoleTool || messages[i-1].Role != suite.RoleTool {
			turns, blocks = append(turns, object{"role": speaker(message), "content": message.Content}), nil
		}
		if message.Role == suite.RoleTool {
			blocks = append(blocks, object{"type": "tool_result", "tool_use_id": message.ResultOf, "content": message.Content})
		} else if message.Content != "" && len(message.Calls) > 0 {
			blocks = append(blocks, object{"type": "text", "text": message.Content})
		}
		for _, call := range message.Calls {
			blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)})
		}
		if blocks != nil {
			turns[len(turns)-1]["content"] = blocks
		}
	}
	return turns
}

// markForCache asks Anthropic to cache all up to the end of a turn.
func markForCache(turn object) {
	blocks, hasBlocks := turn["content"].([]object)
	if !hasBlocks {
		blocks = []object{{"type": "text", "text": turn["content"]}}
	}
	blocks[len(blocks)-1]["cache_control"], turn["content"] = object{"type": "ephemeral"}, blocks
}

// speaker is the role of a message where a conversation has only two.
func speaker(message suite.Message) string {
	if message.Role == suite.RoleAssistant {
		return suite.RoleAssistant
	}
	return suite.RoleUser
}

// asText writes calls, results and later system messages as plain turns of about the same size.
func asText(messages []suite.Message) (turns []suite.Message) {
	if !slices.ContainsFunc(messages, func(m suite.Message) bool { return m.Role != speaker(m) }) {
		return messages
	}
	for _, message := range messages {
		turn := suite.Message{Role: speaker(message), Content: message.Content}
		for _, call := range message.Calls {
			turn.Content += fmt.Sprintf("\n[Called %s with %s]", call.Name, call.Arguments)
		}
		if message.Role == suite.RoleTool {
			turn.Content = "[Result] " + turn.Content
		}
		// Bedrock refuses two turns of one role in a row.
		if last := len(turns) - 1; last >= 0 && turns[last].Role == turn.Role {
			turns[last].Content += "\n" + turn.Content
		} else {
			turns = append(turns, turn)
		}
	}
	return turns
}
