package render

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAServersTextIsNoMentionOrLinkInAChat(t *testing.T) {
	const served = "<!channel> <@U1> @here #general ~town <https://a.example|b> [b](c) www.a.example mailto:a\n&lt;"
	text := Chat(Document{Headline: served, Blocks: []Block{Paragraph(served), List{served}}})
	testkit.WantNotIn(t, text, "<", ">", "@", "#", "~", "://", "](", ".example", "mailto:")
	if lines := strings.Count(text, "\n") + 1; lines != 3 {
		t.Errorf("%d lines, want 3:\n%s", lines, text)
	}
}

func TestAChatKeepsFiguresAndItsOwnLink(t *testing.T) {
	got := Chat(Document{Tone: Bad, Headline: "Slower: `gpt-4.1` takes 1.5 s.", Blocks: []Block{
		List{"`" + strings.Repeat("x", 300) + "`"}, Link{Text: "The run", URL: "https://ci.example/1"},
	}})
	want := "❌ Slower: `gpt-4.1` takes 1.5 s.\n• `" + strings.Repeat("x", maxChatLine-1) + "…`\n<https://ci.example/1|The run>"
	if got != want {
		t.Errorf("got %s", got)
	}
}
