package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Load runs a load test on the job's endpoints. Its rows are kept only in the ledger.
func (j Job) Load(ctx context.Context, plan *loadtest.Plan) (loadtest.Result, error) {
	j.Out = cmp.Or(j.Out, suite.DefaultLedger)
	result, rows, err := j.loop(new(baseline.File)).Offer(ctx, plan)
	if err != nil {
		return loadtest.Result{}, err
	}
	j.Meter.Say(fmt.Sprintf("Appended %s to %s", words.Plural(rows, "row"), j.Out))
	return result, nil
}

// LoadPlan returns the suite's [load] as a round, or says why it would give no verdict.
func (j Job) LoadPlan() (*loadtest.Plan, error) { return run.PlanLoad(j.Settings) }

// AsSent returns the job as Probe and Record send it, which is under load if a chosen name includes one.
func (j Job) AsSent() Job {
	j, _ = j.impliedLoad()
	return j
}

// impliedLoad returns the job and the names to record. A check names a probe under load as the baseline
// does, such as chat@8-concurrent. To record such names, the whole load is offered.
func (j Job) impliedLoad() (Job, []string) {
	chosen := j.Settings.Choices.Probes
	if len(j.Ledgers) > 0 {
		return j, chosen
	}
	whole := j
	whole.Settings.Choices.Load, whole.Settings.Choices.Probes = true, nil
	for _, sweep := range []bool{false, true} {
		whole.Settings.Choices.Sweep = sweep
		if whole.offersAny(chosen) {
			return whole, chosen
		}
	}
	if j.Settings.Choices.Load {
		return j, nil // The names narrow the mix.
	}
	return j, chosen
}

// offersAny reports whether the job's load has a probe under one of the names.
func (j Job) offersAny(names []string) bool {
	plan, err := loadtest.NewPlan(j.Settings)
	if err != nil {
		return false
	}
	plan.StartWithEnough(gate.MinRuns)
	return slices.ContainsFunc(plan.Probes, func(p suite.Probe) bool { return slices.Contains(names, plan.ProbeKey(p.Name)) })
}

// recordLoad sends the round that Record adds.
func (j Job) recordLoad(ctx context.Context, keeping *baseline.File) (ledger.Round, error) {
	test, err := j.LoadPlan()
	if err != nil {
		return ledger.Round{}, err
	}
	if err := refuseChanged(keeping, test.Tag, test.Probes, test.ProbeKey); err != nil {
		return ledger.Round{}, err
	}
	return j.probe(ctx, keeping)
}
