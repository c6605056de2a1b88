package main

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/view"
)

// checkJSON is a check's JSON as a program reads it, where findings are sentences.
type checkJSON struct {
	view.CheckJSON
	Probes []probeJSON `json:"probes"`
}

type probeJSON struct {
	gate.ProbeResult
	Cause    string   `json:"cause"`
	Evidence string   `json:"evidence"`
	Notes    []string `json:"notes"`
}
