package action

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAnotherBenchmarksFileIsGatedAndItsAnswersAreNotKept(t *testing.T) {
	w := newWorkflow(t)
	benchmark := func(ttft float64) with {
		list := func(item any) string { return "[" + strings.Repeat(fmt.Sprint(item, ","), 11) + fmt.Sprint(item, "]") }
		testkit.WriteFile(t, "bench/result.json",
			fmt.Sprintf(`{"request_rate":4,"ttfts":%s,"itls":%s,"generated_texts":%s}`, list(ttft), list("[0.02]"), list(`"PRIVATE"`)))
		return with{"ledger": "bench/*.json", "tag": "h100"}
	}
	recording := benchmark(0.2)
	recording["mode"] = "record"
	w.step(recording).want(exit.OK, "recorded")
	w.step(benchmark(0.201)).want(exit.OK, "pass")
	done := w.step(benchmark(0.6)).want(exit.Failed, "regression")
	kept := testkit.ReadFile(t, done.outputs["ledger"])
	testkit.WantIn(t, kept, `"tag":"h100","probe":"vllm"`)
	testkit.WantNotIn(t, kept+done.log+done.summary, "PRIVATE")
}
