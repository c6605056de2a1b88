package suite

import (
	"strings"
	"testing"
)

func environment(values map[string]string) func(string) string {
	return func(name string) string { return values[name] }
}

func TestAFlagBeatsTheSuiteAndTheEnvironmentFillsTheRest(t *testing.T) {
	getenv := environment(map[string]string{"CHAT_URL": " env\n", "MODEL_ID": "env"})
	for _, test := range []struct{ flag, inSuite, want string }{
		{"flag", "suite", "flag"},
		{"", "suite", "suite"},
		{" \n", "suite", "suite"},
		{"", "", "env"},
	} {
		file := Default()
		file.Endpoint.URL, file.Endpoint.Model = test.inSuite, test.inSuite
		got, err := Resolve(file, Choices{URL: test.flag, Model: test.flag}, getenv)
		if err != nil || got.Endpoint.URL != test.want || got.Endpoint.Model != test.want {
			t.Errorf("%+v: got URL %q, model %q, error %v", test, got.Endpoint.URL, got.Endpoint.Model, err)
		}
	}
}

func TestResolveRefuses(t *testing.T) {
	for want, choices := range map[string]Choices{
		"runs must be from 1":            {Runs: -1},
		`must be "warn" or "fail"`:       {OnReroute: "ignore"},
		"needs its URL too: set against": {Against: Against{Model: "base"}},
	} {
		if _, err := Resolve(Default(), choices, environment(nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", choices, err, want)
		}
	}
}
