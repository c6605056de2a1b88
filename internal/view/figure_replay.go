package view

import (
	"slices"
	"strconv"
	"strings"
)

// A replay plays a call in real time, behind a spinner and streamed. Only the HTML writer shows it.
type replay struct {
	Name string
	// Steps are the times at which more text shows, in milliseconds, with spaces between.
	Steps string
	// EndMillis is when the call is over.
	EndMillis      string
	FirstText, End string
	// Even says that the row has no chunk times, so the text comes at an even pace.
	Even bool
}

func (replay) block() {}

// maxReplaySteps is about as many words as the placeholder has.
const maxReplaySteps = 60

func newReplay(call medianCall) replay {
	row := call.row
	// Reasoning streams before the text that a person reads.
	first, end := max(row.TTFT.Value, row.FirstText.Value), callEnd(row)
	arrivals := slices.DeleteFunc(slices.Clone(row.Chunks), func(arrival float64) bool { return arrival < first })
	even := len(arrivals) == 0
	if even {
		for i := range maxReplaySteps {
			arrivals = append(arrivals, first+(end-first)*float64(i)/(maxReplaySteps-1))
		}
	}
	wholeMillis := func(ms float64) string { return strconv.FormatFloat(ms, 'f', 0, 64) }
	steps := make([]string, min(len(arrivals), maxReplaySteps))
	for i := range steps {
		steps[i] = wholeMillis(arrivals[i*(len(arrivals)-1)/max(len(steps)-1, 1)])
	}
	return replay{
		Name: call.name, Steps: strings.Join(steps, " "), EndMillis: wholeMillis(end),
		FirstText: Millis(first), End: Millis(end), Even: even,
	}
}
