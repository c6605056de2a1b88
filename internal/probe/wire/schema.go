package wire

import (
	"fmt"
	"regexp"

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
func (a *API) schemaFields(work suite.Work, dialect Dialect) object {
	if work.Schema == nil || merged(a.ExtraBody, work.ExtraBody)[responseFormat] != nil {
		return nil
	}
	if dialect.DropsSchema(work) {
		return object{responseFormat: object{"type": "json_object"}}
	}
	named := object{"name": "answer", "schema": work.Schema, "strict": true}
	return map[string]object{
		protocol.OpenAI:    {responseFormat: object{"type": "json_schema", "json_schema": named}},
		protocol.Responses: {"text": object{"format": merged(named, object{"type": "json_schema"})}},
		protocol.Anthropic: {"output_config": object{"format": object{"type": "json_schema", "schema": work.Schema}}},
		protocol.Gemini:    {"generationConfig": object{"responseMimeType": "application/json", "responseJsonSchema": work.Schema}},
		protocol.Ollama:    {"format": work.Schema},
	}[a.Protocol.Name]
}

const responseFormat = "response_format"

// namesSchema matches a refusal of one. llama.cpp blames its samplers, for a model whose tokenizer its grammars do not fit.
var namesSchema = regexp.MustCompile(`response.format|json.schema|structured.output|grammar|initialize samplers`)

func (d Dialect) mayDropSchema(work suite.Work) bool {
	return work.Schema != nil && !d.jsonMode && !d.schemaSettled && d.API(work).Protocol.Name == protocol.OpenAI
}

// DropsSchema reports whether the request for this work asks for any JSON, since the server takes no schema.
func (d Dialect) DropsSchema(work suite.Work) bool {
	return work.Schema != nil && d.jsonMode && !d.OnResponses(work)
}
