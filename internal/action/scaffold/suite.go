package scaffold

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// suiteData is what the suite's template is given.
type suiteData struct {
	suite.Endpoint
	App           App
	NoTemperature bool
	// Room is what each probe's limit leaves for reasoning.
	Room int
	// Tools is false where a tool call may well be refused.
	Tools        bool
	OnOpenRouter bool
	// IsApp marks an application, which has its own tools and its own settings for the model.
	IsApp bool
	// Schemas is false where tokenlag cannot ask for a structured answer.
	Schemas bool
	// Probes are those of a model, and Questions those for an app.
	Probes    []shapedProbe
	Questions []string
	// Runs is 0 where the default will do. Pairs keeps it from also capping a check side by side.
	Runs, Pairs int
}

func newSuite(options Options) (file, error) {
	endpoint := suite.Default().Endpoint
	endpoint.URL, endpoint.Model = cmp.Or(options.URL, exampleURL), cmp.Or(options.Model, exampleModel)
	endpoint.Protocol = strings.ToLower(strings.TrimSpace(options.Protocol))
	if options.App.Start != "" {
		route, err := routeOf(options.URL, endpoint.Protocol)
		if err != nil {
			return file{}, err
		}
		endpoint.URL = vettedOrigin + route
	}
	if named := protocol.Named(endpoint.Protocol); named != nil && named.App {
		endpoint.Model = options.Model
	}
	if endpoint.Protocol == protocol.Custom {
		endpoint.Body, endpoint.ContentPath = `{"question": "{{prompt}}"}`, "text"
		endpoint.Model = "" // That body sends none.
	}
	if err := endpoint.Check(); err != nil {
		return file{}, err
	}
	if parsed, err := url.Parse(endpoint.URL); err == nil && safe.HoldsKey(parsed, options.Key) {
		return file{}, errors.New("the URL holds a credential, which would be committed with the suite: leave it out and set API_KEY, " +
			"or if the endpoint needs it there, remove url from the suite and give it in CHAT_URL")
	}
	api, err := wire.New(endpoint)
	if err != nil {
		return file{}, err
	}
	// Local servers seldom ask for a key, and Bedrock also takes AWS credentials.
	if !endpoint.IsLocal() && !api.Protocol.AWS {
		endpoint.APIKeyEnv = "API_KEY"
	}
	data := fitToModel(endpoint, api)
	if options.App.Start != "" {
		data.App, data.URL = options.App, servedOrigin+strings.TrimPrefix(endpoint.URL, vettedOrigin)
	}
	switch {
	case data.IsApp:
		data.Questions = appQuestions(options.Questions)
	case len(options.Questions) > 0:
		return file{}, errors.New("questions are for an app: add --protocol ai-sdk or --protocol custom, or leave them out, " +
			"and the model gets built-in probes")
	default:
		data.Probes = shapedProbes(data)
	}
	if data.Room > 0 {
		data.Runs, data.Pairs = runsWithin(data.Room, data.Probes), suite.Gate{}.MostPairs()
	}
	written, err := render("suite.toml", options.Suite, data)
	if err == nil {
		_, err = suite.Parse(options.Suite, written.content, nil) // There may be too many questions.
	}
	return written, err
}

const openAIHost = "api.openai.com"

// vendorHosts serve only their owners' models, so one of an unknown name is new, and likely to reason.
var vendorHosts = []string{openAIHost, "api.anthropic.com", "generativelanguage.googleapis.com"}

func fitToModel(endpoint suite.Endpoint, api *wire.API) suiteData {
	data := suiteData{Endpoint: endpoint, OnOpenRouter: api.URL.Hostname() == "openrouter.ai"}
	if data.IsApp = api.Protocol.App || api.Protocol.Name == protocol.Custom; data.IsApp {
		return data
	}
	model, known := protocol.FamilyOf(api.Model)
	if !known && protocol.IsAzure(api.URL) { // A deployment's name need not tell its model.
		model.Room = protocol.RoomToThink
	} else if !known && slices.Contains(vendorHosts, api.URL.Hostname()) {
		model.Effort, model.Room = protocol.EffortNone, protocol.RoomToThink
	}
	data.Room, data.NoTemperature = model.Room, model.NoTemperature
	if model.Effort != "" {
		data.Reasoning = suite.ReasoningLeast
	}
	if model.Effort != "" && api.Protocol.AWS { // Bedrock passes the effort on in each vendor's form, and a model may ignore it.
		data.Room = max(data.Room, protocol.RoomToThink)
	}
	if model.ResponsesOnly && api.URL.Hostname() == openAIHost && data.Protocol == "" {
		data.Protocol = protocol.Responses
	}
	// A server of one's own takes tools only if both it and its model were set up for them.
	ownServer := endpoint.IsLocal() || api.IsOllama(new(wire.Answer))
	data.Tools, data.Schemas = known || !ownServer, !api.Protocol.AWS
	return data
}
