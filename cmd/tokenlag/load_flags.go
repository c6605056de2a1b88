package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
)

type loadFlags struct {
	sharedFlags
	shown          output
	section        suite.Load
	sweep          bool
	shard, startAt string
	command        *cobra.Command
}

// Each of these flags is a key of [load]. The judging ones also apply to rows from a ledger.
var (
	judgingFlags  = []string{"ttft-target", "gap-target", "percentile", "headroom"}
	offeringFlags = []string{"rate", "concurrency", "duration", "arrivals", "burst", "seed", "max-rate", "max-requests", "max-total-tokens"}
)

func (f *loadFlags) add(command *cobra.Command) {
	f.command, f.section = command, suite.DefaultLoad()
	flags, s := command.Flags(), &f.section
	flags.SortFlags = false
	flags.Float64Var(&s.Rate, "rate", 0, "`requests` a second, over all shards; with --sweep, where it starts")
	flags.IntVar(&s.Concurrency, "concurrency", 0, "keep this `many` requests open, in place of a rate")
	flags.BoolVar(&f.sweep, "sweep", false, "raise the rate until TTFT crosses its target, and recommend a capacity")
	flags.Var(duration(&s.Duration), "duration", "how long to send; with --sweep, for each step")
	flags.StringVar(&s.Arrivals, "arrivals", s.Arrivals, "the `pattern`: poisson, constant or burst")
	flags.IntVar(&s.Burst, "burst", s.Burst, "requests in each burst; implies --arrivals burst")
	flags.IntVar(&s.Seed, "seed", s.Seed, "seed of the Poisson arrivals")
	flags.Var(duration(&s.TTFTTarget), "ttft-target", "the longest TTFT of a good request (default: the suite's)")
	flags.Var(duration(&s.GapTarget), "gap-target", "the longest mean chunk gap of a good request (default: the suite's)")
	flags.Float64Var(&s.Percentile, "percentile", s.Percentile, "the TTFT `percentile` that is held to the target")
	flags.Float64Var(&s.Headroom, "headroom", s.Headroom, "the `share` of the capacity that the recommendation leaves unused")
	flags.Float64Var(&s.MaxRate, "max-rate", 0, "the highest `rate` that a sweep may try")
	flags.IntVar(&s.MaxRequests, "max-requests", s.MaxRequests, "cap on the requests of the whole test")
	flags.IntVar(&s.MaxTotalTokens, "max-total-tokens", s.MaxTotalTokens, "cap on its tokens: estimated prompts plus max_tokens")
	flags.StringVar(&f.shard, "shard", "", "send part `i/n` of the load; needs --start-at")
	flags.StringVar(&f.startAt, "start-at", "", "begin at this `time`, as RFC 3339 or Unix seconds")
	f.addSending(command, suite.DefaultLedger)
	f.addLedgers(command)
	f.addRound(command)
	f.shown.add(command, view.Load{})
}

func (f *loadFlags) given(name string) bool { return f.command.Flags().Changed(name) }

// over lays the flags that were given over the suite's [load], and checks the outcome.
func (f *loadFlags) over(section suite.Load) (suite.Load, error) {
	given := map[string]string{}
	for _, name := range slices.Concat(judgingFlags, offeringFlags) {
		if f.given(name) {
			given[name] = f.command.Flag(name).Value.String()
		}
	}
	f.section = section
	if f.given("rate") || f.sweep {
		f.section.Concurrency = 0
	}
	if f.given("concurrency") {
		f.section.Rate = 0
	}
	if f.given("burst") {
		f.section.Arrivals = suite.ArrivalsBurst
	}
	for name, value := range given {
		if err := f.command.Flags().Set(name, value); err != nil {
			return suite.Load{}, err
		}
	}
	if key, problem := f.section.Problem(); problem != "" {
		return suite.Load{}, fmt.Errorf("--%s %s", strings.ReplaceAll(key, "_", "-"), problem)
	}
	return f.section, nil
}

func (f *loadFlags) plan(resolved suite.Settings) (*loadtest.Plan, error) {
	plan, err := loadtest.NewPlan(resolved)
	if err != nil {
		return nil, err
	}
	plan.Place, plan.Sweep = setting.LoadCommand, f.sweep
	if plan.Load, err = f.over(plan.Load); err != nil {
		return nil, err
	}
	if f.given("shard") {
		if plan.Shard, err = loadtest.ParseShard(f.shard); err != nil {
			return nil, err
		}
	}
	if f.given("start-at") {
		if plan.StartAt, err = loadtest.ParseStart(f.startAt); err != nil {
			return nil, err
		}
	}
	return plan, plan.Check()
}

// source names a finished test, to be judged by the targets that flags give in place of its own.
func (f *loadFlags) source() (loadtest.Source, error) {
	for _, name := range slices.Concat(offeringFlags, []string{"sweep", "shard", "start-at", "dry-run", "out", "probe"}) {
		if f.given(name) {
			return loadtest.Source{}, fmt.Errorf("--ledger reads a finished test and sends nothing, so it cannot take --%s; "+
				"to append rows to a file, use --out", name)
		}
	}
	section, err := f.over(suite.DefaultLoad())
	chosen := section.Targets()
	return loadtest.Source{Ledgers: f.ledgers, Round: f.round, Tag: f.choices.Tag, Retarget: func(targets *gate.LoadTargets) {
		if f.given("ttft-target") {
			targets.TTFT = chosen.TTFT
		}
		if f.given("gap-target") {
			targets.Gap = chosen.Gap
		}
		if f.given("percentile") {
			targets.Percentile = chosen.Percentile
		}
		if f.given("headroom") {
			targets.Headroom = chosen.Headroom
		}
	}}, err
}
