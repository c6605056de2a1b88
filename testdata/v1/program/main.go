// This program uses every name that the first release of gate and baseline exports.
// It reads the baseline at its first argument, and writes one at its second.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
)

// The signatures, and the types that can be compared.
var (
	_ func([]gate.Probe, gate.Options) gate.Result = gate.Compare
	_ func() gate.Options                          = gate.DefaultOptions
	_ func(gate.Request, gate.Request) bool        = gate.Request.Differs

	_ func(string) (*baseline.File, error)                   = baseline.Load
	_ func([]byte) (*baseline.File, error)                   = baseline.Parse
	_ func(string, func(*baseline.File) error) error         = baseline.Update
	_ func(*baseline.File, string, string, gate.Round) error = (*baseline.File).Add
	_ func(*baseline.File) ([]byte, error)                   = (*baseline.File).Bytes
	_ func(*baseline.File, string) []string                  = (*baseline.File).Probes
	_ func(*baseline.File, string, ...string)                = (*baseline.File).Reset
	_ func(*baseline.File, string, string) []gate.Round      = (*baseline.File).Rounds
	_ func(*baseline.File, string) error                     = (*baseline.File).Save
	_ func(*baseline.File) []string                          = (*baseline.File).Tags

	_ map[gate.Request]bool
	_ map[gate.Options]bool
	_ map[gate.MetricResult]bool
)

// fields compiles only while each field has its name and its type.
func fields(text string, count int, figure float64, yes bool) []any {
	names, metrics := []string{text}, map[gate.Metric]gate.MetricResult{}
	return []any{
		gate.Options{Tolerance: figure, Drift: figure, Alpha: figure},
		gate.Request{PromptSHA: text, RequestSHA: text, MaxTokens: count},
		gate.Sample{
			Run: count, Failure: gate.Failure(text), Model: text, Digest: text, Signals: map[string]string{},
			TTFT: figure, Gen: &figure, Gap: &figure, Stall: &figure, Chunks: count, InputTokens: count, OutputTokens: count,
		},
		gate.Round{
			ID: text, Time: time.Time{}, Model: text, Request: gate.Request{}, Versions: map[string]string{},
			Stages: map[string]float64{}, Incomplete: yes, Samples: []gate.Sample{}, Confirmation: []gate.Sample{},
		},
		gate.Probe{Name: text, Current: gate.Round{}, Baseline: []gate.Round{}, Against: &gate.Round{}},
		gate.MetricResult{Status: gate.Status(text), Baseline: figure, Current: figure, Ratio: figure, CI: [2]float64{}, P: figure, Detectable: figure},
		gate.ProbeResult{
			Name: text, Verdict: gate.Verdict(text), BaselineModels: names, Models: names, Silent: yes, ReroutedShare: figure,
			IdentityUnverified: yes, Cause: text, Reason: gate.Reason(text), Notes: names, Runs: count, BaselineRounds: count,
			Metrics: metrics, FirstAttempt: metrics, Creep: metrics, Recordable: yes,
		},
		gate.Result{Verdict: gate.Verdict(text), Probes: []gate.ProbeResult{}},
	}
}

func main() {
	printConstants()
	stored, err := baseline.Load(os.Args[1])
	must(err)
	fmt.Println("stored:", stored.Tags(), stored.Probes("local"), len(stored.Rounds("local", "summary")))
	judge(record(os.Args[2]))
}

func printConstants() {
	fmt.Println(len([gate.MinRuns]bool{}), float64(gate.MinRuns))
	fmt.Println([]gate.Failure{gate.Failed, gate.TimedOut, gate.RateLimited})
	fmt.Println([]gate.Metric{gate.TTFT, gate.Gap, gate.PathTax, gate.Stall, gate.TTFTTail, gate.Errors})
	fmt.Println([]gate.Status{gate.Regressed, gate.Suspect, gate.Same, gate.Improved, gate.Unmeasured})
	fmt.Println([]gate.Verdict{gate.Pass, gate.Reroute, gate.Inconclusive, gate.Regression})
	fmt.Println([]gate.Reason{
		gate.ReasonWait, gate.ReasonTail, gate.ReasonGeneration, gate.ReasonStall, gate.ReasonBuffering, gate.ReasonLonger,
		gate.ReasonErrors, gate.ReasonCreep, gate.ReasonNoBaseline, gate.ReasonRequestChanged, gate.ReasonTooFewRuns,
		gate.ReasonRateLimited, gate.ReasonIncomplete, gate.ReasonInvalidOptions,
	})
}

func round(day int, model string, ttft float64) gate.Round {
	made := gate.Round{
		ID: fmt.Sprint("day-", day), Time: time.Date(2026, time.March, day, 0, 0, 0, 0, time.UTC),
		Model: "asked", Request: gate.Request{PromptSHA: "one", MaxTokens: 64},
	}
	for run := 1; run <= 30; run++ {
		noise := 1 + float64((run+day)%7-3)/100
		gen, gap, stall := 400*noise, 20*noise, 30*noise
		made.Samples = append(made.Samples, gate.Sample{
			Run: run, Model: model, TTFT: ttft * noise, Gen: &gen, Gap: &gap, Stall: &stall, Chunks: 21, InputTokens: 9, OutputTokens: 21,
		})
	}
	return made
}

// record writes a baseline of three rounds, and returns them as they are read back.
func record(path string) []gate.Round {
	_, err := baseline.Load(path)
	fmt.Println("absent:", errors.Is(err, fs.ErrNotExist))
	var file baseline.File
	must(file.Add("ci", "chat", round(1, "a", 200)))
	must(file.Add("ci", "other", round(1, "a", 200)))
	file.Reset("ci", "other")
	must(file.Save(path))
	must(baseline.Update(path, func(saved *baseline.File) error {
		return errors.Join(saved.Add("ci", "chat", round(2, "a", 204)), saved.Add("ci", "chat", round(3, "a", 197)))
	}))
	saved, err := baseline.Load(path)
	must(err)

	unfinished, short, changed := round(4, "a", 200), round(4, "a", 200), round(4, "a", 200)
	unfinished.Incomplete, short.Samples, changed.Request.PromptSHA = true, short.Samples[:gate.MinRuns-1], "two"
	refused := func(offered gate.Round, why error) bool { return errors.Is(saved.Add("ci", "chat", offered), why) }
	fmt.Println("refused:", refused(round(1, "a", 200), baseline.ErrDuplicate), refused(unfinished, baseline.ErrIncomplete),
		refused(short, baseline.ErrTooFewRuns), refused(changed, baseline.ErrRequestChanged), refused(round(4, "b", 200), baseline.ErrModelChanged))

	text, err := saved.Bytes()
	must(err)
	parsed, err := baseline.Parse(text)
	must(err)
	fmt.Println("recorded:", parsed.Tags(), parsed.Probes("ci"), len(parsed.Rounds("ci", "chat")))
	return parsed.Rounds("ci", "chat")
}

func judge(accepted []gate.Round) {
	base := round(5, "a", 200)
	for _, probe := range []gate.Probe{
		{Name: "steady", Baseline: accepted, Current: round(5, "a", 201)},
		{Name: "slower", Baseline: accepted, Current: round(5, "a", 500)},
		{Name: "swapped", Baseline: accepted, Current: round(5, "b", 200)},
		{Name: "paired", Against: &base, Current: round(6, "a", 500)},
		{Name: "new", Current: base},
	} {
		result := gate.Compare([]gate.Probe{probe}, gate.DefaultOptions())
		found := result.Probes[0]
		fmt.Printf("%s: %s %q, models %v, silent %t, recordable %t, TTFT %q\n",
			found.Name, result.Verdict, found.Reason, found.Models, found.Silent, found.Recordable, found.Metrics[gate.TTFT].Status)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
