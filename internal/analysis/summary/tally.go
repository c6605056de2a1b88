package summary

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// A tally collects the numbers behind Runs.
type tally struct {
	failures map[string]int
	gaps     gaps

	ttft, gen, total, gap, stall, pathTax   column
	firstText, tokensPerSecond, inputTokens column
	queue, load, prefill, control           column
}

func newTally() *tally { return &tally{failures: map[string]int{}} }

func (t *tally) add(row *ledger.Row) {
	if !row.OK {
		t.failures[failureKind(row)]++
		return
	}
	t.ttft.addIf(row.TTFT.Value, row.TTFT.Known)
	t.firstText.addIf(row.FirstText.Value, row.FirstText.Known)
	t.gen.addIf(row.Gen.Value, row.Gen.Known)
	t.total.addIf(row.Total.Value, row.Total.Known)
	t.gap.addIf(row.GapMean.Value, row.GapMean.Known)
	t.stall.addIf(row.GapMax.Value, row.GapMax.Known)
	t.pathTax.addIf(row.PathTax.Value, row.PathTax.Known)
	t.tokensPerSecond.addIf(tokensPerSecond(row))
	t.inputTokens.addIf(float64(row.InputTokens.Value), row.InputTokens.Known)
	t.queue.addIf(stage(row, ledger.StageQueue))
	t.load.addIf(stage(row, ledger.StageLoad))
	t.prefill.addIf(stage(row, ledger.StagePrefill))
	t.control.addIf(row.Control.Value, row.Control.Known)
	t.gaps.addWithinSteps(row)
}

func stage(row *ledger.Row, name string) (float64, bool) {
	ms, known := row.Stages[name]
	return ms, known
}

// tokensPerSecond is the streamed tokens over the time of generation. An answer
// that came in one piece, or whose tokens were only estimated, has no such rate.
func tokensPerSecond(row *ledger.Row) (float64, bool) {
	const leastGen = 0.001
	streamed := row.OutputTokens.Value - row.ReasoningTokens.Value
	known := streamed > 1 && !row.TokensEstimated && row.Gen.Value >= leastGen && len(row.Chunks) != 1
	return float64(streamed) / row.Gen.Value * 1000, known
}

func failureKind(row *ledger.Row) string {
	switch {
	case row.RateLimited():
		return string(ledger.ErrorRateLimited)
	case row.Error != "" && row.Error != ledger.ErrorHTTP:
		return string(row.Error)
	case row.Status >= http.StatusMultipleChoices:
		return "http_" + strconv.Itoa(row.Status)
	default:
		return cmp.Or(string(row.Error), unknown)
	}
}

func (t *tally) runs() Runs {
	runs := Runs{
		N: len(t.ttft), Failures: t.failures,
		TTFT: t.ttft.spread(), FirstText: t.firstText.spread(), Gen: t.gen.spread(), Total: t.total.spread(),
		Gap: t.gap.spread(), SingleGaps: t.gaps.spread(), Stall: t.stall.spread(), PathTax: t.pathTax.spread(),
		TokensPerSecond: t.tokensPerSecond.spread(), InputTokens: t.inputTokens.spread(),
		Queue: t.queue.spread(), Load: t.load.spread(), Prefill: t.prefill.spread(), Control: t.control.spread(),
	}
	for _, count := range t.failures {
		runs.Failed += count
	}
	return runs
}
