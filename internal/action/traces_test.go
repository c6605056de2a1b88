package action

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestTheCommentNamesTheStageInTheTracesThatGrew(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		w := timedWorkflow(t, network)
		var rows, spans strings.Builder
		for arm, rerank := range map[string]int{"base": 20, "head": 320} {
			for run := 1; run <= 20; run++ {
				id := fmt.Sprintf("%x%02x", arm, run)
				fmt.Fprintf(&rows, `{"v":1,"round":"r","tag":"t","probe":"chat","arm":%q,"run":%d,"ok":true,"ttft_ms":%d,"trace_id":%q}`+"\n",
					arm, run, 200+run+rerank, id)
				fmt.Fprintf(&spans, `{"traceId":%q,"spanId":"1","name":"rerank","startTimeUnixNano":0,"endTimeUnixNano":%d}`+"\n", id, rerank*1e6)
			}
		}
		testkit.WriteFile(w, "rows.jsonl", rows.String())
		testkit.WriteFile(w, "spans.jsonl", spans.String())
		testkit.WriteFile(w, suiteFile, "[budget]\ntarget = '2s'\n[[budget.stage]]\nname = 'rerank'\nallowance = '60ms'\nowner = 'relevance'\n")
		w.commit(suiteFile)
		w.onOwnPullRequest()
		w.step(with{"ledger": "rows.jsonl", "traces": "spans.jsonl"}).want(exit.Failed, "regression")
		testkit.WantIn(t, w.comment(), "in the stage `rerank`, owned by `relevance`: it went from 20.0 ms to 320 ms")
	})
}
