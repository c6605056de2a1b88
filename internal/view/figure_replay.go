package view

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// maxReplaySteps is about as many words as the placeholder has.
const maxReplaySteps = 60

func newReplay(call medianCall) render.Replay {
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
	return render.Replay{
		Name: call.name, Steps: strings.Join(steps, " "), EndMillis: wholeMillis(end),
		FirstText: words.Millis(first), End: words.Millis(end), Even: even,
	}
}
