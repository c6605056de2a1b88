package render

import (
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

var (
	markupEscaper = strings.NewReplacer(
		`\`, `\\`, `*`, `\*`, `_`, `\_`, `[`, `\[`, `]`, `\]`, `~`, `\~`, `#`, `\#`, `$`, `\$`,
		`<`, `&lt;`, `>`, `&gt;`, `&`, `&amp;`, `|`, `&#124;`,
	)
	// Only code spans still hold a bare pipe. A backslash before it would undo its escape.
	cellEscaper = strings.NewReplacer(`\|`, `\ \|`, `|`, `\|`)
	linkEscaper = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C")

	// GitHub makes mentions, links, issue references and emoji of these after it
	// has parsed the Markdown, so no escape stops it. A code span does.
	activeWord = regexp.MustCompile(`(?i)\S*(?:@|://|www\.|mailto:|#\d|\bGH-\d|:[a-z_+-][\w+-]*:)(?:\S*[^\s.,:;])?`)
	listMarker = regexp.MustCompile(`^(\d*)([-+.)])([ -]|$)`)
)

// inertSpans splits a sentence so that all that GitHub could act on lies in code spans.
func inertSpans(sentence string) []span {
	var spans []span
	for _, s := range splitSpans(strings.TrimSpace(safe.Line(sentence))) {
		if s.code {
			spans = append(spans, s)
			continue
		}
		plain := strings.ReplaceAll(s.text, "`", "'")
		spans = append(spans, splitSpans(activeWord.ReplaceAllString(plain, "`$0`"))...)
	}
	return spans
}

func markdownInline(sentence string) string {
	var out strings.Builder
	for _, s := range inertSpans(sentence) {
		touchesWord := out.Len() > 0 && !strings.HasSuffix(out.String(), " ")
		switch {
		case !s.code:
			out.WriteString(markupEscaper.Replace(s.text))
		case touchesWord && activeWord.MatchString(s.text):
			// A backtick is legal in an address, so some parsers would link across it.
			out.WriteString("` " + s.text + " `")
		default:
			out.WriteString("`" + s.text + "`")
		}
	}
	return out.String()
}

// markdownLine escapes a sentence that starts a line, where it could open a list or a rule.
func markdownLine(sentence string) string {
	return listMarker.ReplaceAllString(markdownInline(sentence), `$1\$2$3`)
}

// summaryInline escapes a sentence for a <summary>, inside which Markdown is not parsed.
func summaryInline(sentence string) string { return htmlSpans(inertSpans(sentence)) }
