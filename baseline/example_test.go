package baseline_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
)

// measure stands for thirty requests to an endpoint.
func measure(id, model string, ttft float64) gate.Round {
	round := gate.Round{ID: id, Model: model}
	for run := 1; run <= 30; run++ {
		round.Samples = append(round.Samples, gate.Sample{Run: run, Model: model, TTFT: ttft + float64(run%7)})
	}
	return round
}

// Record a round, and later compare another with it.
func Example() {
	dir, err := os.MkdirTemp("", "baseline")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "tokenlag.baseline.json")

	err = baseline.Update(path, func(file *baseline.File) error {
		return file.Add("laptop", "short-question", measure("monday", "m-1", 200))
	})
	if err != nil {
		fmt.Println(err)
		return
	}

	file, err := baseline.Load(path)
	if err != nil {
		fmt.Println(err)
		return
	}
	result := gate.Compare([]gate.Probe{{
		Name:     "short-question",
		Baseline: file.Rounds("laptop", "short-question"),
		Current:  measure("tuesday", "m-1", 420),
	}}, gate.DefaultOptions())
	fmt.Println(result.Verdict)
	// Output: regression
}

// Rounds of another model never join old ones: the probe starts anew.
func ExampleFile_Add() {
	var file baseline.File
	fmt.Println(file.Add("laptop", "short-question", measure("monday", "m-1", 200)))

	round := measure("tuesday", "m-2", 150)
	if err := file.Add("laptop", "short-question", round); errors.Is(err, baseline.ErrModelChanged) {
		fmt.Println(err)
		file.Reset("laptop", "short-question")
		fmt.Println(file.Add("laptop", "short-question", round))
	}
	// Output:
	// <nil>
	// the served model has changed since the baseline was recorded: `m-2` answered, and the baseline has `m-1`
	// <nil>
}
