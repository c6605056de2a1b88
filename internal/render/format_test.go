package render

import (
	"math"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// everyForm is a result that has every format.
type everyForm struct {
	Answer int `json:"answer"`
}

func (everyForm) Document() Document {
	return Document{Headline: "words", Blocks: []Block{Paragraph("own")}}
}
func (everyForm) Page() Document {
	return Document{Headline: "pictures", Blocks: []Block{Paragraph("own")}}
}

func (everyForm) Sheet() [][]Cell { return [][]Cell{Texts("-a", "b"), Numbers(-1.5, math.NaN())} }

func (everyForm) Gauges() []Gauge {
	var gauges Gauges
	wait := Gauge{Name: "a.wait", Help: "Help.", Unit: Seconds}
	gauges.Add(wait, 0.5, Label{"probe", "x\ny"}, Label{"arm", ""})
	gauges.Add(wait, 0.6, Label{"probe", "x\ty"})
	gauges.Add(wait, math.NaN())
	gauges.Add(Gauge{Name: "a.runs", Help: "Runs."}, 3)
	return gauges.All
}

func (everyForm) Tests() (string, []Test) {
	return "suite", []Test{
		{Name: "a", Details: &Document{Headline: "<fine>"}}, {Name: "b", Status: Failed, Kind: "slow", Message: "two\nlines"},
		{Name: "c", Status: Errored}, {Name: "d", Status: Errored}, {Name: "e", Status: Skipped},
	}
}

func TestEachFormatWritesItsFormOfTheResult(t *testing.T) {
	want := map[string][]string{
		"text":     {"words\n\nfirst\n\nown\n\nlast\n"},
		"json":     {`"answer": 42`},
		"markdown": {"### words\n\nfirst\n\nown\n\nlast\n"},
		"html":     {"<title>pictures", "first", "own", "last"},
		"junit": {
			`<testsuites name="suite" tests="5" failures="1" errors="2">`, `<testsuite name="suite" tests="5" failures="1" errors="2" skipped="1">`,
			`<failure type="slow" message="two lines">`, "&lt;fine&gt;",
		},
		"prometheus": {"# HELP a_wait_seconds Help.\n# TYPE a_wait_seconds gauge\na_wait_seconds{probe=\"x y\"} 0.5\n# HELP a_runs", "\na_runs 3\n"},
		"csv":        {"'-a,b\n-1.5,\n"},
	}
	output := Output{Result: everyForm{42}, Before: []Block{Paragraph("first")}, After: []Block{Paragraph("last")}}
	for _, format := range formats {
		if !format.Fits(output.Result) || want[format.Name] == nil {
			t.Fatalf("this test lacks the format %s", format.Name)
		}
		var out strings.Builder
		testkit.Must(t, format.Write(&out, output))
		testkit.WantIn(t, out.String(), want[format.Name]...)
	}
}

func TestAPlainResultHasOnlyTheCommonFormats(t *testing.T) {
	result := Plain([]int{7}, Document{Headline: "words"})
	var names []string
	var out strings.Builder
	for _, format := range FormatsOf(result) {
		names = append(names, format.Name)
		testkit.Must(t, format.Write(&out, Output{Result: result}))
	}
	if got := strings.Join(names, " "); got != "text json markdown html" {
		t.Errorf("its formats are %s", got)
	}
	testkit.WantIn(t, out.String(), "[\n  7\n]\n", "<title>words")
}
