package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Tool is a function that the model may call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is a JSON Schema, compact and with sorted keys.
	Parameters json.RawMessage `json:"parameters"`
	// Strict has the server hold the model to the schema, which takes time.
	Strict bool `json:"strict,omitempty"`
}

// readTool takes a tool as people paste it: bare or inside OpenAI's "function"
// wrapper, with its schema as a table or as JSON text.
func readTool(table map[string]any) (Tool, error) {
	if function, wrapped := table["function"].(map[string]any); wrapped {
		table = function
	}
	if kind := table["type"]; kind != nil && kind != "function" && kind != "custom" {
		return Tool{}, errors.New(`has a type other than "function": a tool that the vendor runs goes in extra_body`)
	}
	var tool Tool
	var schema any = map[string]any{"type": "object", "properties": map[string]any{}}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if table[key] == nil {
			continue // Python's SDKs write null for what is not set.
		}
		valid := true
		switch value := table[key]; key {
		case "name":
			tool.Name, valid = value.(string)
		case "description":
			tool.Description, valid = value.(string)
		case "parameters", "input_schema", "inputSchema":
			schema = value
		case "strict":
			tool.Strict, valid = value.(bool)
		case "type", "cache_control": // The probe's own cache key decides about caching.
		default:
			return Tool{}, fmt.Errorf("has the unknown key %q; use name, description and parameters", key)
		}
		if !valid {
			return Tool{}, fmt.Errorf("has the wrong kind of value as its %s", key)
		}
	}
	if tool.Name == "" {
		return Tool{}, errors.New("needs a name")
	}
	var err error
	tool.Parameters, err = readSchema(schema)
	return tool, err
}

func readSchema(schema any) (json.RawMessage, error) {
	if text, isText := schema.(string); isText {
		if err := json.Unmarshal([]byte(text), &schema); err != nil {
			return nil, fmt.Errorf("has parameters that are not JSON: %w", err)
		}
	}
	if _, isObject := schema.(map[string]any); !isObject {
		return nil, errors.New("needs a JSON Schema object as its parameters")
	}
	encoded, err := json.Marshal(schema)
	if err != nil {
		return nil, fmt.Errorf("has parameters that cannot be written as JSON: %w", err)
	}
	return encoded, nil
}
