package action

import (
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestHalfTheSlotsUnderEightStreamsFailWithTheGoodput(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		w, script := timedWorkflow(t, network), upstream.Config{Key: apiKey, Chunks: 3, TTFT: usual, Gap: 50 * time.Millisecond, Slots: 8}
		endpoint := upstream.New(script)
		url := w.endpoint(endpoint)
		w.writeSuite(url)
		testkit.WriteFile(w, suiteFile, keyedSuite(url)+"[load]\nconcurrency = 8\nduration = '4s'\nttft_target = '150ms'\n")
		w.env["API_KEY"] = apiKey
		w.step(with{"mode": "record"}).want(exit.OK, "recorded")
		// The workflow that init writes records so, with the names that a comment gives it.
		measured := w.step(with{"mode": "probe", "probes": "chat@8-concurrent"}).want(exit.OK, "measured")
		if rows := w.rows(measured); len(rows) != 161 || rows[0].Load == nil {
			t.Errorf("the ledger has %d rows", len(rows))
		}
		w.step(with{"mode": "record", "load": "true", "reset": "true"}).want(exit.OK, "recorded")
		w.step(with{"load": "true"}).want(exit.OK, "pass")

		w.commit(suiteFile, "prompt.txt", baselineFile)
		w.onOwnPullRequest()
		script.Slots = 4
		endpoint.Set(script)
		w.step(with{"load": "true"}).want(exit.Failed, "regression")
		// One request at a time is as fast as ever, and that pass resolves nothing.
		w.step(with{}).want(exit.OK, "pass")
		testkit.WantIn(t, w.comment(), "Regression", "Goodput | 38.3/s | 0.936/s", "limit missed")
	})
}

func TestAFallenCapacityFailsAPullRequest(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		w, script := timedWorkflow(t, network), upstream.Config{Key: apiKey, Chunks: 2, TTFT: usual, Gap: 300 * time.Millisecond, Slots: 6}
		endpoint := upstream.New(script)
		url := w.endpoint(endpoint)
		w.writeSuite(url)
		testkit.WriteFile(w, suiteFile, keyedSuite(url)+"[load]\nduration = '4s'\nttft_target = '400ms'\n")
		w.env["API_KEY"] = apiKey
		w.step(with{"mode": "record", "sweep": "true"}).want(exit.OK, "recorded")

		w.commit(suiteFile, "prompt.txt", baselineFile)
		w.onOwnPullRequest()
		script.Slots = 2
		endpoint.Set(script)
		w.step(with{"sweep": "true"}).want(exit.Failed, "regression")
		testkit.WantIn(t, w.comment(), "the capacity fell", "chat@3rps-poisson-sweep")
	})
}
