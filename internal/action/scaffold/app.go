package scaffold

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// An App says how the team's application is built and started.
type App struct {
	Start, Build string
	// Upstream has tokenlag play the model behind it.
	Upstream bool
}

// exampleStart stands in the suite of --for paired until the team puts in its own command.
const exampleStart = "./scripts/serve"

// A served app is vetted at one origin, and written with the other.
const (
	vettedOrigin = "http://127.0.0.1:0"
	servedOrigin = "http://127.0.0.1:{{" + suite.PortPlaceholder + "}}"
)

// chosenApp returns the app that the options ask for. Without one, its Start is empty.
func chosenApp(options Options) (App, error) {
	app := options.App
	app.Start, app.Build = strings.TrimSpace(app.Start), strings.TrimSpace(app.Build)
	if asksForPaired(options.Uses) {
		app.Start = cmp.Or(app.Start, exampleStart)
	}
	switch key := strings.TrimSpace(options.Key); {
	case app.Start == "" && app != App{}:
		return app, errors.New(`--build and --upstream are for an app that tokenlag starts: add --start, as in --start "npm start"`)
	case len(key) >= safe.ShortestSecret && strings.Contains(app.Start+"\n"+app.Build, key):
		return app, errors.New("a command holds the key, which would be committed with the suite: have the app read it from its environment")
	}
	return app, nil
}

// routeOf returns the path and the query of a served app's endpoint, whose host and port are tokenlag's to choose.
func routeOf(given, protocolName string) (string, error) {
	if given == "" && (protocolName == protocol.AISDK || protocolName == protocol.Custom) {
		return "/api/chat", nil
	}
	address, err := url.Parse(suite.Fill(cmp.Or(given, "/v1"), map[string]string{suite.PortPlaceholder: "0"}))
	if err != nil || address.Host == "" && !strings.HasPrefix(address.Path, "/") {
		return "", errors.New("--url must be the app's route, such as /api/chat, or a URL that has it")
	}
	return address.RequestURI(), nil
}

// tables returns what the suite has to say of the app.
func (a App) tables() string {
	lines := []string{"[serve]"}
	for _, key := range [][2]string{{"build", a.Build}, {"start", a.Start}} {
		if command, err := tomlString(key[1]); err == nil && key[1] != "" {
			lines = append(lines, key[0]+" = "+command)
		}
	}
	if a.Upstream {
		lines = append(lines, "[upstream]")
	}
	return strings.Join(lines, "\n")
}
