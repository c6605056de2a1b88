package loadtest

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// keepWhatFits leaves conversations out of the mix, and refuses where that would not do what was asked.
// A load sends each request when it is due, so none can wait for an earlier turn, or for a set-up of its own.
func (p *Plan) keepWhatFits(settings suite.Settings) error {
	var fitting []suite.Probe
	for _, probe := range p.Probes {
		if endpoint := settings.EndpointOf(probe); endpoint.SetsUpEachRun() {
			return fmt.Errorf("%s has set-up for each run, which would hold back the requests of a load: "+
				"give it once = true, and name each conversation with {{uuid}}", endpoint.Section())
		}
		if probe.TurnCount() > 1 {
			p.LeftOut = append(p.LeftOut, probe.Name)
		} else {
			fitting = append(fitting, probe)
		}
	}
	if len(p.LeftOut) > 0 && (len(fitting) == 0 || len(settings.Choices.Probes) > 0) {
		return fmt.Errorf("a load test sends no conversation, and %s has turns: choose other probes with %s, or add one whose messages "+
			"hold the history", safe.Code(p.LeftOut[0]), p.Place.Spell(setting.Probes))
	}
	p.Probes = fitting
	return nil
}
