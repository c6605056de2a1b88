package wire

// maxReceivedBytes bounds what each open stream keeps.
const maxReceivedBytes = 64 << 10

// received is what a stream has brought so far, which an error may repeat.
type received struct {
	// content joins the pieces of text, reasoning and tool calls.
	content []byte
	// asides are the other events, such as an app's sources and its tools' results.
	asides []string
	size   int
}

// fits counts more bytes, and reports whether they are still kept.
func (r *received) fits(size int) bool {
	r.size += size
	return r.size <= maxReceivedBytes
}

func (r *received) addContent(text string) {
	if r.fits(len(text)) {
		r.content = append(r.content, text...)
	}
}

func (r *received) addAside(e event) {
	if len(e.data) > 0 && r.fits(len(e.data)) {
		r.asides = append(r.asides, string(e.data))
	}
}

func (a *Answer) addReasoning(text string) {
	a.received.addContent(text)
	a.ReasoningBytes += len(text)
}

func (a *Answer) addTool(text string) {
	a.received.addContent(text)
	a.ToolBytes += len(text)
}

func (a *Answer) noteCalled(tool string) {
	if a.CalledTool == "" {
		a.CalledTool = keep(tool, maxNameBytes)
	}
}

// Received returns the content so far and the events that had none, and whether that is all of them.
func (a *Answer) Received() (content string, asides []string, whole bool) {
	return string(a.received.content), a.received.asides, a.received.size <= maxReceivedBytes
}
