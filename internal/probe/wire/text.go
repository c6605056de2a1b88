package wire

import (
	"strings"
	"unicode"
)

// Servers without a reasoning parser stream the model's thoughts as text between these tags.
const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// A textPhase is how far the text of an answer has got.
type textPhase int

const (
	beforeText textPhase = iota
	inThought
	// maybeThought is text that a closing tag may yet turn into reasoning:
	// some chat templates put the opening tag in the prompt.
	maybeThought
	inAnswer
)

// A tagMatch counts the bytes of a tag that have come so far, in however many chunks.
type tagMatch int

// find returns the place in text just after the tag's end, or -1.
func (m *tagMatch) find(text, tag string) int {
	for i := range len(text) {
		if text[i] != tag[*m] {
			*m = 0
		}
		if text[i] == tag[*m] {
			*m++
		}
		if int(*m) == len(tag) {
			*m = 0
			return i + 1
		}
	}
	return -1
}

// addText sorts streamed text into leading white space, reasoning in tags, and what a reader sees.
func (a *Answer) addText(text string) {
	a.received.addContent(text)
	for text != "" {
		switch a.phase {
		case beforeText:
			text = a.readLead(text)
		case inThought:
			text = a.readThought(text)
		case maybeThought:
			text = a.readUntagged(text)
		case inAnswer:
			a.TextBytes, text = a.TextBytes+len(text), ""
		}
	}
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func (a *Answer) readLead(text string) (rest string) {
	if a.opening == 0 {
		rest = strings.TrimLeftFunc(text, isBlank)
		a.leadBytes, text = a.leadBytes+len(text)-len(rest), rest
	}
	switch awaited := thinkOpen[a.opening:]; {
	case strings.HasPrefix(text, awaited):
		a.phase, a.opening = inThought, 0
		a.leadBytes += len(awaited)
		return text[len(awaited):]
	case strings.HasPrefix(awaited, text):
		a.opening += tagMatch(len(text))
		a.leadBytes += len(text)
		return ""
	}
	// What was held back as the start of a tag may be that of the closing one.
	a.closing.find(thinkOpen[:a.opening], thinkClose)
	a.phase, a.opening, a.textBegan = maybeThought, 0, true
	if a.ReasoningBytes > 0 {
		a.phase = inAnswer
	}
	return text
}

func (a *Answer) readThought(text string) (rest string) {
	end := a.closing.find(text, thinkClose)
	if end < 0 {
		end = len(text)
	} else {
		a.phase = beforeText
	}
	a.ReasoningBytes += end
	return text[end:]
}

func (a *Answer) readUntagged(text string) (rest string) {
	opened, closed := a.opening.find(text, thinkOpen), a.closing.find(text, thinkClose)
	switch {
	case opened >= 0 && (closed < 0 || opened < closed): // The answer itself speaks of the tags.
		a.phase = inAnswer
		return text
	case closed >= 0:
		a.ReasoningBytes, a.TextBytes = a.ReasoningBytes+a.TextBytes+closed, 0
		a.phase, a.opening = beforeText, 0
		return text[closed:]
	}
	a.TextBytes += len(text)
	return ""
}
