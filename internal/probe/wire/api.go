// Package wire knows the streaming APIs: for each one it builds a request and
// decodes the events of the response. It opens no connection and reads no clock.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A codec speaks one protocol.
type codec interface {
	// complete turns a base URL into the full one, and leaves a full one as it is.
	complete(address *url.URL, model string)
	body(request Request) object
	// framer picks how to cut a response of that Content-Type into events.
	framer(contentType string) framer
	// decode adds what one event says to the answer.
	decode(event event, answer *Answer)
}

// codecs is filled by each protocol's own file. That of custom is made from the suite.
var codecs = map[string]codec{}

type object = map[string]any

// An API is an endpoint with its protocol, URL and model worked out.
type API struct {
	Protocol *protocol.Protocol
	URL      *url.URL
	Model    string
	// ExtraBody holds the fields that the suite adds to every request.
	ExtraBody map[string]any

	codec       codec
	modelHeader string
	// section is the endpoint's header in the suite.
	section string
	// whole is set where the endpoint does not stream, and serverHistory where it is sent only the latest turn.
	whole, serverHistory bool
	// inSession marks an endpoint whose requests belong to a user's session.
	inSession bool
	// responses is the same server's other route, where the suite leaves the choice open. There, fromChat is set.
	responses *API
	fromChat  bool
}

// New works out how to talk to an endpoint.
func New(endpoint suite.Endpoint) (*API, error) {
	address, err := parseURL(endpoint.URL)
	if err != nil {
		return nil, err
	}
	path := trimmedPath(address)
	api := &API{
		URL: address, Protocol: protocol.Detect(address, path, endpoint.Model), Model: suite.FirstGiven(endpoint.Model, protocol.ModelIn(path)),
		ExtraBody: endpoint.ExtraBody, modelHeader: endpoint.ModelHeader, section: endpoint.Section(),
	}
	switch {
	case endpoint.Protocol != "":
		api.Protocol = protocol.Named(endpoint.Protocol)
	case endpoint.Body != "":
		api.Protocol = protocol.Named(protocol.Custom)
	}
	if api.Protocol == nil {
		return nil, fmt.Errorf("unknown protocol %q", endpoint.Protocol)
	}
	api.codec = codecs[api.Protocol.Name]
	if api.Protocol.Name == protocol.Custom {
		if api.codec, err = newCustom(endpoint); err != nil {
			return nil, err
		}
	}
	if api.Model == "" && api.sends(placeModel) {
		return nil, ErrNoModel
	}
	if !endpoint.ExactURL {
		api.codec.complete(address, api.Model)
	}
	api.inSession = endpoint.HasSession()
	api.settleHistory(endpoint)
	if !endpoint.Streams() {
		if err := api.stopStreaming(); err != nil {
			return nil, err
		}
	}
	if api.Protocol.Name == protocol.OpenAI && endpoint.Protocol == "" && !endpoint.ExactURL {
		api.responses = api.besideChat()
	}
	return api, nil
}

// sends reports whether requests hold that part. A custom body can leave any out.
func (a *API) sends(placeholder string) bool {
	if a.Protocol.App {
		return placeholder != placeModel && placeholder != placeTools
	}
	own, isCustom := a.codec.(*custom)
	return !isCustom || own.template.places(placeholder)
}

// Header returns the headers of every request, the key among them.
func (a *API) Header(key string) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	for name, value := range a.Protocol.Headers {
		header.Set(name, value)
	}
	if key != "" {
		header.Set(a.Protocol.Credential(a.URL, key))
	}
	return header
}

// SendsCachePrefix reports whether a request's cache prefix reaches the endpoint.
func (a *API) SendsCachePrefix() bool { return a.sends(placeCachePrefix) }

// Body encodes one request.
func (a *API) Body(work suite.Work, user User, dialect Dialect) ([]byte, error) {
	if a.serverHistory && work.Turns > 1 {
		work.Messages = work.Messages[len(work.Messages)-1:]
	}
	if _, native := a.codec.(toolHistory); !native {
		work.Messages = asText(work.Messages)
	}
	work.MaxTokens = dialect.Limit(work)
	body := a.codec.body(Request{Work: work, Model: a.Model, User: user, Dialect: dialect, ServerHistory: a.serverHistory})
	if body == nil {
		return nil, fmt.Errorf("body in %s is not JSON with this probe's values: outside quotes, a placeholder must stand alone", a.section)
	}
	if a.whole {
		a.askForWhole(body)
	}
	body = merged(body, a.schemaFields(work, dialect))
	extra := merged(a.ExtraBody, work.ExtraBody)
	if len(user.Values) > 0 {
		extra = user.filled(extra).(object)
	}
	if a.fromChat {
		extra = inResponsesTerms(extra)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(merged(merged(body, dialect.effort(work).fields()), extra))
	return bytes.TrimSpace(encoded.Bytes()), err
}

// merged lays extra over base, table by table, and changes neither.
func merged(base, extra object) object {
	if len(extra) == 0 {
		return base
	}
	result := object{}
	maps.Copy(result, base)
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
