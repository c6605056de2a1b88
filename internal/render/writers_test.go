package render

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

func sampleDocument() Document {
	return Document{Tone: Bad, Headline: "`chat` got slower.", Blocks: []Block{
		Table{Header: []string{"Model", "TTFT"}, Rows: []Row{
			{Tone: Bad, Cells: []string{"`模型`", "1,200 ms"}},
			{Cells: []string{"`small`", words.Missing}},
		}},
		List{"one", "two"},
		Preformatted("tokenlag record"),
		Link{Text: "The run", URL: "https://example.com/a(b)"},
		Figure{HTML: "<svg></svg>"},
		Details{Summary: "More", Blocks: []Block{Paragraph("folded")}},
	}}
}

func textOf(t testing.TB, document Document, style TextStyle) string {
	t.Helper()
	var out strings.Builder
	if err := WriteText(&out, document, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextAlignsColumnsAndFoldsDetails(t *testing.T) {
	want := "`chat` got slower.\n\n" +
		"Model      TTFT\n模型   1,200 ms\nsmall         –\n\n" +
		"- one\n- two\n\n    tokenlag record\n\nThe run: https://example.com/a(b)\n\nAdd --details for: More\n"
	if diff := cmp.Diff(want, textOf(t, sampleDocument(), TextStyle{})); diff != "" {
		t.Error(diff)
	}
	unfolded := textOf(t, sampleDocument(), TextStyle{Unfold: true, Color: true})
	if !strings.HasSuffix(unfolded, "folded\n") || !strings.Contains(unfolded, ansiOfTone[Bad]) {
		t.Errorf("want colour and the details, got %q", unfolded)
	}
}

func TestMarkdownLayout(t *testing.T) {
	want := "### ❌ `chat` got slower.\n\n" +
		"| Model | TTFT |\n| --- | --: |\n| **`模型`** | **1,200 ms** |\n| `small` | – |\n\n" +
		"- one\n- two\n\n```text\ntokenlag record\n```\n\n[The run](https://example.com/a%28b%29)\n\n" +
		"<details><summary>More</summary>\n\nfolded\n\n</details>\n"
	if diff := cmp.Diff(want, Markdown(sampleDocument(), 0)); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdownOverTheLimitDropsDetailAndKeepsTheVerdict(t *testing.T) {
	document := Document{Headline: "Regression.", Blocks: []Block{
		Paragraph(strings.Repeat("table ", 100)),
		Details{Summary: "More", Blocks: []Block{Paragraph(strings.Repeat("detail ", 50))}},
		Paragraph("Next step."),
	}}
	for limit, keepsTable := range map[int]bool{800: true, 200: false} {
		got := Markdown(document, limit)
		if len(got) > limit || strings.Contains(got, "<details>") || strings.Contains(got, "table") != keepsTable ||
			!strings.HasPrefix(got, "### Regression.") || !strings.Contains(got, "Next step.\n\n"+droppedNotice) {
			t.Errorf("at %d bytes:\n%s", limit, got)
		}
	}
}

var hostileText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"`", "```", "|", `\`, "\n", "\r", " ", "    ", "x", "**", "_", "~~", "- ", "1. ", "---", "# ", "> ", "&#64;me",
		"@octocat", "#12", "https://example.com", "www.example.com", "a@example.com", "[a](b)", "![a](b)",
		"<img src=x>", "</details>", "<!--", "::error::", "##[error]", "\x1b[2J",
	}), 0, 6).Draw(t, "pieces")
	return strings.Join(pieces, "")
})

func documentAround(text string) Document {
	return Document{Headline: "a " + text, Blocks: []Block{
		Paragraph(text + " a"),
		List{text + " a " + safe.Code("m"+text)},
		Table{Header: []string{"a", "b"}, Rows: []Row{{Cells: []string{"a" + text, safe.Code("m" + text)}}}},
		Preformatted(text),
		Details{Summary: text, Blocks: []Block{Paragraph("a")}},
	}}
}

func TestHostileTextStaysTextInMarkdown(t *testing.T) {
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	code, tag := regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`), regexp.MustCompile(`<[^ >]*`)
	outsideCode := func(text string) string {
		var page bytes.Buffer
		if err := gfm.Convert([]byte(Markdown(documentAround(text), 0)), &page); err != nil {
			t.Fatal(err)
		}
		return code.ReplaceAllString(page.String(), "")
	}
	want := tag.FindAllString(outsideCode("x"), -1)
	rapid.Check(t, func(t *rapid.T) {
		page := outsideCode(hostileText.Draw(t, "text"))
		if diff := cmp.Diff(want, tag.FindAllString(page, -1)); diff != "" {
			t.Fatalf("the text changed the page's elements:\n%s\n%s", diff, page)
		}
		if strings.Contains(page, "@") || strings.Contains(page, "#12") {
			t.Fatalf("a mention or a reference stands outside code:\n%s", page)
		}
	})
}

func TestHostileTextIsNoCommandInALog(t *testing.T) {
	command := regexp.MustCompile(`(?m)^\s*::|##\[|[\x1b\r]`)
	rapid.Check(t, func(rt *rapid.T) {
		text := hostileText.Draw(rt, "text")
		var encoded bytes.Buffer
		var decoded string
		if err := writeJSON(&encoded, text); err != nil || json.Unmarshal(encoded.Bytes(), &decoded) != nil || decoded != text {
			rt.Fatalf("JSON %s does not decode to %q", encoded.String(), text)
		}
		document := documentAround(text)
		for _, log := range []string{textOf(t, document, TextStyle{Unfold: true}), Markdown(document, 0), encoded.String()} {
			if command.MatchString(log) {
				rt.Fatalf("the output holds a command:\n%q", log)
			}
		}
	})
}
