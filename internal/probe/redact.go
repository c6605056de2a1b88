package probe

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const (
	// Servers echo a key or a prompt cut short or masked in part, so any run
	// of this many bytes from one is removed.
	secretRun = 6
	promptRun = 12

	// longSecret is too long to be part of a model's name by chance, as the dummy key "ollama" may be.
	longSecret = 12

	maxQuoteBytes = 240
)

// quote makes a server's text fit to show: brief, on one line, and without secrets or the prompt.
func (x *exchange) quote(text string) string {
	private := []string{x.work.System}
	for _, message := range x.work.Messages {
		private = append(private, message.Content)
	}
	for _, tool := range x.work.Tools {
		private = append(private, tool.Description)
	}
	return redact(text, x.allSecrets(), private)
}

// hideSecrets is quote for text that cannot hold the prompt.
func (c *Client) hideSecrets(text string) string { return redact(text, c.allSecrets(), nil) }

func (c *Client) allSecrets() []string { return append(c.renewable.recentKeys(), c.secrets...) }

// withoutCredentials keeps a key that a server echoed out of a name that goes to the ledger.
// Other secrets are left alone, since a header from the environment may well name the model.
func (c *Client) withoutCredentials(name string) string {
	for _, key := range append(c.renewable.recentKeys(), c.key) {
		if len(key) >= longSecret {
			name = strings.ReplaceAll(name, key, safe.Removed)
		}
	}
	return name
}

func redact(text string, secrets, prompts []string) string {
	text = oneLine(text)
	// The text is cut only after the search, so that no secret is left as a stump too short to find.
	hidden := make([]bool, len(text))
	for _, secret := range secrets {
		markEchoes(hidden, text, secret, secretRun)
	}
	for _, prompt := range prompts {
		markEchoes(hidden, text, prompt, promptRun)
	}
	var shown strings.Builder
	for i, r := range text {
		switch {
		case i >= maxQuoteBytes:
			return safe.Line(shown.String() + "…")
		case !hidden[i]:
			shown.WriteRune(r)
		case i == 0 || !hidden[i-1]:
			shown.WriteString(safe.Removed)
		}
	}
	return safe.Line(shown.String())
}

// markEchoes marks each word of text that shares a run of bytes with private, as it is or escaped.
func markEchoes(hidden []bool, text, private string, run int) {
	if private == "" || text == "" {
		return
	}
	escaped := strconv.QuoteToASCII(private)
	for _, form := range []string{oneLine(private), escaped[1 : len(escaped)-1]} {
		size := min(run, len(form))
		for i := 0; size > 0 && i+size <= len(text) && i < maxQuoteBytes; i++ {
			// A text shorter than the run is an echo only as a word of its own.
			if strings.Contains(form, text[i:i+size]) && (size == run || standsAlone(text, i, i+size)) {
				markWords(hidden, text, i, i+size)
			}
		}
	}
}

func standsAlone(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !inWord(before) && !inWord(after)
}

func markWords(hidden []bool, text string, start, end int) {
	for text[start] == ' ' && start < end-1 {
		start++
	}
	for text[end-1] == ' ' && end > start+1 {
		end--
	}
	start = strings.LastIndexByte(text[:start], ' ') + 1
	for i := start; i < len(text) && (i < end || text[i] != ' '); i++ {
		hidden[i] = true
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
