package wire

import (
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/identity"
)

// A logprobCodec can ask for the likeliest tokens at each place of an answer.
type logprobCodec interface {
	logprobFields() object
	// firstLogprobs returns the list for the first token of an event, and the key of a logprob in it.
	firstLogprobs(event gjson.Result) (list gjson.Result, key string)
}

func (openAI) logprobFields() object {
	return object{"logprobs": true, "top_logprobs": identity.TopTokens}
}

func (openAI) firstLogprobs(event gjson.Result) (gjson.Result, string) {
	return event.Get("choices.0.logprobs.content.0.top_logprobs"), "logprob"
}

func (responses) logprobFields() object {
	return object{"include": []string{"message.output_text.logprobs"}, "top_logprobs": identity.TopTokens}
}

func (responses) firstLogprobs(event gjson.Result) (gjson.Result, string) {
	return event.Get("logprobs.0.top_logprobs"), "logprob"
}

func (ollama) logprobFields() object { return openAI{}.logprobFields() }

func (ollama) firstLogprobs(event gjson.Result) (gjson.Result, string) {
	return event.Get("logprobs.0.top_logprobs"), "logprob"
}

func (gemini) logprobFields() object {
	return object{"generationConfig": object{"responseLogprobs": true, "logprobs": identity.TopTokens}}
}

func (gemini) firstLogprobs(event gjson.Result) (gjson.Result, string) {
	return event.Get("candidates.0.logprobsResult.topCandidates.0.candidates"), "logProbability"
}

// ShortestAnswer is the lowest token limit that the protocol takes, though a server may want more. It is 0 for
// an application's own protocol, which may answer at any length, and for an endpoint with sessions, which is an application too.
func (a *API) ShortestAnswer() int {
	if a.inSession {
		return 0
	}
	switch a.codec.(type) {
	case responses:
		return usualLeastLimit
	case openAI, anthropic, gemini, ollama, bedrock:
		return 1
	}
	return 0
}

// LogprobFields returns what a request adds to ask for logprobs. It is nil for a protocol without them.
func (a *API) LogprobFields() map[string]any {
	if codec, can := a.codec.(logprobCodec); can && !a.whole {
		return codec.logprobFields()
	}
	return nil
}

// FirstLogprobs finds the likeliest first tokens in a whole response. It is nil without at least two.
func (a *API) FirstLogprobs(contentType string, body []byte) identity.Top {
	codec, can := a.codec.(logprobCodec)
	for framer := a.codec.framer(contentType); can; {
		e, whole, rest, err := framer.next(body)
		can, body = whole && err == nil, rest
		if !whole {
			e, _ = framer.last()
		}
		if list, key := codec.firstLogprobs(gjson.Parse(e.text())); isSet(list) {
			return readTop(list, key)
		}
	}
	return nil
}

func readTop(list gjson.Result, key string) identity.Top {
	// Servers write -9999 or the like for "impossible". Some do for all but one token at temperature 0.
	const least = -100
	top := identity.Top{}
	each(list, func(entry gjson.Result) {
		token, logprob := keep(entry.Get("token").Str, maxNameBytes), entry.Get(key)
		if logprob.Type != gjson.Number || logprob.Num <= least || logprob.Num >= -least || len(top) == maxTop {
			return
		}
		// Several tokens may print alike, such as parts of a character.
		if known, seen := top[token]; !seen || logprob.Num > known {
			top[token] = logprob.Num
		}
	})
	if len(top) < 2 {
		return nil
	}
	return top
}

// maxTop bounds a list from a server that gives more than it was asked for.
const maxTop = 20
