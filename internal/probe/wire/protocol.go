// Package wire knows the streaming APIs: for each one it builds a request and
// decodes the events of the response. It opens no connection and reads no clock.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A protocol is one streaming API.
type protocol interface {
	// complete turns a base URL into the full one, and leaves a full one as it is.
	complete(address *url.URL, model string)
	setHeaders(header http.Header, address *url.URL, key string)
	body(request Request) object
	// framer picks how to cut a response of that Content-Type into events.
	framer(contentType string) framer
	// decode adds what one event says to the answer.
	decode(event event, answer *Answer)
}

var protocols = map[string]protocol{
	suite.ProtocolOpenAI:    openAI{},
	suite.ProtocolResponses: responses{},
	suite.ProtocolAnthropic: anthropic{},
	suite.ProtocolGemini:    gemini{},
	suite.ProtocolOllama:    ollama{},
	suite.ProtocolBedrock:   bedrock{},
}

type object = map[string]any

// An API is an endpoint with its protocol, URL and model worked out.
type API struct {
	Protocol string
	URL      *url.URL
	Model    string
	// ExtraBody holds the fields that the suite adds to every request.
	ExtraBody map[string]any

	protocol    protocol
	modelHeader string
}

// New works out how to talk to an endpoint.
func New(endpoint suite.Endpoint) (*API, error) {
	address, err := parseURL(endpoint.URL)
	if err != nil {
		return nil, err
	}
	api := &API{
		URL: address, Protocol: protocolName(endpoint, address),
		ExtraBody: endpoint.ExtraBody, modelHeader: endpoint.ModelHeader,
	}
	if api.protocol, err = newProtocol(api.Protocol, endpoint); err != nil {
		return nil, err
	}
	api.Model = modelName(endpoint, address)
	if api.Model == "" && needsModel(api.protocol) {
		return nil, errNoModel
	}
	if !endpoint.ExactURL {
		api.protocol.complete(address, api.Model)
	}
	return api, nil
}

func newProtocol(name string, endpoint suite.Endpoint) (protocol, error) {
	if name == suite.ProtocolCustom {
		return newCustom(endpoint)
	}
	if known, found := protocols[name]; found {
		return known, nil
	}
	return nil, fmt.Errorf("unknown protocol %q", name)
}

func needsModel(p protocol) bool {
	own, isCustom := p.(*custom)
	return !isCustom || own.template.places(placeModel)
}

// Header returns the headers of every request, the key among them.
func (a *API) Header(key string) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	a.protocol.setHeaders(header, a.URL, key)
	return header
}

// SendsCachePrefix reports whether a request's cache prefix reaches the endpoint.
func (a *API) SendsCachePrefix() bool {
	own, isCustom := a.protocol.(*custom)
	return !isCustom || own.template.places(placeCachePrefix)
}

// Body encodes one request.
func (a *API) Body(work suite.Work, cachePrefix string, dialect Dialect) ([]byte, error) {
	body := a.protocol.body(Request{Work: work, Model: a.Model, CachePrefix: cachePrefix, Dialect: dialect})
	if body == nil {
		return nil, errors.New("body in [endpoint] is not JSON with this probe's values: outside quotes, a placeholder must stand alone")
	}
	if dialect.StopsReasoning(work) {
		body = merged(body, noReasoning[a.Protocol])
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(merged(merged(body, a.ExtraBody), work.ExtraBody))
	return bytes.TrimSpace(encoded.Bytes()), err
}

// merged lays extra over base, table by table, and changes neither.
func merged(base, extra object) object {
	if len(extra) == 0 {
		return base
	}
	result := maps.Clone(base)
	for name, value := range extra {
		below, belowIsTable := base[name].(object)
		above, aboveIsTable := value.(object)
		if belowIsTable && aboveIsTable {
			value = merged(below, above)
		}
		result[name] = value
	}
	return result
}

func setBearer(header http.Header, key string) {
	setKey(header, "Authorization", "Bearer ", key)
}

func setKey(header http.Header, name, scheme, key string) {
	if key != "" {
		header.Set(name, scheme+key)
	}
}
