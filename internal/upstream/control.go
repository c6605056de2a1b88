package upstream

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// isControl matches the routes that the protocols time their path by.
func isControl(r *http.Request) bool {
	path := r.URL.Path
	return r.Method == http.MethodGet && (strings.HasSuffix(path, "/models") || path == "/api/version" || path == "/")
}

// listModels takes no slot, and draws nothing from the script.
func (s *setup) listModels(w http.ResponseWriter, r *http.Request) {
	if s.lacksKey(r) {
		refuse(w, http.StatusUnauthorized, wrongKey)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	model := map[string]string{"id": cmp.Or(s.Model, "simulated"), "object": "model", "owned_by": "tokenlag"}
	_ = json.NewEncoder(w).Encode(map[string]any{"object": "list", "data": []any{model}})
}
