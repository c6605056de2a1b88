package render

// Panels are alternatives that only the HTML writer shows: one at a time behind
// a switch, or all in a row when scripts are off.
type Panels []Panel

// A Panel is one of the Panels.
type Panel struct {
	Name   string
	Tone   Tone
	Blocks []Block
}

// A Grid is figures that stand side by side where there is room. Only the HTML writer shows it.
type Grid []Figure

// A Subheading starts a part of a panel.
type Subheading string

// A Replay plays a call in real time, behind a spinner and streamed. Only the HTML writer shows it.
type Replay struct {
	Name string
	// Steps are the times at which more text shows, in milliseconds, with spaces between.
	Steps string
	// EndMillis is when the call is over.
	EndMillis      string
	FirstText, End string
	// Even says that the row has no chunk times, so the text comes at an even pace.
	Even bool
}

func (Panels) block()     {}
func (Grid) block()       {}
func (Subheading) block() {}
func (Replay) block()     {}
