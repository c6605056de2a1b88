package view

import (
	"fmt"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// progressEvery spaces the lines that show a long test to be alive.
const progressEvery = 5 * time.Second

// LoadProgress says a line at a time how a load test is going.
func LoadProgress(say func(line string)) loadtest.Watcher { return &loadProgress{say: say} }

type loadProgress struct {
	say           func(string)
	ended, failed int
	lastLine      time.Time
}

func (p *loadProgress) Started(url string, plan *loadtest.Plan) {
	p.lastLine = time.Now()
	p.say(fmt.Sprintf("Loading %s: %s", url, loadPlan(plan)))
}

func (p *loadProgress) Failed(why string) { p.say("  a request failed: " + why) }

func (p *loadProgress) Ended(row ledger.Row) {
	if row.Error == ledger.ErrorResent {
		return
	}
	p.ended++
	if !row.OK && row.Error != ledger.ErrorCanceled {
		p.failed++
	}
	if time.Since(p.lastLine) > progressEvery {
		p.lastLine = time.Now()
		p.say(fmt.Sprintf("    %s ended, %d failed", words.Plural(p.ended, "request"), p.failed))
	}
}

func (p *loadProgress) StepEnded(step loadtest.Step) {
	line := fmt.Sprintf("  step %d at %s: %s, %d failed", step.Step, offeredLoad(&step), words.Plural(step.Requests, "request"), step.Failed)
	if step.Judged != nil {
		line += fmt.Sprintf(", TTFT %s at the target's percentile: %s", words.Millis(*step.Judged), stepVerdict(&step))
	}
	p.say(line)
}
