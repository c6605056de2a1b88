package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// This file is for an endpoint that answers all at once. Its reply is one event, which arrives with its last byte.

// stopStreaming takes a complete URL to the route that does not stream.
func (a *API) stopStreaming() error {
	a.whole = true
	switch path := trimmedPath(a.URL); a.Protocol.Name {
	case protocol.AISDK:
		return fmt.Errorf(`the %s protocol always streams: remove stream from %s, or describe the route with protocol = "custom"`,
			protocol.AISDK, a.section)
	case protocol.Gemini:
		setPath(a.URL, strings.Replace(path, ":streamGenerateContent", ":generateContent", 1))
		query := a.URL.Query()
		query.Del("alt")
		a.URL.RawQuery = query.Encode()
	case protocol.Bedrock:
		setPath(a.URL, strings.TrimSuffix(path, "-stream"))
	}
	return nil
}

// askForWhole changes a built-in protocol's request. A custom body says what it says.
func (a *API) askForWhole(body object) {
	if _, asks := body["stream"]; asks && a.Protocol.Name != protocol.Custom {
		body["stream"] = false
		delete(body, "stream_options")
	}
}

type wholeFramer struct {
	body []byte
	// takesText is set where a reply that is no JSON is the answer itself.
	takesText bool
}

func (a *API) newWholeFramer() framer {
	own, isCustom := a.codec.(*custom)
	return &wholeFramer{takesText: isCustom && own.settings.ContentPath == ""}
}

func (f *wholeFramer) next(input []byte) (event, bool, []byte, error) {
	if len(f.body)+len(input) > maxEventBytes {
		return event{}, false, nil, errEventTooLarge
	}
	f.body = append(f.body, input...)
	return event{}, false, nil, nil
}

func (f *wholeFramer) last() (event, bool) {
	body := bytes.TrimSpace(bytes.TrimPrefix(f.body, byteOrderMark))
	if json.Valid(body) {
		return event{data: body}, true
	}
	return event{name: plainTextName, data: body}, f.takesText && len(body) > 0 && !htmlPage.Match(body)
}

func (f *wholeFramer) stray() []byte { return f.body[:min(len(f.body), maxStrayBytes)] }

func (a *API) decodeWhole(e event, answer *Answer) {
	read, differs := wholeReaders[a.Protocol.Name]
	if !differs {
		a.codec.decode(e, answer)
	} else if reply, ok := answer.parse(e); ok {
		read(answer, reply)
	}
	if own, isCustom := a.codec.(*custom); isCustom && own.settings.ErrorPath == defaultErrorPath && saysItFailed(e.data) {
		answer.failWithCode("", ErrorText(e.data))
	}
	answer.ended = true
}

// saysItFailed knows the usual ways in which an app's reply reports a failure under HTTP 200.
// In a stream the same fields may speak of one step, such as a tool.
func saysItFailed(reply []byte) bool {
	if !json.Valid(reply) {
		return false
	}
	fields := gjson.GetManyBytes(reply, "status", "success", "ok")
	return failedStatus.MatchString(fields[0].Str) || fields[1].Type == gjson.False || fields[2].Type == gjson.False
}

var failedStatus = regexp.MustCompile(`(?i)^(error|fail|failed|failure)$`)

// Streams is false for an endpoint that answers all at once.
func (a *API) Streams() bool { return !a.whole }

// wholeReaders are for the protocols whose whole reply is not also an event of their stream.
var wholeReaders = map[string]func(*Answer, gjson.Result){
	protocol.OpenAI: func(a *Answer, reply gjson.Result) {
		a.readChunk(reply, func(choice gjson.Result) { a.readMessage(choice, choice.Get("message")) })
	},
	protocol.Anthropic: func(a *Answer, reply gjson.Result) {
		a.setModel(reply.Get("model").Str)
		each(reply.Get("content"), func(block gjson.Result) {
			a.readBlock(block)
			a.addTool(block.Get("input").Raw)
		})
		a.readMessageUsage(reply.Get("usage"))
		a.finish(reply.Get("stop_reason").Str, reply.Get("stop_details"))
	},
	protocol.Responses: func(a *Answer, reply gjson.Result) {
		each(reply.Get("output"), func(item gjson.Result) {
			if item.Get("type").Str == "message" {
				each(item.Get("content"), func(part gjson.Result) { a.addText(part.Get("text").Str + part.Get("refusal").Str) })
			}
			a.addTool(item.Get("name").Str + item.Get("arguments").Str)
		})
		a.readResponse(reply)
		a.finish(cmp.Or(reply.Get("incomplete_details.reason").Str, reply.Get("status").Str), reply.Get("error"))
	},
	protocol.Bedrock: func(a *Answer, reply gjson.Result) {
		each(reply.Get("output.message.content"), func(block gjson.Result) {
			a.addText(block.Get("text").Str)
			a.addTool(block.Get("toolUse").Raw)
		})
		a.readConverseUsage(reply)
		a.finish(reply.Get("stopReason").Str, gjson.Result{})
	},
}
