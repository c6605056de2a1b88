package setting

import "testing"

func TestAPlaceSpellsOnlyWhatItsReaderCanGive(t *testing.T) {
	for _, c := range []struct {
		place Place
		name  Name
		want  string
	}{
		{Terminal, URL, "url in [endpoint] (or `--url`)"},
		{Workflow, URL, "url in [endpoint] (or the `url` input)"},
		{LoadCommand, Probes, "`--probe`"},
		{Workflow, Reset, "`reset: true`"},
		{LoadCommand, Rate, "rate in [load] (or `--rate`)"},
		{Terminal, Rate, "rate in [load]"},
		{Workflow, Rate, "rate in [load]"},
		{Terminal, Key("url", "[endpoints.eu]"), "url in [endpoints.eu]"},
		{Terminal, APIKey("EU_KEY"), "EU_KEY"},
	} {
		if got := c.place.Spell(c.name); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
