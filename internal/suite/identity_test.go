package suite

import (
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestIdentity(t *testing.T) {
	for _, patterns := range []string{`[" gpt-x-* "]`, `"gpt-x-*"`} {
		file, err := Parse("suite", []byte("[identity]\nsame_model = "+patterns), nil)
		testkit.Must(t, err)
		if !file.Identity.Fingerprint || !slices.Equal(file.Identity.SameModel, []string{"gpt-x-*"}) {
			t.Errorf("%s gives %+v", patterns, file.Identity)
		}
	}
}

func TestPatternsThatWouldJoinNothing(t *testing.T) {
	for patterns, want := range map[string]string{
		`"gpt-x-1", "gpt-x-2"`:               "matches only itself",
		`""`:                                 "matches only itself",
		`"^gpt-x-.*$"`:                       "regular expression",
		`"` + strings.Repeat("*", 257) + `"`: "the limit is 256",
		strings.Repeat(`"a*",`, 101):         "the limit is 100",
	} {
		_, err := Parse("suite", []byte("[identity]\nsame_model = ["+patterns+"]"), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s gives %v", patterns, err)
		}
	}
}
