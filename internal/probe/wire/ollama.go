package wire

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// ollama is Ollama's native API.
type ollama struct{}

func init() { codecs[protocol.Ollama] = ollama{} }

const (
	ollamaPath        = "/api/chat"
	ollamaFingerprint = "fp_ollama"
)

var (
	ollamaRoutes = regexp.MustCompile(`(/api(/chat)?|/v1(/chat/completions|/messages|/responses)?)$`)
	weightsFile  = regexp.MustCompile(`(?m)^(?:FROM|ADAPTER) .*sha256[-:]([0-9a-f]{64})`)
)

func (ollama) complete(address *url.URL, _ string) {
	setPath(address, ollamaRoot(address)+ollamaPath)
}

func ollamaRoot(address *url.URL) string {
	return ollamaRoutes.ReplaceAllString(trimmedPath(address), "")
}

// OllamaURL returns the URL of another route of the same Ollama server, such as /api/tags.
func OllamaURL(address *url.URL, route string) *url.URL {
	other := *address
	setPath(&other, ollamaRoot(address)+route)
	return &other
}

// IsOllama reports whether Ollama gave the answer, on its own route or a compatible one.
func (a *API) IsOllama(answer *Answer) bool {
	return a.Protocol.Name == protocol.Ollama || answer.Signals[signalFingerprint] == ollamaFingerprint ||
		a.Protocol.Name != protocol.Custom && a.URL.Port() == protocol.OllamaPort
}

// An OllamaModel is an entry in the list that /api/tags or /api/ps returns.
type OllamaModel struct {
	Listed bool
	// Digest is that of the model's manifest.
	Digest string
	// HasFile is false for a model that runs in Ollama's cloud.
	HasFile bool
}

// FindOllamaModel looks for a model in such a list.
func FindOllamaModel(list []byte, name string) OllamaModel {
	entry := ollamaEntry(list, name)
	digest := keep(entry.Get("digest").Str, maxNameBytes)
	return OllamaModel{Listed: entry.Exists(), Digest: digest, HasFile: entry.Get("details.format").Str == "gguf"}
}

func ollamaEntry(list []byte, name string) (found gjson.Result) {
	each(gjson.GetBytes(list, "models"), func(entry gjson.Result) {
		for _, listed := range []string{entry.Get("name").Str, entry.Get("model").Str} {
			if strings.EqualFold(listed, name) || strings.EqualFold(listed, name+":latest") {
				found = entry
			}
		}
	})
	return found
}

// OllamaWeights returns the digest of the weight files that /api/show names, if it names any.
func OllamaWeights(shown []byte) string {
	var digests []string
	for _, match := range weightsFile.FindAllStringSubmatch(gjson.GetBytes(shown, "modelfile").Str, -1) {
		digests = append(digests, match[1])
	}
	if len(digests) < 2 {
		return strings.Join(digests, "")
	}
	slices.Sort(digests)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(digests, ""))))
}

func (ollama) body(request Request) object {
	request = request.prefixed()
	body := object{
		"model": request.Model, "messages": request.chatMessages(), "stream": true,
		"options": request.withTemperature(object{"num_predict": request.MaxTokens}),
	}
	if len(request.Tools) > 0 {
		body["tools"] = request.functionTools()
	}
	return body
}

func (ollama) framer(string) framer { return &ndjsonFramer{} }

func (ollama) decode(e event, answer *Answer) {
	line, ok := answer.parse(e)
	if !ok {
		return
	}
	answer.setModel(line.Get("model").Str)
	message := line.Get("message")
	answer.addReasoning(message.Get("thinking").Str)
	answer.addText(message.Get("content").Str)
	if calls := message.Get("tool_calls"); isSet(calls) {
		answer.addTool(calls.Raw)
	}
	if line.Get("done").Bool() {
		answer.ended = true
		answer.finish(line.Get("done_reason").Str, gjson.Result{})
		setCount(&answer.InputTokens, line.Get("prompt_eval_count"))
		setCount(&answer.OutputTokens, line.Get("eval_count"))
		answer.readOllamaTimings(line)
	}
}

// readOllamaTimings calls queue what is left of the total, since Ollama does not report its wait.
func (a *Answer) readOllamaTimings(line gjson.Result) {
	load, prefill, generation := line.Get("load_duration"), line.Get("prompt_eval_duration"), line.Get("eval_duration")
	a.setStage(stageLoad, load, time.Nanosecond)
	a.setStage(stagePrefill, prefill, time.Nanosecond)
	a.setStage(stageGeneration, generation, time.Nanosecond)
	// Ollama's cloud gives the total alone, and that is not a queue.
	if total := line.Get("total_duration"); total.Exists() && generation.Exists() {
		left := max(0, total.Num-load.Num-prefill.Num-generation.Num)
		a.setStageMillis(stageQueue, left/float64(time.Millisecond))
	}
}
