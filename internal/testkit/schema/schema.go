// Package schema holds a suite against the published JSON Schema, as an editor does.
package schema

import (
	"encoding/json"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// File is the schema's place in the repository.
const File = "docs/suite.schema.json"

// Validate says what an editor would find wrong with the text of a suite, or returns nil.
func Validate(t testing.TB, suite string) error {
	t.Helper()
	var published jsonschema.Schema
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, testkit.InRepository(File))), &published))
	resolved, err := published.Resolve(nil)
	testkit.Must(t, err)
	var table map[string]any
	if _, err := toml.Decode(suite, &table); err != nil {
		return err
	}
	return resolved.Validate(table)
}
