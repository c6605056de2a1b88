package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tokenlag/tokenlag/internal/upstream/sample"
)

// word is every token of a text answer.
const word = "tok "

// A reply is what the script answers, before an API gives it a shape.
type reply struct {
	asked   request
	serial  uint64
	created int64
	model   string

	// text is the answer, or the arguments where tool names one to call.
	text, tool string
	// chunks is the number of pieces that text is sent in.
	chunks   int
	hitLimit bool
	// logprobs is a member of the first chunk, with its comma, or nothing.
	logprobs string

	// input includes the tokens that were read from the cache, and written to it.
	input, cacheRead, cacheWritten, output int
	// caches is set for a model that has a cache to report on.
	caches bool
}

// A response is a reply in one API's shape. Either whole is set, or the parts of a stream, which are asked for in order.
type response struct {
	whole []byte

	contentType string
	opening     []byte
	// chunk returns nothing for a piece that the API does not send by itself.
	chunk func(i int) []byte
	// ending returns what follows the content at once, and what comes with the usage.
	ending func() (finish, closing []byte)
}

const eventStream = "text/event-stream"

// compose decides what to answer: a tool call, JSON that fits a schema, or text.
func (c Config) compose(serial uint64, asked request) (reply, error) {
	r := reply{
		asked: asked, serial: serial, created: time.Now().Unix(), model: cmp.Or(c.Model, asked.model, "simulated"),
		input: asked.prompt.tokens(),
	}
	length := cmp.Or(c.Chunks, DefaultChunks)
	var err error
	switch called := c.toolToCall(asked); {
	case asked.embedding != nil:
		r.chunks = 1
		return r, asked.embedding.check()
	case called != nil:
		r.tool = called.name
		r.text, err = fillArguments(called.schema)
	case asked.schema != "":
		r.text, err = fill(asked.schema)
	default:
		r.hitLimit = asked.limit > 0 && asked.limit <= length
		if r.hitLimit {
			length = asked.limit
		}
		r.text = strings.Repeat(word, length)
	}
	r.output = max(1, len(r.text)/bytesPerToken)
	r.chunks = min(r.output, length)
	return r, err
}

// toolToCall goes through the tools by name, so that their order in the request makes no difference.
func (c Config) toolToCall(asked request) *tool {
	if asked.mayNotCall || !asked.mustCall && asked.steps >= c.ToolSteps {
		return nil
	}
	allowed := slices.Sorted(slices.Values(asked.allowed))
	tools := slices.DeleteFunc(slices.Clone(asked.tools), func(t tool) bool {
		_, named := slices.BinarySearch(allowed, t.name)
		return len(allowed) > 0 && !named
	})
	if len(tools) == 0 {
		return nil
	}
	slices.SortFunc(tools, func(a, b tool) int { return cmp.Compare(a.name, b.name) })
	// Past the scripted steps, an agent that must call a tool comes to the one that ends its loop.
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.name == c.Tool }); i >= 0 && asked.steps < c.ToolSteps {
		return &tools[i]
	}
	return &tools[asked.steps%len(tools)]
}

// piece returns one chunk's share of the text, as a JSON string.
func (r reply) piece(i int) json.RawMessage {
	cut := func(i int) int {
		at := int(int64(i) * int64(len(r.text)) / int64(r.chunks))
		for at < len(r.text) && !utf8.RuneStart(r.text[at]) {
			at--
		}
		return at
	}
	return encode(r.text[cut(i):cut(i+1)])
}

func (r reply) callID(prefix string) string {
	return fmt.Sprint(prefix, "_", r.serial, stepLabel, r.asked.steps+1)
}

// reason picks an API's word for why the answer ended.
func (r reply) reason(done, limit, tool string) string {
	switch {
	case r.tool != "":
		return tool
	case r.hitLimit:
		return limit
	default:
		return done
	}
}

type object = map[string]any

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // Only strings, finite numbers and valid JSON come here.
	return encoded
}

// namedEvent writes a server-sent event whose data repeats its name, as Anthropic and the Responses API do.
func namedEvent(name string, data object) []byte {
	data["type"] = name
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, encode(data))
}

func fill(schema string) (string, error) {
	value, err := sample.Of(schema)
	if err != nil {
		return "", fmt.Errorf("tokenlag's scripted model cannot fill a JSON schema of this request: %w", err)
	}
	return value, nil
}

// fillArguments returns an object, also for a tool that has no schema.
func fillArguments(schema string) (string, error) {
	arguments, err := fill(cmp.Or(schema, "{}"))
	if !strings.HasPrefix(arguments, "{") {
		arguments = "{}"
	}
	return arguments, err
}
