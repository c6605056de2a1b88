package suite

import (
	"net/url"
	"time"
)

// Upstream is the [upstream] table: the model that tokenlag plays, or relays, behind a served app.
type Upstream struct {
	// URL is a real model's base URL. With it, calls are relayed and the script has no use.
	URL string `toml:"url"`
	// HangUp sends further requests that leave early, to see whether the app stops the model.
	HangUp bool `toml:"hang_up"`

	TTFT time.Duration `toml:"ttft"`
	Gap  time.Duration `toml:"gap"`
	// PerToken is added to TTFT for each prompt token that is not cached.
	PerToken time.Duration `toml:"per_token"`
	// Tokens is the length of a text answer.
	Tokens int `toml:"tokens"`
	// ToolSteps is how many times the model calls a tool before it answers, where tools are offered.
	ToolSteps int `toml:"tool_steps"`
	// Tool is the one to call where it is offered.
	Tool string `toml:"tool"`
}

// The limits of a script, far above any real model's figures.
const (
	maxScriptedWait     = 10 * time.Minute
	maxScriptedPerToken = time.Second
	maxScriptedTokens   = 100_000
	maxToolSteps        = 100
)

// DefaultUpstream returns what an empty [upstream] table means: the pace of a quick hosted model.
func DefaultUpstream() Upstream {
	return Upstream{
		TTFT: 300 * time.Millisecond, Gap: 10 * time.Millisecond, PerToken: 100 * time.Microsecond, Tokens: 30, ToolSteps: 1, HangUp: true,
	}
}

// Scripted reports whether tokenlag answers the app's calls itself.
func (u Upstream) Scripted() bool { return u.URL == "" }

func (u *Upstream) setDefaults() { *u = DefaultUpstream() }

func (u *Upstream) validate() error {
	switch {
	case !u.Scripted():
		return u.checkRelay()
	case u.TTFT < 0 || u.TTFT > maxScriptedWait:
		return badKey("ttft", `must be from 0 to 10 minutes, such as "300ms"`)
	case u.Gap < 0 || u.Gap > maxScriptedWait:
		return badKey("gap", `must be from 0 to 10 minutes, such as "10ms"`)
	case u.PerToken < 0 || u.PerToken > maxScriptedPerToken:
		return badKey("per_token", `must be from 0 to 1 second, such as "0.1ms"`)
	case u.Tokens < 1 || u.Tokens > maxScriptedTokens:
		return badKey("tokens", "must be from 1 to %d", maxScriptedTokens)
	case u.ToolSteps < 0 || u.ToolSteps > maxToolSteps:
		return badKey("tool_steps", "must be from 0 to %d", maxToolSteps)
	}
	return nil
}

// checkRelay quotes no value, since a URL may hold a key.
func (u *Upstream) checkRelay() error {
	address, err := url.Parse(u.URL)
	script := *u
	script.URL, script.HangUp = "", true
	switch {
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "":
		return badKey("url", `must be the model's base URL, such as "https://api.openai.com/v1"`)
	case address.User != nil:
		return badKey("url", "takes no user or password: the app sends its own key")
	case script != DefaultUpstream():
		return badKey("url", "relays to a real model, which follows no script: remove url, or the other keys of [upstream]")
	}
	return nil
}

// A prompt that no cache may have seen starts with so many digits and this note. The model behind an app knows a request by them.
const (
	// PrefixDigits is twelve because tokenizers cut digits into ones or threes, so that these always make the same number of tokens.
	PrefixDigits = 12
	PrefixNote   = " (ignore this number)"
)
