package main

import (
	"io"
	"net/http"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["collector"] = collectorCommand }

// collector FILE starts a server that keeps the last body sent to /v1/metrics in the file, and sets $collector to its URL.
func collectorCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: collector FILE")
	}
	path, routes := ts.MkAbs(args[0]), http.NewServeMux()
	routes.HandleFunc("POST /v1/metrics", func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err != nil || os.WriteFile(path, body, 0o600) != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	ts.Setenv("collector", startServer(ts, routes))
}
