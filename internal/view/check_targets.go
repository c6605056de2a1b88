package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A target is the model that a probe asks for, and the name of its endpoint.
type target struct{ model, endpoint string }

func (p judged) target() target { return target{p.Input.Current.Model, p.Input.Endpoint} }

// targetBlocks say which model and endpoint the probes in trouble ask, where the probes differ in that.
func targetBlocks(probes []judged) []render.Block {
	if !slices.ContainsFunc(probes, func(p judged) bool { return p.target() != probes[0].target() }) {
		return nil
	}
	severalEndpoints := slices.ContainsFunc(probes, func(p judged) bool { return p.Input.Endpoint != probes[0].Input.Endpoint })
	var targets []target
	names := map[target][]string{}
	for _, probe := range probes {
		own := probe.target()
		if probe.Verdict == gate.Regression || probe.Verdict == gate.Reroute {
			if names[own] = append(names[own], probe.Name); len(names[own]) == 1 {
				targets = append(targets, own)
			}
		}
	}
	var sentences []string
	for _, own := range targets[:min(len(targets), mostOpenProbes)] {
		if where := own.describe(severalEndpoints); where != "" {
			sentences = append(sentences, fmt.Sprintf("Requests of %s go to %s.", safe.CodeList(names[own]), where))
		}
	}
	if len(sentences) == 0 {
		return nil
	}
	return []render.Block{render.Paragraph(strings.Join(sentences, " "))}
}

func (t target) describe(withEndpoint bool) string {
	var parts []string
	if t.model != "" {
		parts = append(parts, "the model "+safe.Code(t.model))
	}
	if withEndpoint && t.endpoint == "" {
		parts = append(parts, "the suite's main endpoint")
	} else if withEndpoint {
		parts = append(parts, "the endpoint "+safe.Code(t.endpoint))
	}
	return strings.Join(parts, " on ")
}
