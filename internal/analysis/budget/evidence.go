package budget

import "slices"

// Evidence is the retrieved text that reached the prompt, against the room for it.
type Evidence struct {
	// Allowance is the input less the template and the query, and 0 when the suite sets none.
	Allowance int `json:"allowance_tokens"`
	Input     int `json:"input_tokens"`
	Template  int `json:"template_tokens"`
	Query     int `json:"query_tokens"`

	Status   Status `json:"status"`
	Admitted Spread `json:"admitted_tokens"`
	// Estimated is set when Admitted is the prompt less the template's and the query's shares.
	Estimated bool `json:"admitted_is_estimate"`

	Prompt    Spread `json:"prompt_tokens"`
	Retrieved Spread `json:"documents_retrieved"`
	Reranked  Spread `json:"candidates_reranked"`
	Discarded Spread `json:"candidates_discarded"`
}

func (p *plan) evidence(requests []*request) Evidence {
	counted := func(label string) Spread {
		return p.spread(requests, func(q *request) float64 { return q.count(label) })
	}
	set := p.Evidence
	e := Evidence{
		Allowance: set.Allowance(), Input: set.InputTokens, Template: set.TemplateTokens, Query: set.QueryTokens,
		Status: Unmeasured, Admitted: counted(labelEvidence), Prompt: counted(labelPromptTokens),
		Retrieved: counted(labelRetrieved), Reranked: counted(labelReranked), Discarded: counted(labelDiscarded),
	}
	if e.Allowance == 0 {
		return e
	}
	if e.Admitted.N == 0 && e.Prompt.N > 0 {
		e.Estimated = true
		e.Admitted = p.spread(requests, func(q *request) float64 {
			return max(q.count(labelPromptTokens)-float64(e.Template+e.Query), 0)
		})
	}
	e.Status = e.Admitted.against(float64(e.Allowance))
	return e
}

// prefillOverOnlyInLongest reports whether size alone sets the slow prefills apart.
func prefillOverOnlyInLongest(bands []Band) bool {
	measured := slices.DeleteFunc(slices.Clone(bands), func(band Band) bool { return band.PrefillStatus == Unmeasured })
	firstOver := slices.IndexFunc(measured, func(band Band) bool { return band.PrefillStatus == Over })
	return firstOver > 0 && firstOver == len(measured)-1
}
