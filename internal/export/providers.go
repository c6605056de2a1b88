package export

import (
	"cmp"
	"maps"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// RequestsOf counts the requests of some rounds. measured says that they were sent
// to the endpoints of these settings, and not read from a ledger.
func RequestsOf(rounds []ledger.Round, settings suite.Settings, measured bool) *Requests {
	requests := new(Requests)
	if measured {
		requests.providers = providersOf(settings)
	}
	for _, round := range rounds {
		for i := range round.Rows {
			requests.Add(&round.Rows[i])
		}
	}
	return requests
}

// providerNames holds the conventions' name where it is not the protocol's own.
// They go by the API that is spoken, so a server that imitates OpenAI's is "openai".
var providerNames = map[string]string{protocol.Responses: "openai", protocol.Gemini: "gcp.gen_ai", protocol.Bedrock: "aws.bedrock"}

func providersOf(settings suite.Settings) map[string]string {
	endpoints := map[string]suite.Endpoint{"": settings.Endpoint}
	maps.Copy(endpoints, settings.Endpoints)
	providers := map[string]string{}
	for name, endpoint := range endpoints {
		endpoint.Model = cmp.Or(endpoint.Model, "any") // its probes may name theirs
		api, err := wire.New(endpoint)
		if err != nil {
			continue // nothing was sent to it
		}
		providers[name] = cmp.Or(providerNames[api.Protocol.Name], api.Protocol.Name)
		if providers[name] == "openai" && protocol.IsAzure(api.URL) {
			providers[name] = "azure.ai.openai"
		}
	}
	return providers
}
