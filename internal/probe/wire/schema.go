package wire

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

func (a *API) checkSchema(work suite.Work) error {
	if name := a.Protocol.Name; work.Schema != nil && (a.Protocol.App || name == protocol.Custom || name == protocol.Bedrock) {
		return fmt.Errorf("tokenlag sends no schema with the %s protocol: remove the probe, or ask for one through extra_body", name)
	}
	return nil
}

// schemaFields returns what a request adds to have its answer held to the work's schema.
func (a *API) schemaFields(work suite.Work) object {
	if work.Schema == nil {
		return nil
	}
	named := object{"name": "answer", "schema": work.Schema, "strict": true}
	return map[string]object{
		protocol.OpenAI:    {"response_format": object{"type": "json_schema", "json_schema": named}},
		protocol.Responses: {"text": object{"format": merged(named, object{"type": "json_schema"})}},
		protocol.Anthropic: {"output_config": object{"format": object{"type": "json_schema", "schema": work.Schema}}},
		protocol.Gemini:    {"generationConfig": object{"responseMimeType": "application/json", "responseJsonSchema": work.Schema}},
		protocol.Ollama:    {"format": work.Schema},
	}[a.Protocol.Name]
}
