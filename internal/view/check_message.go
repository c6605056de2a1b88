package view

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Message is a check in a few lines, for a chat. A pass is told only as the end of trouble. where names the
// repository. redact removes secrets, which could not be found once the text is cut and escaped for a chat.
func (c Check) Message(where string, redact func(string) string) render.Document {
	const mostCauses = 3
	document := render.Document{Tone: c.tone(), Headline: redact(c.Headline())}
	if c.Verdict == gate.Pass {
		document.Headline = "Resolved. " + document.Headline
	}
	troubled := slices.DeleteFunc(c.byGravity(), func(p judged) bool { return p.Verdict == gate.Pass || c.inHeadline(p.ProbeResult) })
	var causes render.List
	for _, probe := range troubled[:min(len(troubled), mostCauses)] {
		causes = append(causes, redact(safe.Code(probe.Name)+": "+probe.Cause.String()))
	}
	if rest := len(troubled) - len(causes); rest > 0 {
		causes = append(causes, "And "+words.Plural(rest, "more probe")+".")
	}
	if c.Round.Tag != "" {
		where += " at " + safe.Code(c.Round.Tag)
	}
	document.Add(causes, render.Paragraph(redact("The latency check of "+where+".")))
	return document
}
