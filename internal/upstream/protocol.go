package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

const (
	maxRequestBytes = 64 << 20
	bytesPerToken   = 4
)

type chatRequest struct {
	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	Messages []struct {
		Content json.RawMessage `json:"content"`
	} `json:"messages"`
	MaxTokens           int  `json:"max_tokens"`
	MaxCompletionTokens int  `json:"max_completion_tokens"`
	Logprobs            bool `json:"logprobs"`
	TopLogprobs         int  `json:"top_logprobs"`
}

func (r chatRequest) tokenLimit() int { return cmp.Or(r.MaxCompletionTokens, r.MaxTokens) }

func (r chatRequest) promptTokens() int {
	size := 0
	for _, message := range r.Messages {
		size += len(message.Content)
	}
	return max(1, size/bytesPerToken)
}

// events holds the text of one answer's events, so that nothing is encoded
// between a deadline and its write.
type events struct {
	role, first, content, finish, usage []byte
}

const endMarker = "data: [DONE]\n\n"

func newEvents(serial uint64, model string, request chatRequest, script script) events {
	chunks := script.chunks
	quotedModel, _ := json.Marshal(model) // A string always encodes.
	event := func(fields string) []byte {
		return fmt.Appendf(nil, `data: {"id":"chatcmpl-simulated-%d","object":"chat.completion.chunk","model":%s,%s}`+"\n\n",
			serial, quotedModel, fields)
	}
	reason := "stop"
	if chunks == request.tokenLimit() {
		reason = "length"
	}
	prompt := request.promptTokens()
	return events{
		role:    event(`"choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]`),
		first:   event(`"choices":[{"index":0,"delta":{"content":"tok "},` + script.logprobs + `"finish_reason":null}]`),
		content: event(`"choices":[{"index":0,"delta":{"content":"tok "},"finish_reason":null}]`),
		finish:  event(`"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]`),
		usage: event(fmt.Sprintf(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`,
			prompt, chunks, prompt+chunks)),
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"message": message}})
}
