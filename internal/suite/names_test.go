package suite

import (
	"slices"
	"strings"
	"testing"
)

func TestListsOfNamesAsPeopleTypeThem(t *testing.T) {
	for list, want := range map[string][]string{
		"":                      nil,
		"a, b,\r\nc ,":          {"a", "b", "c"},
		`a, "short, cached" ,b`: {"a", "short, cached", "b"},
		"\"a\"\r\n\"b\"\n":      {"a", "b"},
		`say "hi",5" disk`:      {`say "hi"`, `5" disk`},
		`"big" one,"open`:       {`"big" one`, `"open`},
	} {
		if got := SplitNames(list); !slices.Equal(got, want) {
			t.Errorf("SplitNames(%q) = %q", list, got)
		}
	}
}

func FuzzJoinedNamesAreReadBack(f *testing.F) {
	f.Add("short, cached", ` "x" `)
	f.Add(`"`, "a\nb")
	f.Add(`a","b`, " ")
	f.Fuzz(func(t *testing.T, a, b string) {
		a, b = strings.TrimSpace(a), strings.TrimSpace(b) // as a suite and a ledger do
		if got := SplitNames(JoinNames(a, b)); a != "" && b != "" && !slices.Equal(got, []string{a, b}) {
			t.Errorf("%q and %q came back as %q", a, b, got)
		}
	})
}
