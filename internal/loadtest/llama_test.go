package loadtest

import (
	"os"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestASweepOfRealLlamaCppEndsBelowWhatItsOneSlotCanServe(t *testing.T) {
	server := testkit.Serve(t, "llama", 2, "tiny")
	client, err := probe.NewClient(suite.Endpoint{URL: server.URL, Model: "tiny"}, "", os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	runner := Runner{
		Send:  NewSender(client, func(why string) { t.Error(why) }),
		Write: func(ledger.Row) error { return nil },
		StepEnded: func(step Step) {
			t.Logf("%v/s: %d requests, TTFT %+v, by third %v", step.Rate, step.Requests, step.TTFT, step.Thirds)
		},
	}
	run := func(plan *Plan) Result {
		plan.Probes = []suite.Probe{{Name: "short", Prompt: "Explain what a hash table is.", MaxTokens: 4, Cache: suite.CacheBust}}
		result, err := runner.Run(t.Context(), plan)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}

	alone := newPlan(0, 3*time.Second)
	alone.Concurrency = 1
	ceiling := run(alone).Steps[0].Goodput

	// The target allows a wait behind about five requests, however fast this machine is.
	service := time.Duration(float64(time.Second) / ceiling)
	sweep := newSweep(5 * service)
	sweep.Rate, sweep.Duration = threeDigits(ceiling/3), 40*service
	result := run(sweep)
	t.Logf("back to back %.3g/s; capacity %v/s at p95 TTFT within %s", ceiling, *result.Capacity, sweep.TTFTTarget)
	if share := *result.Capacity / ceiling; result.Sweep != Crossed || share < 0.3 || share > 1.3 {
		t.Errorf("the sweep ended as %s, at %.2f of the back-to-back rate", result.Sweep, share)
	}
}
