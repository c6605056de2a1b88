// Package loadtest offers an endpoint a stream of requests, and works out goodput
// and capacity from their rows.
package loadtest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Plan is one load test, with its settings validated by suite.Load.
type Plan struct {
	suite.Load
	Probes []suite.Probe
	// LeftOut names the suite's conversations, which a load does not send.
	LeftOut []string
	Tag     string
	// Labels and Versions are copied to every row.
	Labels, Versions map[string]string
	Sweep            bool
	Shard            Shard
	// StartAt, unless zero, is when the first step begins.
	StartAt time.Time
	// RoundID and Attempt are set for a test that is the round of a check.
	RoundID string
	Attempt int
	// Place is where the user gives settings.
	Place setting.Place
}

// NewPlan returns the test that the settings describe, which has yet to pass its Check.
func NewPlan(settings suite.Settings) (*Plan, error) {
	work, err := probe.PlanWork(settings)
	plan := &Plan{
		Load: settings.LoadSettings(), Probes: work.Probes, Tag: work.Tag, Labels: work.Labels, Versions: work.Versions,
		Sweep: settings.Choices.Sweep, Place: settings.Choices.Place,
	}
	if plan.Sweep {
		plan.Concurrency = 0
	}
	if err != nil {
		return plan, err
	}
	return plan, plan.keepWhatFits(settings)
}

// Check refuses a plan that cannot run or would overspend, and says how to mend it.
func (p *Plan) Check() error {
	if err := p.checkShape(); err != nil {
		return err
	}
	// A sweep and a fixed concurrency stop when they meet a cap, so only their beginning has to fit.
	warm := p.Concurrency + p.requestsAt(p.firstRate())
	purse := newPurse(p)
	switch purse.reserve(warm) {
	case LimitRequests:
		return fmt.Errorf("this test needs %d requests, and the cap is %d: raise %s if you mean to send them",
			p.coldRequests()+warm, p.MaxRequests, p.Place.Spell(setting.MaxRequests))
	case LimitTokens:
		return fmt.Errorf("this test needs up to %d tokens, and the cap is %d: raise %s if you mean to spend them",
			purse.tokensFor(warm), p.MaxTotalTokens, p.Place.Spell(setting.MaxTotalTokens))
	}
	return nil
}

func (p *Plan) checkShape() error {
	shards := p.Shard.count()
	switch {
	case p.Sweep && p.Concurrency > 0:
		return errors.New("a sweep varies the rate, so it cannot take --concurrency")
	case p.Sweep && p.TTFTTarget == 0:
		return fmt.Errorf("a sweep needs a target to cross, such as 800ms: give %s", p.Place.Spell(setting.TTFTTarget))
	case p.Sweep && shards > 1:
		return errors.New("a sweep picks each rate from the last result, so it cannot be sharded: run the shards at a fixed --rate")
	case !p.Sweep && p.Rate == 0 && p.Concurrency == 0:
		return errors.New("say what load to offer: --rate R (requests a second, above 0), --concurrency N or --sweep")
	case shards > 1 && p.StartAt.IsZero():
		soon := time.Now().UTC().Add(time.Minute).Format(time.RFC3339)
		return errors.New("shards need a common start: give each the same --start-at, such as " + soon)
	case p.Concurrency > 0 && p.Concurrency < shards:
		return fmt.Errorf("--concurrency %d is shared by all shards, and leaves some of the %d with nothing to send", p.Concurrency, shards)
	case p.Concurrency == 0 && p.requestsAt(p.firstRate()) < shards:
		return fmt.Errorf("%v requests a second for %s are too few to send one from each process: raise %s or %s",
			p.firstRate(), p.Duration, p.Place.Spell(setting.Rate), p.Place.Spell(setting.Duration))
	}
	for _, probe := range p.Probes {
		if probe.Cache == suite.CacheCold {
			return fmt.Errorf(`probe %q has cache = "cold", which would unload the model under the other requests: choose the others with %s`,
				probe.Name, p.Place.Spell(setting.Probes))
		}
	}
	return p.checkNotLate()
}

// ProbeKey is the name under which a probe's rows of this test are recorded.
func (p *Plan) ProbeKey(name string) string {
	row := ledger.Row{Probe: name, Load: new((&run{plan: p}).describeOpening())}
	return row.ProbeKey()
}

// Rarest returns the probe that the mix sends least often, and how often at the most. Of a sweep, it counts the first step.
func (p *Plan) Rarest() (name string, requests int) {
	counts, mix := make([]int, len(p.Probes)), newMix(p.Probes)
	warm := p.requestsAt(p.firstRate())
	if p.Concurrency > 0 {
		warm = p.Spend().Requests - p.coldRequests()
	}
	for index := range warm {
		counts[mix.pick(index)]++
	}
	least := slices.Min(counts)
	return p.Probes[slices.Index(counts, least)].Name, least
}

// StartWithEnough has a sweep without a rate start where each probe gets so many requests, as far as the caps allow.
func (p *Plan) StartWithEnough(each int) {
	if !p.Sweep || p.Rate > 0 {
		return
	}
	p.Rate = p.firstRate()
	for {
		higher := 2 * p.Rate
		capped := p.requestsAt(higher) > p.MaxRequests || p.MaxRate > 0 && higher > p.MaxRate
		if _, requests := p.Rarest(); requests >= each || capped {
			return
		}
		p.Rate = higher
	}
}

// firstRate is 0 at a fixed concurrency.
func (p *Plan) firstRate() float64 {
	if p.Rate > 0 || !p.Sweep {
		return p.Rate
	}
	rate := math.Ceil(2 * minSweepRequests / p.Duration.Seconds())
	if p.MaxRate > 0 {
		return min(rate, p.MaxRate)
	}
	return rate
}

// coldRequests are sent before the load: one for each probe from each shard.
func (p *Plan) coldRequests() int { return p.Shard.count() * len(p.Probes) }

// runOf numbers the warm requests of all steps and shards. The numbers below are the shards' cold runs.
func (p *Plan) runOf(index int) int { return p.Shard.count() + index }

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
