package probe

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const (
	// Servers echo a key or a prompt cut short or masked in part, so any run
	// of this many bytes from one is removed.
	secretRun = 6
	promptRun = 12

	maxQuoteBytes = 240
)

// quote makes a server's text fit to show: brief, on one line, and without anything that was sent or answered.
func (x *exchange) quote(text string) string {
	if text == "" {
		return ""
	}
	private, known := x.privateTexts()
	if !known {
		return safe.Removed
	}
	return redact(withoutData(x.masked(text)), x.allSecrets(), private)
}

// WithMask has mask take the server's own secrets out of whatever the client quotes from it.
func WithMask(mask func(string) string) Option { return func(c *Client) { c.mask = mask } }

func (c *Client) masked(text string) string {
	if c.mask == nil {
		return text
	}
	return c.mask(text)
}

var (
	// dataStart opens an object, as JSON or Python writes it, or a sentence that is assigned, as in raw='Sure, I'. It takes the key.
	dataStart = regexp.MustCompile(`\{\s*\\*["']([^"'\\]*)|\b(\w+)=\\*["'][^"'\s]*\s`)
	errorKey  = regexp.MustCompile(`(?i)^(error|message|detail|code|type|object|status)$`)
)

// withoutData cuts a message where it starts to quote data, such as a tool call that the
// server could not parse and so never streamed. Another server's error, as a gateway wraps it, stays.
func withoutData(text string) string {
	for _, found := range dataStart.FindAllStringSubmatchIndex(text, -1) {
		if key := dataStart.ExpandString(nil, "$1$2", text, found); !errorKey.Match(key) {
			return text[:found[0]] + safe.Removed
		}
	}
	return text
}

// hideSecrets is quote for text that cannot hold the prompt.
func (c *Client) hideSecrets(text string) string { return redact(text, c.allSecrets(), nil) }

func (c *Client) allSecrets() []string {
	return slices.Concat(c.renewable.recentKeys(), c.session.loginSecrets(), c.secrets)
}

// allSecrets adds what the set-up gave this user.
func (x *exchange) allSecrets() []string { return append(x.Client.allSecrets(), x.user.secrets...) }

// withoutCredentials keeps a secret that a server echoed out of a name that goes to the ledger.
func (x *exchange) withoutCredentials(name string) string { return x.without(x.user.secrets, name) }

func (c *Client) withoutCredentials(name string) string { return c.without(nil, name) }

// without removes the client's secrets from a name, and some more.
func (c *Client) without(more []string, name string) string {
	if len(name) < suite.LongSecret {
		return name
	}
	for _, secret := range append(c.allSecrets(), more...) {
		if len(secret) >= suite.LongSecret && strings.Contains(name, secret) && !c.namesModel(secret) {
			name = strings.ReplaceAll(name, secret, safe.Removed)
		}
	}
	// A served app's short key, such as "ollama", may well be part of a model's real name.
	masked := c.masked(name)
	if len(name)-len(strings.ReplaceAll(masked, safe.Removed, "")) >= suite.LongSecret {
		return masked
	}
	return name
}

// namesModel reports whether a value from the environment or the URL only chooses the model.
func (c *Client) namesModel(value string) bool {
	for _, fields := range []map[string][]string{c.header, c.api.URL.Query()} {
		for name, values := range fields {
			if modelField.MatchString(name) && !suite.IsSecretName(name) && slices.Contains(values, value) {
				return true
			}
		}
	}
	return value != c.key && strings.Contains(c.api.Model, value)
}

var modelField = regexp.MustCompile(`(?i)model|deployment`)

func redact(text string, secrets, prompts []string) string {
	text = oneLine(text)
	// The text is cut only after the search, so that no secret is left as a stump too short to find.
	hidden, lower := make([]bool, len(text)), foldCase(text)
	for _, at := range encoded.FindAllStringIndex(text, maxQuoteBytes) {
		markWords(hidden, text, at[0], at[1])
	}
	for _, secret := range secrets {
		markEchoes(hidden, lower, secret, secretRun)
	}
	var long []string
	for _, prompt := range prompts {
		if len(oneLine(prompt)) < promptRun {
			markEchoes(hidden, lower, prompt, promptRun)
		} else {
			long = append(long, prompt)
		}
	}
	// One search serves them all, however many they are.
	joined := strings.Join(long, "\x00")
	markEchoes(hidden, lower, joined, promptRun)
	markExcerpts(hidden, text, joined)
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

// encoded matches what no reader can use and any reader can decode: escapes beyond ASCII, and base64 that is longer than an ID.
var encoded = regexp.MustCompile(`(?i)\\x[89a-f][\da-f]|\\ud[89ab]|&#(\d{3}|x[\da-f]{3})|[a-z\d+/]{65}`)

// foldCase is text in lower case, with each letter at its old place.
func foldCase(text string) string {
	folded := []byte(text)
	for i, r := range text {
		if lower := unicode.ToLower(r); lower != r && utf8.RuneLen(lower) == utf8.RuneLen(r) {
			utf8.EncodeRune(folded[i:], lower)
		}
	}
	return string(folded)
}

// markEchoes marks each word of text, which is in lower case, that shares a run of bytes with private, as it is or escaped.
func markEchoes(hidden []bool, text, private string, run int) {
	if private == "" || text == "" {
		return
	}
	for _, form := range spellings(private, text) {
		form = foldCase(form)
		size := min(run, len(form))
		for i := 0; size > 0 && i+size <= len(text) && i < maxQuoteBytes; i++ {
			// A text shorter than the run is an echo only as a word of its own.
			if strings.Contains(form, text[i:i+size]) && (size == run || standsAlone(text, i, i+size)) {
				markWords(hidden, text, i, i+size)
			}
		}
	}
}

// spellings returns private as it is, and in each escaped form of which the message shows a sign.
func spellings(private, message string) []string {
	forms := []string{oneLine(private)}
	if strings.Contains(message, `\`) {
		unquoted := func(literal string) string { return literal[1 : len(literal)-1] }
		forms = append(forms, unquoted(strconv.Quote(private)), unquoted(strconv.QuoteToASCII(private)))
	}
	if strings.ContainsAny(message, "%+") {
		forms = append(forms, url.QueryEscape(private), url.PathEscape(private))
	}
	if strings.Contains(message, "&") {
		forms = append(forms, html.EscapeString(private))
	}
	return forms
}

var (
	alphanumeric = regexp.MustCompile(`[\pL\pN]{4,}`)
	inQuotes     = regexp.MustCompile(`\B['"]([^'"]{3,})['"]\B`)
)

// markExcerpts marks what private also has and is telling however short: a word with a digit, or what the server put in quotes.
func markExcerpts(hidden []bool, text, private string) {
	for _, at := range alphanumeric.FindAllStringIndex(text, maxQuoteBytes) {
		if word := text[at[0]:at[1]]; strings.ContainsAny(word, "0123456789") && strings.Contains(private, word) {
			markWords(hidden, text, at[0], at[1])
		}
	}
	for _, at := range inQuotes.FindAllStringSubmatchIndex(text, maxQuoteBytes) {
		if quoted := text[at[2]:at[3]]; !slices.Contains(protocolWords, quoted) && strings.Contains(private, quoted) {
			markWords(hidden, text, at[2], at[3])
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
