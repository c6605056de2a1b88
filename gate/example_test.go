package gate_test

import (
	"fmt"

	"github.com/tokenlag/tokenlag/gate"
)

func ExampleCompare() {
	roundAround := func(ttft float64) gate.Round {
		round := gate.Round{Model: "example-large"}
		for run := 1; run <= 30; run++ {
			jitter := float64(run%5-2) * 4
			round.Samples = append(round.Samples, gate.Sample{Run: run, Model: "example-large-2026-08", TTFT: ttft + jitter})
		}
		return round
	}

	result := gate.Compare([]gate.Probe{{
		Name:     "short-question",
		Baseline: []gate.Round{roundAround(200), roundAround(210), roundAround(190)},
		Current:  roundAround(400),
	}}, gate.DefaultOptions())

	fmt.Println(result.Verdict)
	fmt.Println(result.Probes[0].Cause)
	// Output:
	// regression
	// The wait before the first token grew from 200 ms to 400 ms.
}
