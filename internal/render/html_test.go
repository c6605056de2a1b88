package render

import (
	"html"
	"regexp"
	"strings"
	"testing"
)

const markupName = `<img src=x onerror="alert(1)"></script>`

func renderHTML(t *testing.T, document Document) string {
	t.Helper()
	var page strings.Builder
	if err := WriteHTML(&page, document); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestHTMLShowsEveryKindOfBlockAsText(t *testing.T) {
	page := renderHTML(t, Document{Tone: Bad, Headline: "`" + markupName + "`", Blocks: []Block{
		Heading(markupName),
		Paragraph(markupName),
		List{markupName},
		Preformatted(markupName),
		Table{Header: []string{markupName, "p50"}, Rows: []Row{{Tone: Bad, Cells: []string{markupName, "12 ms"}}}},
		Details{Summary: markupName, Blocks: []Block{Figure{Caption: markupName, HTML: "<svg></svg>"}}},
	}})
	// The headline stands twice: it is also the title.
	if got := strings.Count(page, html.EscapeString(markupName)); got != 10 {
		t.Errorf("the name stands escaped %d times, want 10", got)
	}
	if strings.Contains(page, "<img") {
		t.Error("the name became markup")
	}
	for _, want := range []string{`<header class="bad">`, `<h1><code>`, `<tr class="bad">`, `<td class="num">12 ms`, `<svg></svg></figure>`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestHTMLPolicyNamesThePagesOwnStyleAndScript(t *testing.T) {
	page := renderHTML(t, Document{Headline: "Nothing changed."})
	policy := html.UnescapeString(regexp.MustCompile(`Policy" content="([^"]*)"`).FindStringSubmatch(page)[1])
	for _, element := range []string{"style", "script"} {
		source := regexp.MustCompile(`(?s)<` + element + `>(.*)</` + element + `>`).FindStringSubmatch(page)[1]
		if want := element + "-src " + policyHash(source); !strings.Contains(policy, want) {
			t.Errorf("policy %q lacks %q", policy, want)
		}
	}
}
