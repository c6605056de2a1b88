package run

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// slowFailureMillis tells the failures that are worth cutting short even before min_runs.
// Quick ones cost little, and the runs after them give an outage time to pass before the second attempt.
const slowFailureMillis = 5000

// A stopper follows the rows of a check, and ends a probe's attempt once the judge says that more runs would not change it.
type stopper struct {
	judge func(Question) gate.Report

	// mutex is for done, which the lanes of a round call at any time.
	mutex  sync.Mutex
	second bool
	probes map[string]*course
	// slowFailures counts those of the attempt, and they are judged again at nextFailures.
	slowFailures, nextFailures int
}

// A course is how far one probe has got.
type course struct {
	// rows are those of both attempts.
	rows []ledger.Row
	// runs is the most that it gets, and firstLook the first at which it may count as settled.
	runs, firstLook int
	// ran holds the last run that each arm has finished in this attempt.
	ran           map[ledger.Arm]int
	nextLook      int
	failing, over bool
}

// newStopper takes 0 for minRuns where only failures may end a probe.
func newStopper(judge func(Question) gate.Report, plan probe.SuitePlan, minRuns int) *stopper {
	s := &stopper{judge: judge, probes: map[string]*course{}}
	for _, p := range plan.Probes {
		runs := plan.RunsOf(p)
		// The first prompts of a file say nothing of the others.
		s.probes[p.Name] = &course{runs: runs, firstLook: max(cmp.Or(minRuns, runs), p.Prompts())}
	}
	return s
}

func (s *stopper) begin(second bool) {
	s.second, s.slowFailures, s.nextFailures = second, 0, 1
	for _, p := range s.probes {
		*p = course{rows: p.rows, runs: p.runs, firstLook: p.firstLook, nextLook: p.firstLook, ran: map[ledger.Arm]int{}}
	}
}

func (s *stopper) done(probe string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.probes[probe].over
}

// observe takes the next row, and returns why its probe should stop there, or "".
func (s *stopper) observe(row ledger.Row) (stopped string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p := s.probes[row.Probe]
	p.rows = append(p.rows, row)
	if row.Cold || !row.TakenUp() || row.RateLimited() {
		return "" // It is no run, or the run is sent again.
	}
	if row.Failure() == metric.TimedOut || !row.OK && row.Total.Value >= slowFailureMillis {
		s.slowFailures++
	}
	if row.MidRun {
		return ""
	}
	p.ran[row.Arm] = row.Run
	if halfAPair := p.ran[ledger.ArmBase] != p.ran[ledger.ArmHead]; halfAPair || p.over || row.Run == p.runs {
		return ""
	}
	if s.slowFailures >= s.nextFailures {
		s.nextFailures = lookAfter(s.slowFailures)
		// The probes of an endpoint pool their failures, so all are judged together.
		for name, outlook := range s.outlooks(slices.Sorted(maps.Keys(s.probes))...) {
			s.probes[name].failing = outlook == gate.Failing
		}
	}
	switch {
	case p.failing:
		stopped = ledger.StoppedFailing
	case row.Run >= p.nextLook:
		p.nextLook = lookAfter(row.Run)
		if s.outlooks(row.Probe)[row.Probe] != gate.Open {
			stopped = ledger.StoppedSettled
		}
	}
	p.over = stopped != ""
	return stopped
}

// lookAfter spaces the looks at a growing count, so that their cost stays in proportion to it.
func lookAfter(count int) int { return count + 1 + count/20 }

// outlooks asks the judge what the remaining runs could do to those of the named probes that have begun.
func (s *stopper) outlooks(names ...string) map[string]gate.Outlook {
	var rows []ledger.Row
	remaining := map[string]int{}
	for _, name := range names {
		p := s.probes[name]
		rows = append(rows, p.rows...)
		if !p.over {
			remaining[name] = p.runs - max(p.ran[""], p.ran[ledger.ArmHead])
		}
	}
	soFar := ledger.SoFar(rows, remaining)
	// This is the share that each probe is sure of, whatever the others come to show.
	share := 1 / float64(len(s.probes))
	outlooks := map[string]gate.Outlook{}
	for _, result := range s.judge(Question{Round: soFar, Probes: soFar.Probes(), AlphaShare: share}).Probes {
		if s.second && !result.SecondCounted {
			continue // The result still describes the first attempt.
		}
		// A conversation goes on while either of its series is open, unless the other is failing.
		name := turns.Probe(result.Name)
		if other, judged := outlooks[name]; !judged || other == gate.Settled || result.Outlook == gate.Failing {
			outlooks[name] = result.Outlook
		}
	}
	return outlooks
}
