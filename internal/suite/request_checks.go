package suite

import (
	"encoding/json"
	"slices"
	"strings"
)

// checkChoice accepts one of the choices, or no value.
func checkChoice(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return badKey(key, "%q is not one of %s", value, strings.Join(choices, ", "))
}

// checkExtraBody refuses fields that would make a row misstate what was sent.
func checkExtraBody(fields map[string]any) error {
	for _, name := range []string{"model", "messages", "stream", FieldMaxTokens, FieldMaxCompletionTokens, "max_output_tokens"} {
		if _, set := fields[name]; set {
			return badKey("extra_body", "may not set %q, which tokenlag fills in from the endpoint and the probe", name)
		}
	}
	if _, err := json.Marshal(fields); err != nil {
		return badKey("extra_body", "cannot be written as JSON: %v", err)
	}
	return nil
}
