package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// Work is what a probe asks for, with its shape and generated text filled in.
//
// Committed baselines hold a hash of its JSON form. Never rename or reorder a
// field, and leave a new one out of the JSON while it has its default.
type Work struct {
	System      string         `json:"system,omitempty"`
	Messages    []Message      `json:"messages"`
	Tools       []Tool         `json:"tools,omitempty"`
	RequireTool bool           `json:"require_tool,omitempty"`
	MaxTokens   int            `json:"max_tokens"`
	Temperature float64        `json:"temperature,omitempty"`
	ExtraBody   map[string]any `json:"extra_body,omitempty"`
	Cache       string         `json:"cache"`
	// Schema is that of a structured answer.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Turns and Users are 0 where there is just one. Turn says, from 1, which this is, and its hashes are then those of whole.
	Turns int `json:"turns,omitempty"`
	Users int `json:"users,omitempty"`
	Turn  int `json:"-"`
	// OwnTemperature tells one that the user chose from a shape's, which is left out for a model that takes none.
	OwnTemperature bool `json:"-"`
	// Line says, from 1, which prompt of a sample this is, and FileLine where it stands. Its hashes are then those of whole.
	Line, FileLine int `json:"-"`
	whole          *Work
}

// Work resolves the probe. Its zero fields take their defaults.
func (p Probe) Work() Work {
	if p.Sample != nil {
		return p.sampleWork()
	}
	shape := shapes[p.Shape]
	work := Work{
		System:         p.System,
		Messages:       p.Messages,
		RequireTool:    p.ToolChoice == toolChoiceRequired,
		MaxTokens:      cmp.Or(p.MaxTokens, shape.maxTokens, defaultMaxTokens),
		Temperature:    cmp.Or(p.Temperature, shape.temperature),
		OwnTemperature: p.Temperature != 0,
		Schema:         shape.schema,
		ExtraBody:      p.ExtraBody,
		Cache:          cmp.Or(p.Cache, CacheBust),
	}
	for len(work.Messages) > 0 && work.Messages[0].Role == RoleSystem {
		work.System = strings.TrimPrefix(work.System+"\n\n"+work.Messages[0].Content, "\n\n")
		work.Messages = work.Messages[1:]
	}
	if len(work.Messages) == 0 {
		work.Messages = []Message{{Role: RoleUser, Content: p.promptText(shape)}}
	}
	for _, table := range p.Tools {
		if tool, err := readTool(table); err == nil { // validate has refused the others.
			work.Tools = append(work.Tools, tool)
		}
	}
	if len(work.Tools) == 0 {
		work.Tools = shape.tools
	}
	if p.UserCount() > 1 {
		work.Users = p.UserCount()
	}
	if p.TurnCount() > 1 {
		return p.atTurn(work)
	}
	return work
}

func (p Probe) promptText(shape shape) string {
	prompt := cmp.Or(p.Prompt, shape.prompt)
	if questions := p.questions(); len(questions) > 0 {
		prompt = questions[0]
	}
	size := cmp.Or(p.PromptTokens, shape.promptTokens)
	if size == 0 {
		return prompt
	}
	question := cmp.Or(prompt, documentQuestion)
	return generateDocument(size-EstimateTokens(len(question))) + "\n\n" + question
}

// Prompt returns the text of the messages, one after the other.
func (w Work) Prompt() string {
	contents := make([]string, len(w.Messages))
	for i, message := range w.Messages {
		contents[i] = message.Content
	}
	return strings.Join(contents, "\n")
}

// PromptSHA identifies the prompt.
func (w Work) PromptSHA() string { return shortHash([]byte(cmp.Or(w.whole, &w).Prompt())) }

// RequestSHA identifies the whole of the work.
func (w Work) RequestSHA() string {
	encoded, _ := json.Marshal(cmp.Or(w.whole, &w)) // validate has refused what JSON cannot hold.
	return shortHash(encoded)
}

// InputTokens estimates the size of the request.
func (w Work) InputTokens() int {
	size := len(w.System) + len(w.Schema)
	for _, message := range w.Messages {
		size += len(message.Content)
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	for _, tool := range w.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return EstimateTokens(size)
}

// bytesPerToken is the usual rule of thumb for English text.
const bytesPerToken = 4

// EstimateTokens guesses how many tokens a text of that many bytes has.
func EstimateTokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}
