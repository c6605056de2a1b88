package suite

import (
	"os"
	"strings"
	"testing"
)

func TestControlAsPeopleWriteIt(t *testing.T) {
	for written, want := range map[string]string{
		`true`: ControlOn, `" False "`: ControlOff, `"/health"`: "/health",
		`"https://API.example.com:443/up?x=1"`: "/up?x=1", `"https://api.example.com"`: "/",
		`"http://api.example.com/up"`: "http://api.example.com/up",
		`"health"`:                    "must be true, false, a path", `"//other.example/up"`: "must be true, false, a path", `"ftp://a/b"`: "must be true",
		`"https://me:secret@other.example"`: "takes no user or password",
	} {
		parsed, err := Parse("suite.toml", []byte("[endpoint]\nurl = 'https://api.example.com/v1'\ncontrol = "+written), os.ReadFile)
		if err != nil && !strings.HasPrefix(err.Error(), "suite.toml:3: endpoint.control: "+want) || err == nil && parsed.Endpoint.Control != want {
			t.Errorf("control = %s: got %q, %v", written, parsed.Endpoint.Control, err)
		}
	}
}
