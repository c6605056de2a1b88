package render

import (
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

var (
	// chatMarkup swaps what starts a mention or a link, in Slack and in the chats that take its
	// messages, for a character that looks like it. Backticks alone do not keep a URL from being linked.
	chatMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "＠", "#", "＃", "~", "∼", "](", "] (")
	hostDot    = regexp.MustCompile(`[.。．｡](\pL)`)
	schemeEnd  = regexp.MustCompile(`:(\S)`)
)

// maxChatLine keeps a message of a few lines within the 2,000 characters that Discord allows.
const maxChatLine = 250

// Chat writes a document's headline, paragraphs, lists and links as the text of a Slack message.
// Only a Link becomes a link, and nothing a mention.
func Chat(document Document) string {
	lines := []string{chatIcons[document.Tone] + chatText(document.Headline)}
	for _, block := range document.Blocks {
		switch block := block.(type) {
		case Paragraph:
			lines = append(lines, chatText(string(block)))
		case List:
			for _, item := range block {
				lines = append(lines, "• "+chatText(item))
			}
		case Link:
			lines = append(lines, "<"+block.URL+"|"+chatText(block.Text)+">")
		}
	}
	return strings.Join(lines, "\n")
}

var chatIcons = map[Tone]string{Good: "✅ ", Warning: "⚠️ ", Bad: "❌ "}

func chatText(text string) string {
	if runes := []rune(text); len(runes) > maxChatLine {
		if text = string(runes[:maxChatLine]) + "…"; strings.Count(text, "`")%2 == 1 {
			text += "`"
		}
	}
	text = hostDot.ReplaceAllString(safe.Line(text), "․$1")
	return chatMarkup.Replace(schemeEnd.ReplaceAllString(text, "∶$1"))
}
