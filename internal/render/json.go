package render

import (
	"bytes"
	"encoding/json"
	"io"
)

// writeJSON writes a result for programs, indented.
func writeJSON(w io.Writer, result any) error {
	encoded, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	// In a job's log "##[" starts a workflow command anywhere in a line. It can only
	// stand inside a string, where this spelling decodes to the same text.
	encoded = bytes.ReplaceAll(encoded, []byte("##["), []byte(`##\u005b`))
	_, err = w.Write(append(encoded, '\n'))
	return err
}
