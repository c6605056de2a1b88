package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// A Recording says what Record did.
type Recording struct {
	// Reset tells that the baseline was to start anew, and Replaced that it had rounds to drop.
	Reset, Replaced bool
	Probes          []RecordedProbe
	// Skipped says, a sentence each, which rounds could not be used.
	Skipped []string
	// Offered are the rounds that were measured or read, and Baseline is the file with them.
	Offered  []ledger.Round
	Baseline *baseline.File
	// Place is where the user gives settings.
	Place setting.Place
}

// A RecordedProbe is one probe at one tag.
type RecordedProbe struct {
	Tag, Name string
	// Added counts the new rounds, and Known those that the baseline had already.
	Added, Known int
	// Runs counts the warm runs of the new rounds, Failed those that failed, and Empty those of them that had no content.
	Runs, Failed, Empty int
	// Rounds are all that the baseline now holds.
	Rounds []gate.Round
	// Odd are those of the new rounds that a check would not have let join the others.
	Odd []OddRound
	// Slower are those that it would have failed.
	Slower []SlowerRound
	// inSuite is its name without a load or a turn.
	inSuite string
}

// A ResetError refuses to mix a changed request or another model into a probe's old rounds.
type ResetError struct {
	Probes []string
	Err    error
	// mixed tells that the ledger's own rounds differ.
	mixed bool
	place setting.Place
}

func (e *ResetError) Error() string {
	message := fmt.Sprintf("nothing was recorded: for %s, %v", safe.CodeList(e.Probes), e.Err)
	if e.mixed {
		message += "; the ledger's own rounds differ, so pick one with " + e.place.Spell(setting.Round)
	}
	return message
}

func (e *ResetError) Unwrap() error { return e.Err }

// Record measures a round, or reads the job's ledgers, and adds the chosen probes to the
// baseline at path. When the baseline refuses them, the result still has what was Offered.
func (j Job) Record(ctx context.Context, path string, reset bool) (recording Recording, err error) {
	// Reading it now refuses a broken baseline before any token is spent.
	keeping, err := LoadBaseline(path)
	if err != nil {
		return recording, err
	}
	if reset {
		keeping = new(baseline.File)
	}
	j, chosen := j.impliedLoad()
	rounds, err := j.Rounds(ctx, keeping)
	if err != nil {
		return recording, err
	}
	if j.Settings.Choices.Load && len(chosen) == 0 {
		chosen = probesOf(rounds) // So that a reset leaves the rounds without load alone.
	}
	err = baseline.Update(path, func(accepted *baseline.File) (err error) {
		recording, err = Record(accepted, rounds, chosen, reset, j.Settings.Policy())
		recording.Place = j.Settings.Choices.Place
		if refusal, refused := errors.AsType[*ResetError](err); refused {
			refusal.place = recording.Place
		}
		return err
	})
	recording.Offered = rounds
	return recording, err
}

// Rounds returns what there is to record: every round of the job's ledgers, or
// else a new one. Before it spends tokens, it refuses a round that could not
// join those of keeping, which is empty when the baseline is to be reset.
func (j Job) Rounds(ctx context.Context, keeping *baseline.File) ([]ledger.Round, error) {
	if len(j.Ledgers) > 0 {
		return j.storedRounds()
	}
	if j.Settings.Choices.Load {
		round, err := j.recordLoad(ctx, keeping)
		return []ledger.Round{round}, err
	}
	if err := j.foreseeRefusal(keeping); err != nil {
		return nil, err
	}
	round, err := j.probe(ctx, keeping)
	return []ledger.Round{round}, err
}

func (j Job) foreseeRefusal(keeping *baseline.File) error {
	work, err := probe.PlanWork(j.Settings)
	if err != nil {
		return err
	}
	if work.Runs < gate.MinRuns {
		return fmt.Errorf("a baseline round needs %d good warm runs, so runs must be at least that, not %d", gate.MinRuns, work.Runs)
	}
	return refuseChanged(keeping, work.Tag, work.Probes, ownName)
}

// ownName is the name in the baseline of a probe that is sent without load.
func ownName(probe string) string { return probe }

func refuseChanged(keeping *baseline.File, tag string, probes []suite.Probe, keyOf func(string) string) error {
	var changed []string
	for _, p := range probes {
		if rounds := keeping.Rounds(tag, keyOf(p.Name)); len(rounds) > 0 && rounds[0].Request.Differs(run.RequestOf(p)) {
			changed = append(changed, keyOf(p.Name))
		}
	}
	if len(changed) > 0 {
		return &ResetError{Probes: changed, Err: baseline.ErrRequestChanged}
	}
	return nil
}

// Record adds the rounds to the baseline: the named probes, or all when none is
// named. With reset, their old rounds go first. A round that is unfinished or too
// small is skipped, unless that leaves a probe with none. After an error the
// baseline must not be saved.
func Record(accepted *baseline.File, rounds []ledger.Round, probes []string, reset bool, policy gate.Policy) (Recording, error) {
	if _, err := (suite.Choices{Probes: probes}).Narrow(probesOf(rounds), "the ledger"); err != nil {
		return Recording{}, err
	}
	recording := Recording{Reset: reset, Baseline: accepted}
	if reset {
		for _, tag := range tagsOf(rounds) {
			held := len(accepted.Probes(tag))
			accepted.Reset(tag, turns.Both(probes)...)
			recording.Replaced = recording.Replaced || len(accepted.Probes(tag)) < held
		}
	}
	clerk := recorder{policy: policy.ComparisonOnly(), Recording: recording, places: map[series]int{}, lastSkip: map[int]error{}}
	clerk.targets = policy.LoadTargets
	for _, round := range rounds {
		for _, name := range round.Probes() {
			if len(probes) == 0 || turns.Among(probes, name) {
				clerk.add(round, name)
			}
		}
	}
	return clerk.finish()
}

func probesOf(rounds []ledger.Round) []string {
	var names []string
	for _, round := range rounds {
		names = append(names, round.Probes()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type recorder struct {
	Recording
	policy  gate.Policy
	targets gate.LoadTargets
	// places are those in Probes.
	places map[series]int
	// lastSkip holds why a round was last skipped, by place in Probes.
	lastSkip map[int]error
	refusal  *ResetError
}

func (r *recorder) add(round ledger.Round, name string) {
	place, known := r.places[series{round.Tag, name}]
	if !known {
		place, r.Probes = len(r.Probes), append(r.Probes, RecordedProbe{Tag: round.Tag, Name: name})
		r.places[series{round.Tag, name}] = place
	}
	switch err := r.offer(round, name); {
	case err == nil:
		r.Probes[place].Added++
		r.Probes[place].countRuns(round)
	case errors.Is(err, baseline.ErrDuplicate):
		r.Probes[place].Known++
	case errors.Is(err, baseline.ErrModelChanged), errors.Is(err, baseline.ErrRequestChanged):
		r.refuse(name, err, r.Probes[place].Added > 0)
	default:
		r.lastSkip[place] = err
		r.Skipped = append(r.Skipped, fmt.Sprintf("Round %s of %s was left out: %v.", safe.Code(round.ID), safe.Code(name), err))
	}
}

func (p *RecordedProbe) countRuns(round ledger.Round) {
	for row := range round.RowsOf(p.Name) {
		if sentAgain := row.RateLimited() && row.Load == nil; sentAgain || !row.TakenUp() || row.Cold || row.Arm == ledger.ArmBase {
			continue
		}
		p.inSuite = row.Probe
		p.Runs++
		if !row.OK {
			p.Failed++
		}
		if row.Error == ledger.ErrorEmpty {
			p.Empty++
		}
	}
}

func (r *recorder) offer(round ledger.Round, name string) error {
	if round.Incomplete != "" {
		return fmt.Errorf("%w (%s)", baseline.ErrIncomplete, round.Incomplete)
	}
	offered := round.Gate(name, ledger.ArmHead)
	loadtest.AddCapacity(&offered, round, r.targets)
	return r.Baseline.AddAs(round.Tag, name, offered, r.policy.SameModel)
}

func (r *recorder) refuse(name string, err error, withinLedger bool) {
	if r.refusal == nil {
		r.refusal = &ResetError{Err: err, mixed: withinLedger}
	}
	if !slices.Contains(r.refusal.Probes, name) {
		r.refusal.Probes = append(r.refusal.Probes, name)
	}
}

func (r *recorder) finish() (Recording, error) {
	if r.refusal != nil {
		return Recording{}, r.refusal
	}
	for place := range r.Probes {
		probe := &r.Probes[place]
		if probe.Added+probe.Known == 0 && errors.Is(r.lastSkip[place], baseline.ErrGeneratorLimited) {
			return Recording{}, fmt.Errorf("nothing was recorded: %w; lower the load, or send it from a machine with idle cores", r.lastSkip[place])
		}
		if probe.Added+probe.Known == 0 && errors.Is(r.lastSkip[place], baseline.ErrNoCapacity) {
			return Recording{}, fmt.Errorf("nothing was recorded: %w; lower rate in [load], or raise ttft_target", r.lastSkip[place])
		}
		if probe.Added+probe.Known == 0 {
			return Recording{}, fmt.Errorf("nothing was recorded: for %s, %w; a baseline needs a whole round with %d good warm runs",
				safe.Code(probe.Name), r.lastSkip[place], gate.MinRuns)
		}
		probe.Rounds = r.Baseline.Rounds(probe.Tag, probe.Name)
		probe.judgeAdded(r.policy)
	}
	return r.Recording, nil
}
