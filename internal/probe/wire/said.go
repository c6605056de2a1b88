package wire

// maxSaidBytes bounds what each open stream keeps of its content.
const maxSaidBytes = 64 << 10

func (a *Answer) addReasoning(text string) {
	a.remember(text)
	a.ReasoningBytes += len(text)
}

func (a *Answer) addTool(text string) {
	a.remember(text)
	a.ToolBytes += len(text)
}

func (a *Answer) remember(content string) {
	room := maxSaidBytes + 1 - len(a.said)
	a.said = append(a.said, content[:min(len(content), room)]...)
}

// Said returns the text, reasoning and tool calls so far, which an error may repeat, and whether that is all of them.
func (a *Answer) Said() (content string, whole bool) {
	return string(a.said), len(a.said) <= maxSaidBytes
}
