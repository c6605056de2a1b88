package wire

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// ModelsURL returns the address of the list in which llama.cpp and vLLM describe
// their weights. It is nil for a protocol that neither speaks.
func (a *API) ModelsURL() *url.URL {
	if !slices.Contains([]string{protocol.OpenAI, protocol.Responses, protocol.Anthropic}, a.Protocol.Name) {
		return nil
	}
	return a.ControlURL(suite.Endpoint{Control: suite.ControlOn})
}

// ListedWeights returns what that list says of a model's weights, by the names of identity.Facts.
func ListedWeights(list []byte, model string) map[string]string {
	facts := map[string]string{}
	each(gjson.GetBytes(list, "data"), func(entry gjson.Result) {
		if !strings.EqualFold(entry.Get("id").Str, model) {
			return
		}
		addFact(facts, identity.FactParameters, entry.Get("meta.n_params").String())
		addFact(facts, identity.FactBytes, entry.Get("meta.size").String())
		// Many servers just repeat the ID here. A folder says where the weights lie, not which they are.
		if root := entry.Get("root").Str; !strings.EqualFold(root, model) {
			addFact(facts, identity.FactSource, identity.WithoutFolders(root))
		}
	})
	return facts
}

// OllamaListedWeights is ListedWeights for the list at /api/tags.
func OllamaListedWeights(list []byte, model string) map[string]string {
	facts := map[string]string{}
	details := ollamaEntry(list, model).Get("details")
	addFact(facts, identity.FactQuantization, details.Get("quantization_level").Str)
	return facts
}

func addFact(facts map[string]string, name, value string) {
	if value = strings.TrimSpace(keep(value, maxNameBytes)); value != "" && value != "0" && value != "unknown" {
		facts[name] = value
	}
}
