package wire

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Request is what a protocol needs to build one body.
type Request struct {
	suite.Work
	User
	Model   string
	Dialect Dialect
	// ServerHistory is set where the server keeps the earlier turns, which Messages then lacks.
	ServerHistory bool
}

// prefixed puts the cache prefix first in whatever a server may read first: the
// system prompt or else the first message, and the tools, which many put before both.
func (r Request) prefixed() Request {
	if r.CachePrefix == "" {
		return r
	}
	if r.System != "" {
		r.System = r.CachePrefix + r.System
	} else if !r.ServerHistory || r.Turn <= 1 {
		r.Messages = slices.Clone(r.Messages)
		r.Messages[0].Content = r.CachePrefix + r.Messages[0].Content
	}
	if len(r.Tools) > 0 {
		r.Tools = slices.Clone(r.Tools)
		r.Tools[0].Description = r.CachePrefix + r.Tools[0].Description
	}
	return r
}

// chatMessages returns the messages with the system prompt as the first of them.
func (r Request) chatMessages() []suite.Message {
	if r.System == "" {
		return r.Messages
	}
	return append([]suite.Message{{Role: suite.RoleSystem, Content: r.System}}, r.Messages...)
}

// withTemperature adds the temperature to settings, unless the server refuses one.
func (r Request) withTemperature(settings object) object {
	if r.Dialect.temperature || r.OwnTemperature {
		settings["temperature"] = r.Temperature
	}
	return settings
}

// toolObjects describes the tools, each with its schema under the name that the protocol uses.
func (r Request) toolObjects(schemaField string) []object {
	tools := make([]object, len(r.Tools))
	for i, tool := range r.Tools {
		tools[i] = object{"name": tool.Name, schemaField: tool.Parameters}
		if tool.Description != "" {
			tools[i]["description"] = tool.Description
		}
	}
	return tools
}

// strictTools is toolObjects for a protocol that can hold the model to a schema.
func (r Request) strictTools(schemaField string) []object {
	tools := r.toolObjects(schemaField)
	for i, tool := range r.Tools {
		if tool.Strict {
			tools[i]["strict"] = true
		}
	}
	return tools
}

// functionTools describes the tools as Chat Completions does.
func (r Request) functionTools() []object {
	tools := r.strictTools("parameters")
	for i, tool := range tools {
		tools[i] = object{"type": "function", "function": tool}
	}
	return tools
}

// Check refuses work that the protocol cannot ask for, and would otherwise drop in silence.
func (a *API) Check(work suite.Work) error {
	switch {
	case work.Cache == suite.CacheCold && !a.Protocol.Unloads:
		return fmt.Errorf(`cache = "cold" unloads the model before each run, which the %s protocol cannot do: `+
			`use cache = "bust" or, for an Ollama server, protocol = "ollama"`, a.Protocol.Name)
	case work.RequireTool && a.Protocol.NoToolChoice:
		return fmt.Errorf(`the %s protocol cannot require a tool call: remove tool_choice`, a.Protocol.Name)
	case len(work.Tools) > 0 && a.Protocol.App:
		return fmt.Errorf("it has tools, and an app on the %s protocol uses its own tools: "+
			"remove them, and ask for something that makes the app call one", a.Protocol.Name)
	case len(work.Tools) > 0 && !a.sends(placeTools):
		return fmt.Errorf("it has tools, and body in %s has no {{tools}} to send them in", a.section)
	case work.System != "" && !a.sends(placeSystem) && !a.sends(placeMessages):
		return fmt.Errorf("it has a system prompt, and body in %s has no {{system}} or {{messages}} to send it in", a.section)
	}
	return cmp.Or(a.checkConversation(work), a.checkSchema(work))
}
