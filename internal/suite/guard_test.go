package suite

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func settingsOf(t *testing.T, text string, choices Choices, environment map[string]string) Settings {
	t.Helper()
	testkit.WriteFile(t, DefaultFile, text)
	file, err := Read(DefaultFile)
	testkit.Must(t, err)
	settings, err := Resolve(file, choices, testkit.Env(environment))
	testkit.Must(t, err)
	return settings
}

func TestAFileThatHoldsACredentialIsNeverAPrompt(t *testing.T) {
	const secret = "corp-0123456789abcdef"
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "llm.key", secret+"\r\n")
	testkit.WriteFile(t, "client.pem", "-----BEGIN CERTIFICATE-----\r\n"+secret+"\r\n-----END CERTIFICATE-----\r\n")
	files := map[string]string{
		"prompt_file":   "Use " + secret,
		"system_file":   secret,
		"tools_file":    `[{"name": "f", "description": "` + secret + `"}]`,
		"messages_file": `[{"role": "user", "content": "` + secret + `"}]`,
		"prompts_file":  `{"prompt": "Hi"}` + "\n" + `{"prompt": "` + secret + `"}`,
	}
	for named, refused := range map[string]bool{
		`api_key_file = "llm.key"`:            true,
		`client_cert = "client.pem"`:          true,
		`api_key_env = "VALUE"`:               true,
		`headers = { X-Key = "id ${VALUE}" }`: true,
		`oauth = { token_url = "https://login.test", client_id = "a", client_secret_env = "VALUE" }`: true,
		`headers = { X-Title = "${VALUE}" }`: false,
	} {
		for key, content := range files {
			testkit.WriteFile(t, "copy", content)
			text := fmt.Sprintf("[endpoints.unused]\nurl = 'https://a.test'\n%s\n[[probe]]\nname = 'p'\n%s = 'copy'\n", named, key)
			if key == "system_file" || key == "tools_file" {
				text += "prompt = 'Hi'"
			}
			s := settingsOf(t, text, Choices{}, map[string]string{"VALUE": secret})
			if err := s.CheckPrivacy(s.Probes); (err != nil) != refused || refused && strings.Contains(err.Error(), secret) {
				t.Errorf("%s with %s: %v", key, named, err)
			}
		}
	}
}

func TestACredentialIsKnownWithoutThisSuiteNamingIt(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "short.key", "abc\n")
	testkit.Must(t, os.Link("short.key", "linked"))
	testkit.WriteFile(t, "account", `{"private_key": "-----BEGIN PRIVATE KEY-----\n`+strings.Repeat("A", 64)+`\n"}`)
	testkit.WriteFile(t, "prose", "Never write -----BEGIN PRIVATE KEY----- or abc.")
	earlier := settingsOf(t, "[endpoint]\napi_key_file = 'short.key'", Choices{}, nil).Suite
	for file, refused := range map[string]bool{"linked": true, "account": true, "prose": false} {
		s := settingsOf(t, fmt.Sprintf("[[probe]]\nname = 'p'\nprompt_file = %q", file), Choices{}, nil).Against(earlier)
		if err := s.CheckPrivacy(s.Probes); (err != nil) != refused {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestAnOldRequestGoesOnlyToAServerThatHadIt(t *testing.T) {
	const (
		vendor  = "[endpoint]\nurl = 'https://vendor.test/v1'\n"
		inHouse = "[endpoint]\nurl = 'https://own.test/v1'\n"
		named   = "[endpoints.own]\nurl = 'https://own.test/v1'\n"
		renamed = "[endpoints.x]\nurl = 'https://own.test/v2'\n"
		moved   = "[endpoints.own]\nurl = 'https://b.test'\n"
		public  = "[[probe]]\nname = 'p'\nprompt = 'Hi'\n"
		private = "[[probe]]\nname = 'p'\nprompt = 'Patient 4711'\n"
		removed = "[[probe]]\nname = 'gone'\nprompt = 'Patient 4711'\nendpoint = 'own'\n"
	)
	t.Chdir(t.TempDir())
	for name, test := range map[string]struct {
		before, after, against string
		refused                bool
		unsent                 []string
	}{
		"removed with its endpoint": {before: vendor + named + public + removed, after: vendor + public, unsent: []string{"gone"}},
		"removed, its server stays": {before: vendor + named + public + removed, after: vendor + renamed + public},
		"its name has a new server": {before: vendor + named + public + removed, after: vendor + moved + public, unsent: []string{"gone"}},
		"removed, with another base": {
			before: inHouse + named + public + removed, after: inHouse + public, against: "https://staging.test", unsent: []string{"gone"},
		},
		"moved and edited":           {before: inHouse + private, after: vendor + public},
		"moved with its extra_body":  {before: inHouse + "extra_body = { user = 'alice' }\n" + public, after: vendor + public},
		"moved as it was":            {before: inHouse + private, after: vendor + private + "max_tokens = 9"},
		"moved, the old server kept": {before: inHouse + private, after: vendor + named + public},
		"the base is named":          {before: inHouse + private, after: vendor + public, against: "https://staging.test"},
		"the base of another": {
			before: vendor + named + private + "endpoint = 'own'", after: vendor + public, against: "https://staging.test", refused: true,
		},
	} {
		earlier := settingsOf(t, test.before, Choices{}, nil).Suite
		s := settingsOf(t, test.after, Choices{Against: Against{URL: test.against}}, nil).Against(earlier)
		if err := s.CheckPrivacy(s.Probes); errors.As(err, new(*AstrayError)) != test.refused || !slices.Equal(s.Unsent, test.unsent) {
			t.Errorf("%s: %v, and %q are left out", name, err, s.Unsent)
		}
		if p := s.Probes[0]; test.against == "" && s.AsEarlier(p).EndpointOf(*p.Earlier()).URL != earlier.EndpointOf(earlier.Probes[0]).URL {
			t.Errorf("%s: the old request goes to %s", name, s.AsEarlier(p).EndpointOf(*p.Earlier()).URL)
		}
		if gone, sent := s.probeNamed("gone"); sent && s.EndpointOf(gone).Server() != "own.test:443" {
			t.Errorf("%s: the removed probe goes to %s", name, s.EndpointOf(gone).URL)
		}
	}
}

func TestAFileOfSecretSettingsIsNeverAPrompt(t *testing.T) {
	t.Chdir(t.TempDir())
	for content, refused := range map[string]bool{
		"# The app\r\nPORT=3000\r\n\r\nexport OPENAI_API_KEY=\"sk-0123456789abcdef\"\r\n": true,
		"[default]\naws_secret_access_key = 0123456789abcdef":                             true,
		"//packages.test/:_authToken=0123456789abcdef":                                    true,
		`{"text": "corp\/0123456789"}`:                                                    true,
		"Tell users to set this:\nOPENAI_API_KEY=sk-your-key-goes-here":                   false,
		"# Solve\nx = 2\nkey = 4":                                                         false,
	} {
		testkit.WriteFile(t, "file", content)
		s := settingsOf(t, "[[probe]]\nname = 'p'\nprompt_file = 'file'", Choices{Key: "corp/0123456789"}, nil)
		if err := s.CheckPrivacy(s.Probes); (err != nil) != refused {
			t.Errorf("%q: %v", content, err)
		}
	}
}
