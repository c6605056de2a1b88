package suite

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

// A Probe is one [[probe]]: a fixed request shape.
type Probe struct {
	Name string `toml:"name"`
	// Endpoint names one of [endpoints.NAME], and Model replaces the endpoint's.
	Endpoint string `toml:"endpoint"`
	Model    string `toml:"model"`
	// Shape selects a built-in shape of work, which the other keys may adjust.
	Shape  string `toml:"shape"`
	Prompt string `toml:"prompt"`
	// PromptFile is relative to the suite. The reader puts its text in Prompt.
	PromptFile string `toml:"prompt_file"`
	// PromptTokens asks for a generated document of about that size, put before Prompt.
	PromptTokens int       `toml:"prompt_tokens"`
	Messages     []Message `toml:"messages"`
	System       string    `toml:"system"`
	// Turns make a run one conversation, whose history holds the Answers. ForTurn picks the Turn.
	Turns   []string `toml:"turns"`
	Answers []string `toml:"answers"`
	Turn    int      `toml:"-"`
	// Users makes a run so many requests, or conversations, at once.
	Users int `toml:"users"`
	// The reader puts these three files in System, Tools and Messages.
	SystemFile   string `toml:"system_file"`
	ToolsFile    string `toml:"tools_file"`
	MessagesFile string `toml:"messages_file"`
	// PromptsFile holds a prompt on each line. The reader puts them in Sample, and ForRun picks the Line.
	PromptsFile string  `toml:"prompts_file"`
	Sample      *Sample `toml:"-"`
	Line        int     `toml:"-"`
	// Tools are tables of name, description and parameters, bare or wrapped as OpenAI writes them.
	Tools       []map[string]any `toml:"tools"`
	ToolChoice  string           `toml:"tool_choice"`
	MaxTokens   int              `toml:"max_tokens"`
	Temperature float64          `toml:"temperature"`
	ExtraBody   map[string]any   `toml:"extra_body"`
	Cache       string           `toml:"cache"`
	// Tolerance, unless nil, stands in for that of [gate].
	Tolerance *float64 `toml:"tolerance"`
	// Weight is the probe's share of a load test's mix.
	Weight float64           `toml:"weight"`
	Labels map[string]string `toml:"labels"`
	// Files are those that the request was read from.
	Files []SentFile `toml:"-"`
	// Edit is set when the check compares the suite with an earlier one.
	Edit *Edit `toml:"-"`
}

// A Message is one turn of a conversation.
type Message struct {
	Role    string `toml:"role" json:"role"`
	Content string `toml:"content" json:"content"`
	// Only a JSON file gives an assistant's Calls, and the ID of the call that a tool's message is the ResultOf.
	Calls    []Call `toml:"-" json:"calls,omitempty"`
	ResultOf string `toml:"-" json:"result_of,omitempty"`
}

// The values of a message's role.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// The values of cache.
const (
	CacheBust  = "bust"
	CacheReuse = "reuse"
	CacheCold  = "cold"
)

const (
	toolChoiceAuto     = "auto"
	toolChoiceRequired = "required"

	defaultMaxTokens = 128
	// maxTokensUnset lets validate tell a missing key, whose default depends on the shape, from a 0.
	maxTokensUnset  = math.MinInt32
	maxPromptTokens = 2_000_000
)

func (p *Probe) setDefaults() {
	p.MaxTokens = maxTokensUnset
	p.Cache = CacheBust
	p.Weight = 1
}

// validate also fills in the defaults that depend on the shape.
func (p *Probe) validate() error {
	p.Name, p.Endpoint, p.Model = cmp.Or(p.Name, p.Shape), FirstGiven(p.Endpoint), FirstGiven(p.Model)
	if p.MaxTokens == maxTokensUnset {
		p.MaxTokens = cmp.Or(shapes[p.Shape].maxTokens, defaultMaxTokens)
	}
	return cmp.Or(
		checkChoice("shape", p.Shape, slices.Sorted(maps.Keys(shapes))...),
		p.checkName(),
		p.checkTurns(),
		p.checkFiles(),
		p.checkPrompt(),
		p.checkMessages(),
		p.checkTools(),
		p.checkNumbers(),
		checkTolerance(p.Tolerance),
		checkChoice("cache", p.Cache, CacheBust, CacheReuse, CacheCold),
		checkExtraBody(p.ExtraBody),
	)
}

func (p *Probe) checkName() error {
	if strings.TrimSpace(p.Name) == "" {
		return badKey("name", `every probe needs one, such as name = "short-question"`)
	}
	if strings.ContainsFunc(p.Name, unicode.IsControl) {
		return badKey("name", "%q holds a line break or a control character", p.Name)
	}
	return nil
}

func (p *Probe) checkPrompt() error {
	hasPrompt := strings.TrimSpace(p.Prompt) != ""
	switch {
	case hasPrompt && p.PromptFile != "":
		return badKey("prompt_file", "give prompt or prompt_file, not both")
	case len(p.Messages) > 0 && (hasPrompt || p.PromptFile != "" || p.PromptTokens != 0 || p.Shape != ""):
		return badKey("messages", "cannot be combined with prompt, prompt_file, prompt_tokens or shape")
	case !hasPrompt && !p.asksFromFile() && len(p.Messages)+len(p.Turns) == 0 && p.PromptTokens == 0 && p.Shape == "":
		return badKey("prompt", "probe %q has nothing to ask: "+
			"give prompt, turns, prompt_file, prompts_file, messages, messages_file, prompt_tokens or shape", p.Name)
	}
	return nil
}

func (p *Probe) checkMessages() error {
	begun := false
	for i, message := range p.Messages {
		switch {
		case message.Role != RoleSystem && message.Role != RoleUser && message.Role != RoleAssistant:
			return badKey("messages", "message %d has the role %q; use system, user or assistant", i+1, message.Role)
		case strings.TrimSpace(message.Content) == "":
			return badKey("messages", "message %d has no content", i+1)
		case message.Role == RoleSystem && begun:
			return badKey("messages", "message %d is a system message; those must come first", i+1)
		}
		begun = message.Role != RoleSystem
	}
	if len(p.Messages) > 0 && !begun {
		return badKey("messages", "add a user message after the system message")
	}
	return nil
}

func (p *Probe) checkTools() error {
	for i, table := range p.Tools {
		if _, err := readTool(table); err != nil {
			return badKey("tools", "tool %d %v", i+1, err)
		}
	}
	return checkChoice("tool_choice", p.ToolChoice, toolChoiceAuto, toolChoiceRequired)
}

func (p *Probe) checkNumbers() error {
	switch {
	case p.MaxTokens < 1 || p.MaxTokens > math.MaxInt32:
		return badKey("max_tokens", "must be from 1 to %d, not %d", math.MaxInt32, p.MaxTokens)
	case p.PromptTokens < 0 || p.PromptTokens > maxPromptTokens:
		return badKey("prompt_tokens", "must be from 1 to %d, not %d", maxPromptTokens, p.PromptTokens)
	case math.IsNaN(p.Temperature) || p.Temperature < 0 || p.Temperature > 2:
		return badKey("temperature", "must be from 0 to 2, not %v", p.Temperature)
	case math.IsNaN(p.Weight) || math.IsInf(p.Weight, 0) || p.Weight <= 0:
		return badKey("weight", "must be a number above 0, not %v", p.Weight)
	}
	return nil
}
