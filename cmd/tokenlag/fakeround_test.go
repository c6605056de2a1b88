package main

import (
	"flag"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

func init() { scriptCommands["fake-round"] = fakeRoundCommand }

// fake-round FILE ID [FLAG...] appends a round of seeded timings with 5% noise, so that a verdict's words can be exact.
func fakeRoundCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: fake-round FILE ID [FLAG...]")
	}
	template := ledger.Row{V: ledger.Version, Round: args[1], OK: true, Status: 200, Model: "asked"}
	flags := flag.NewFlagSet("fake-round", flag.ContinueOnError)
	flags.StringVar(&template.Tag, "tag", ledger.DefaultTag, "")
	flags.StringVar(&template.ServedModel, "model", "m-1", "")
	flags.StringVar((*string)(&template.Arm), "arm", "", "")
	flags.IntVar(&template.Attempt, "attempt", 0, "")
	flags.IntVar(&template.PlannedRuns, "planned", 0, "")
	flags.StringVar(&template.PromptSHA, "prompt-sha", "9c1d0a7be2f4", "")
	probes := flags.String("probes", "chat", "")
	runs := flags.Int("runs", 30, "")
	ttft := flags.Float64("ttft", 200, "")
	gap := flags.Float64("gap", 20, "")
	ts.Check(flags.Parse(args[2:]))

	seed := fnv.New64a()
	seed.Write([]byte(strings.Join(args, " ")))
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	noisy := func(ms float64) float64 { return ms * math.Exp(0.05*random.NormFloat64()) }

	out, err := ledger.OpenWriter(ts.MkAbs(args[0]))
	ts.Check(err)
	for probe := range strings.SplitSeq(*probes, ",") {
		for run := range *runs + 1 {
			row := template
			row.Probe, row.Run, row.Cold = probe, run, run == 0
			first, step := noisy(*ttft), noisy(*gap)
			for chunk := range 10 {
				row.Chunks = append(row.Chunks, first+float64(chunk)*step)
			}
			row.Total = ledger.Some(first + 10*step)
			row.Derive()
			ts.Check(out.Append(row))
		}
	}
	ts.Check(out.Close())
}
