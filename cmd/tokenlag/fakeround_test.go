package main

import (
	"flag"
	"hash/fnv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

func init() { scriptCommands["fake-round"] = fakeRoundCommand }

// fake-round FILE ID [FLAG...] appends a round of timings that are seeded by its arguments.
func fakeRoundCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: fake-round FILE ID [FLAG...]")
	}
	round := fakeround.Round{Like: ledger.Row{Round: args[1], Model: "asked"}}
	flags := flag.NewFlagSet("fake-round", flag.ContinueOnError)
	flags.StringVar(&round.Like.Tag, "tag", ledger.DefaultTag, "")
	flags.StringVar(&round.Like.ServedModel, "model", "m-1", "")
	flags.StringVar((*string)(&round.Like.Arm), "arm", "", "")
	flags.IntVar(&round.Like.Attempt, "attempt", 0, "")
	flags.IntVar(&round.Like.PlannedRuns, "planned", 0, "")
	flags.StringVar(&round.Like.PromptSHA, "prompt-sha", "9c1d0a7be2f4", "")
	probes := flags.String("probes", "chat", "")
	flags.IntVar(&round.Runs, "runs", 0, "")
	flags.Float64Var(&round.TTFT, "ttft", 0, "")
	flags.Float64Var(&round.Gap, "gap", 0, "")
	ts.Check(flags.Parse(args[2:]))

	seed := fnv.New64a()
	seed.Write([]byte(strings.Join(args, " ")))
	round.Probes, round.Seed = strings.Split(*probes, ","), seed.Sum64()
	ts.Check(fakeround.Append(ts.MkAbs(args[0]), round.Rows()))
}
