package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAMistakeInTheEndpointsGivesItsLineAndItsMend(t *testing.T) {
	const (
		other  = "[endpoints.other]\nurl = \"http://a.test\"\n"
		secret = "sk0123456789abcdefghijklmn"
		oauth  = "[endpoint.oauth]\ntoken_url = \"https://login.test\"\nclient_id = \"gate\"\n"
	)
	for text, want := range map[string]string{
		other + "[[probe]]\nshape = \"long-answer\"\nendpoint = \"othr\"":                 ":3: probe: `long-answer` names the unknown endpoint `othr`: the suite has `other`",
		"[[probe]]\nshape = \"long-answer\"\nendpoint = \"other\"":                        "add [endpoints.other] with its url",
		"[[probe]]\nshape = \"long-answer\"\nendpoint = \"http://a.test/" + secret + "\"": "must be a name",
		other + "[endpoints.next]\nmodel = \"m\"":                                         ":3: endpoints: [endpoints.next] needs its own url",
		"[endpoints]\nurl = \"http://a.test\"":                                            "each one needs a name in its header",
		"[[endpoints]]\nname = \"other\"":                                                 "each one needs a name in its header",
		"[endpoints.\"a b\"]\nurl = \"http://a.test\"":                                    "letters, digits",
		other + "timeout = 30":                                                            ":3: endpoints.other.timeout: 30 has no unit",
		other + "mdl = \"m\"":                                                             `:3: unknown key "mdl" in [endpoints.other]`,
		other + "api_key = \"" + secret + "\"":                                            `api_key_env = "API_KEY" in [endpoints.other]`,
		other + "api_key_env = \"KEY\"\napi_key_file = \"token\"":                         "not both",
		other + "client_key = \"key.pem\"":                                                "needs client_cert",
		other + "client_cert = \"-----BEGIN " + secret + "\"":                             "never what the file holds",
		other + "oauth = { client_id = \"gate\" }":                                        "endpoints.other.oauth.token_url: must be where tokens are issued",
		other + "oauth = { scope = \"chat\" }":                                            `unknown key "scope" in [endpoints.other.oauth]`,
		oauth + "client_secret = \"" + secret + "\"":                                      "client_secret_env = ",
		oauth + "client_secret_env = \"" + secret + "\"":                                  "never the secret itself",
		oauth + "client_secret_env = \"SECRET\"\nparams.client_secret = \"a\"":            "may not set",
	} {
		_, err := Parse("suite", []byte(text), os.ReadFile)
		testkit.WantIn(t, fmt.Sprint(err), want)
		testkit.WantNotIn(t, fmt.Sprint(err), secret)
	}
}

func TestANamedEndpointTakesTheDefaultsAndNothingFromTheMainOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ci", "suite.toml")
	testkit.WriteFile(t, path, `
[endpoint]
timeout = "5s"
headers = { X-Key = "${MAIN}" }
oauth = { token_url = "https://login.test", client_id = "gate", client_secret_env = "SECRET" }
[Endpoints.EU]
URL = " http://a.test "
api-key-file = 'keys\token'
[[probe]]
shape = "long-answer"
endpoint = "EU"
model = "own"`)
	file, err := Read(path)
	testkit.Must(t, err)
	got := file.EndpointOf(file.Probes[0])
	if got.URL != "http://a.test" || got.Model != "own" || got.Timeout != DefaultTimeout || got.Headers != nil || got.OAuth != nil ||
		got.APIKeyFile != filepath.Join(filepath.Dir(path), "keys", "token") {
		t.Errorf("got %+v", got)
	}
	if !slices.Equal(file.OtherKeyVariables(), []string{"SECRET"}) || file.TakesDefaultKey() {
		t.Errorf("the keys are in %v", file.KeyVariables())
	}
}
