package check

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/limit"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// slowFailureMillis tells the failures that are worth cutting short even without min_runs.
// Quick ones cost little, and the runs after them give an outage time to pass before the second attempt.
const slowFailureMillis = 5000

// A thrift follows the rows of a live check, and ends a probe's attempt once more runs would not change its verdict.
type thrift struct {
	job      Job
	accepted *baseline.File
	runs     int

	// mutex is for done, which the lanes of a round call at any time.
	mutex    sync.Mutex
	attempt  int
	progress map[string]*probeProgress
	// failures counts the slow ones of the attempt, and nextFailures is the count at which they are judged again.
	failures, nextFailures int
}

type probeProgress struct {
	// rows are those of both attempts. They lack their plan, so that they pass for a whole round.
	rows []ledger.Row
	// ran holds the last run that each arm has finished in this attempt.
	ran           map[ledger.Arm]int
	nextLook      int
	failing, over bool
}

// newThrift judges at the share of alpha that each of the probes is sure of, whatever the others come to show.
func newThrift(job Job, accepted *baseline.File, probes, runs int) *thrift {
	job.Settings.Gate.Alpha /= float64(probes)
	return &thrift{job: job, accepted: accepted, runs: runs, progress: map[string]*probeProgress{}}
}

func (t *thrift) begin(attempt int) {
	t.attempt, t.failures, t.nextFailures = attempt, 0, 0
	for name, earlier := range t.progress {
		t.progress[name] = &probeProgress{rows: earlier.rows, ran: map[ledger.Arm]int{}}
	}
}

func (t *thrift) done(probe string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.progress[probe] != nil && t.progress[probe].over
}

// verdictOn takes the next row, and returns why its probe should stop there, or "".
func (t *thrift) verdictOn(row ledger.Row) (stopped string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	p := cmp.Or(t.progress[row.Probe], &probeProgress{ran: map[ledger.Arm]int{}})
	row.PlannedRuns, row.PlannedProbes = 0, 0
	t.progress[row.Probe], p.rows = p, append(p.rows, row)
	if row.Cold || !row.TakenUp() {
		return ""
	}
	if row.TimedOut() || !row.OK && row.Total.Value >= slowFailureMillis {
		t.failures++
	}
	if row.RateLimited() {
		return "" // The run is sent again.
	}
	if p.ran[row.Arm] = row.Run; row.Run == t.runs || p.over || row.Arm != "" && p.ran[ledger.ArmBase] != p.ran[ledger.ArmHead] {
		return ""
	}
	if t.failures > t.nextFailures {
		t.nextFailures = nextLook(t.failures) - 1
		t.findFailing()
	}
	switch least := t.job.Settings.Gate.MinRuns; {
	case p.failing:
		stopped = ledger.StoppedFailing
	case least > 0 && row.Run >= max(least, p.nextLook):
		if p.nextLook = nextLook(row.Run); t.settled(row.Probe) {
			stopped = ledger.StoppedSettled
		}
	}
	p.over = stopped != ""
	return stopped
}

// nextLook spaces the looks at a growing count, so that their cost stays in proportion to it.
func nextLook(count int) int { return count + 1 + count/20 }

// findFailing judges all probes together, since those of an endpoint pool their failures.
func (t *thrift) findFailing() {
	for _, result := range t.judge(slices.Sorted(maps.Keys(t.progress))).Result.Probes {
		t.progress[result.Name].failing = t.outlook(result) == gate.Failing
	}
}

func (t *thrift) settled(name string) bool {
	outcome := t.judge([]string{name})
	// A few requests over a target prove little, and it takes all the runs to tell.
	inDoubt := outcome.Budget != nil && outcome.Budget.OverTarget > 0 || slices.ContainsFunc(outcome.Limits, func(held limit.Result) bool { return held.Over > 0 })
	return t.outlook(outcome.Result.Probes[0]) != gate.Open && !inDoubt
}

// outlook is Open while the result describes another attempt than the one under way.
func (t *thrift) outlook(result gate.ProbeResult) gate.Outlook {
	if t.attempt == ledger.ConfirmationAttempt && result.FirstAttempt == nil {
		return gate.Open
	}
	return result.Outlook
}

func (t *thrift) judge(names []string) Outcome {
	job := t.job
	job.remaining = map[string]int{}
	var rows []ledger.Row
	for _, name := range names {
		p := t.progress[name]
		rows = append(rows, p.rows...)
		if !p.over {
			job.remaining[name] = t.runs - max(p.ran[""], p.ran[ledger.ArmHead])
		}
	}
	return job.judge(ledger.Rounds(rows)[0], names, t.accepted)
}
