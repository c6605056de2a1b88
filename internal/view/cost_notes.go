package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Notes say what a round sends beside the requests that are counted, and where a check may send fewer.
func (c Cost) Notes(file suite.Suite, probes []suite.Probe, isCheck bool) (notes []render.Block) {
	if slices.ContainsFunc(file.EndpointsOf(probes), suite.Endpoint.HasControl) {
		notes = append(notes, render.Paragraph("Each run is followed by a control request, a GET that times the network. "+
			"It reaches no model and spends no tokens."))
	}
	if behind := file.Upstream; behind != nil && behind.HangUp && !behind.Scripted() {
		notes = append(notes, render.Paragraph("Up to ten of a probe's runs, and then every fourth, are followed by a request that hangs up. "+
			"Those spend tokens too, unless `[upstream]` says `hang_up = false`."))
	}
	if least := file.Gate.MinRuns; c.mayRepeat && least > 0 && least < file.Gate.Runs {
		note := fmt.Sprintf("A probe stops after as few as %d of its %d runs, when further runs would not change its verdict.",
			least, file.Gate.Runs)
		notes = append(notes, render.Paragraph(note))
	}
	if isCheck && file.Gate.Deadline > 0 {
		note := fmt.Sprintf("After %s, the check stops sending and judges what it has.", words.Duration(file.Gate.Deadline))
		notes = append(notes, render.Paragraph(note))
	}
	return notes
}

// ServeNotes say what would be built and started.
func ServeNotes(settings suite.Settings) []render.Block {
	served, _ := settings.ServedEndpoints() // The plan has been vetted.
	switch {
	case len(served) == 0:
		return nil
	case settings.TakesTurns():
		return []render.Block{render.Paragraph(fmt.Sprintf("The head and the base would be built, and take turns. "+
			"Each is started anew, with one more cold run, after at most %d runs.", gate.BlockRuns))}
	case settings.Base != nil:
		return []render.Block{render.Paragraph("The head and the base would be built and started first.")}
	default:
		return []render.Block{render.Paragraph("The app would be built and started first.")}
	}
}
