package loadtest

import (
	"context"
	"math"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A SweepOutcome says what a sweep's capacity means.
type SweepOutcome string

// The outcomes.
const (
	// Crossed: the capacity met the target and a higher rate missed it.
	Crossed SweepOutcome = "crossed"
	// NeverCrossed: every rate met the target, so the capacity is a lower bound.
	NeverCrossed SweepOutcome = "never_crossed"
	// NeverMet: not even the lowest rate met the target.
	NeverMet SweepOutcome = "never_met"
)

const (
	// narrowEnough is the ratio of a missed rate to a met one at which the search ends.
	narrowEnough = 1.07
	// minSweepRequests is the least that a step can be judged on.
	minSweepRequests = 5
	// maxDescents bounds the halvings after a first step that missed.
	maxDescents = 3
)

// A bracket is what the steps so far say of the capacity. A side is 0 until it is known.
type bracket struct {
	met, missed float64
	misses      int
}

func bracketOf(steps []Step) bracket {
	var b bracket
	latest := map[float64]bool{}
	for _, step := range steps {
		if step.Sweep == ledger.SweepSearch && step.Incomplete == "" && step.Met != nil {
			latest[step.Rate] = *step.Met
			if !*step.Met {
				b.misses++
			}
		}
	}
	for rate, met := range latest {
		if !met && (b.missed == 0 || rate < b.missed) {
			b.missed = rate
		}
	}
	for rate, met := range latest {
		if met && (b.missed == 0 || rate < b.missed) {
			b.met = max(b.met, rate)
		}
	}
	return b
}

// next returns the rate to try, or 0 when the search is over.
func (b bracket) next(p *Plan) float64 {
	switch {
	case b.missed == 0:
		return 2 * b.met
	case b.met == 0:
		if b.misses > maxDescents || p.requestsAt(b.missed/2) < minSweepRequests {
			return 0
		}
		return b.missed / 2
	}
	middle := threeDigits((b.met + b.missed) / 2)
	sameStep := p.requestsAt(middle) == p.requestsAt(b.met) || p.requestsAt(middle) == p.requestsAt(b.missed)
	switch {
	case b.missed/b.met > narrowEnough && !sameStep:
		return middle
	case b.misses == 1:
		// Nothing bore the one miss out, and a hiccup must not pass for the limit.
		return b.missed
	}
	return 0
}

func threeDigits(rate float64) float64 { return stats.Significant(rate, 3) }

// sweep doubles the rate until the target is missed, halves the distance to the
// last rate that met it, and ends with a step at the rate that it recommends.
// Each step waits for its last answer, so that no queue is left to the next.
func (r *run) sweep(ctx context.Context) Limit {
	limit := r.search(ctx)
	result := r.result()
	if ctx.Err() != nil || result.Sweep != Crossed {
		return limit
	}
	rate := *result.Recommended
	if count := r.plan.requestsAt(rate); count >= minSweepRequests && r.purse.reserve(r.scheduled+count) == "" {
		r.sweepStep(ctx, rate, ledger.SweepConfirm)
	}
	return limit
}

// sweepStep runs and announces one step. It returns all the steps so far, unless ctx has ended.
func (r *run) sweepStep(ctx context.Context, rate float64, part string) []Step {
	r.openLoop(ctx, rate, part)
	if ctx.Err() != nil {
		return nil
	}
	steps := r.result().Steps
	r.StepEnded(steps[r.steps-1])
	return steps
}

func (r *run) search(ctx context.Context) Limit {
	for rate := r.plan.firstRate(); rate > 0; {
		if limit := r.purse.reserve(r.scheduled + r.plan.requestsAt(rate)); limit != "" {
			return limit
		}
		steps := r.sweepStep(ctx, rate, ledger.SweepSearch)
		if ctx.Err() != nil {
			break
		}
		last := steps[len(steps)-1]
		if last.GeneratorLimited && last.AchievedRate < 0.9*last.Rate {
			return LimitGenerator
		}
		rate = bracketOf(steps).next(r.plan)
		if ceiling := r.plan.MaxRate; ceiling > 0 && rate > ceiling {
			if last.Rate == ceiling {
				return LimitRate
			}
			rate = ceiling
		}
	}
	return ""
}

// conclude works out a sweep's capacity from its steps.
func (r *Result) conclude() {
	b := bracketOf(r.Steps)
	switch {
	case b.met == 0 && b.missed == 0:
		return
	case b.met == 0:
		r.Sweep = NeverMet
	case b.missed == 0:
		r.Sweep = NeverCrossed
	default:
		r.Sweep = Crossed
	}
	// A rate that the generator fell short of was not shown to be served.
	capacity := b.met
	if step := r.searchStep(b.met); step != nil && step.GeneratorLimited {
		capacity = min(capacity, threeDigits(step.AchievedRate))
	}
	r.Capacity, r.Recommended = &capacity, new(threeDigits(capacity*(1-r.Sheet.Headroom)))
}

// MissedWithinPlan returns a step that missed the target at the recommended rate or a lower one, or nil.
func (r *Result) MissedWithinPlan() *Step {
	for i, step := range r.Steps {
		if step.Incomplete == "" && step.Met != nil && !*step.Met && r.Recommended != nil && step.Rate <= *r.Recommended {
			return &r.Steps[i]
		}
	}
	return nil
}

// Bounds returns the steps on either side of a sweep's capacity. Either may be nil.
func (r *Result) Bounds() (met, missed *Step) {
	b := bracketOf(r.Steps)
	return r.searchStep(b.met), r.searchStep(b.missed)
}

func (r *Result) searchStep(rate float64) *Step {
	var latest *Step
	for i, step := range r.Steps {
		if step.Rate == rate && step.Sweep == ledger.SweepSearch && step.Incomplete == "" {
			latest = &r.Steps[i]
		}
	}
	return latest
}

// controlledStep is the step nearest the recommended rate, where prompt size and
// not the queue sets TTFT.
func (r *Result) controlledStep() Step {
	nearest, wanted := r.Steps[0], 0.0
	if r.Recommended != nil {
		wanted = *r.Recommended
	}
	for _, step := range r.Steps {
		usable := step.Incomplete == "" && (r.Sweep == NeverMet || step.Sweep == ledger.SweepConfirm || step.Met != nil && *step.Met)
		if usable && math.Abs(step.Rate-wanted) <= math.Abs(nearest.Rate-wanted) {
			nearest = step
		}
	}
	return nearest
}
