package upstream

import (
	"slices"

	"github.com/tidwall/gjson"
)

// A Part is a stretch of a request, as a prefix cache reads it.
type Part string

// The parts of a request.
const (
	PartModel    Part = "model"
	PartTools    Part = "tools"
	PartSchema   Part = "schema"
	PartSystem   Part = "system"
	PartMessages Part = "messages"
)

// partsInOrder is the order in which vendors lay out a prompt, whatever that of the JSON.
var partsInOrder = []Part{PartModel, PartTools, PartSchema, PartSystem, PartMessages}

const (
	bytesPerToken = 4
	// mediaBytes is what an image, a sound or a file counts as: about a photo's 1,000 tokens. Its encoded size says little.
	mediaBytes  = 1000 * bytesPerToken
	maxSegments = 200_000
)

// A prompt is a request's text, by part. It lives only as long as the call.
type prompt struct {
	segments map[Part][]segment
	// size is in bytes, and count in segments.
	size, count int
	// history is the size of the earlier turns that the request names and does not repeat.
	history int
	// inherits is set where the history has the tools and the system prompt too.
	inherits bool
	overfull bool
}

type segment struct {
	text string
	// size is what the segment counts as. Where that is not its length, it is shared whole or not at all.
	size int
	// marked asks Anthropic to cache the prompt up to here.
	marked bool
}

func (p *prompt) tokens() int { return max(1, p.size/bytesPerToken) }

func (p *prompt) put(part Part, next segment) {
	if p.count == maxSegments {
		p.overfull = true
		return
	}
	if p.segments == nil {
		p.segments = map[Part][]segment{}
	}
	p.segments[part] = append(p.segments[part], next)
	p.size += next.size
	p.count++
}

// addHistory adds the turns up to the answer of that ID.
func (p *prompt) addHistory(id string) {
	p.history = numberAfter(id, historyLabel)
	p.size += p.history
}

func (p *prompt) addText(part Part, text string) {
	if text != "" {
		p.put(part, segment{text: text, size: len(text)})
	}
}

// addKey adds what must be the same for a prefix to be shared, and counts as no tokens, such as a role.
func (p *prompt) addKey(part Part, text string) { p.put(part, segment{text: text}) }

// addObject leaves a cache mark out of the text, because marks move from turn to turn.
func (p *prompt) addObject(part Part, object gjson.Result) {
	object.ForEach(func(name, member gjson.Result) bool {
		if name.Str != "cache_control" {
			p.addText(part, member.Raw)
		}
		return !p.overfull
	})
	p.markIfAsked(part, object)
}

func (p *prompt) markIfAsked(part Part, block gjson.Result) {
	if segments := p.segments[part]; len(segments) > 0 && block.Get("cache_control").IsObject() {
		segments[len(segments)-1].marked = true
	}
}

var mediaTypes = []string{"image", "image_url", "input_image", "input_audio", "file", "input_file", "document"}

// addContent adds a message's content: a string, or blocks of any vendor. A text counts the same in either form.
func (p *prompt) addContent(part Part, content gjson.Result) {
	for block := range items(content) {
		if block.Get("type").Str != "tool_result" {
			p.addBlock(part, block)
			continue
		}
		p.addKey(part, block.Get("tool_use_id").Raw)
		for inner := range items(block.Get("content")) {
			p.addBlock(part, inner)
		}
		p.markIfAsked(part, block)
	}
}

func (p *prompt) addBlock(part Part, block gjson.Result) {
	if !block.IsObject() {
		p.addText(part, block.Raw)
		return
	}
	isMedia := slices.Contains(mediaTypes, block.Get("type").Str) ||
		either(block, "inlineData", "inline_data", "fileData", "file_data").Exists()
	switch text := block.Get("text"); {
	case text.Type == gjson.String:
		p.addText(part, text.Raw)
	case isMedia && block.Get("source.type").Str != "text":
		p.put(part, segment{text: either(block, "source", "@this").Raw, size: mediaBytes})
	default:
		p.addObject(part, block)
	}
	p.markIfAsked(part, block)
}

// addMessage adds one of OpenAI's messages, whose system prompt is the messages that lead the list.
func (p *prompt) addMessage(role string, content gjson.Result) {
	part := PartMessages
	if (role == "system" || role == "developer") && len(p.segments[PartMessages]) == 0 {
		part = PartSystem
	}
	p.addKey(part, role)
	p.addContent(part, content)
}
