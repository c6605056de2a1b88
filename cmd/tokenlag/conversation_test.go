package main

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const threeTurns = "[gate]\nruns = 14\n[[probe]]\nname = 'chat'\nturns = ['One?', 'Two?', 'Three?']\n"

func inTurn(turn int64) func(gjson.Result) bool {
	return func(body gjson.Result) bool { return body.Get("messages.#").Int() == 2*turn-1 }
}

func TestEachConversationHasItsOwnStartAndTheSameWork(t *testing.T) {
	atDesk(t, func(d desk) {
		head, base := d.serveModel(threeTurns+"answers = ['First.', 'Second.']\n"), newChatModel()
		head.set(slowWhere(inTurn(2)))
		d.want(d.blamed("--against", d.network.Serve(d, base)+"/v1"), "chat@later-turns: wait")

		turnsByStart := map[string]int{}
		for _, body := range append(head.bodies, base.bodies...) {
			var said []string
			for _, content := range body.Get("messages.#.content").Array() {
				said = append(said, content.Str)
			}
			start, work, _ := strings.Cut(strings.Join(said, " "), "\n")
			turnsByStart[start]++
			if want := []string{"One?", "One? First. Two?", "One? First. Two? Second. Three?"}[min(turnsByStart[start], 3)-1]; work != want {
				t.Fatalf("turn %d sends %q", turnsByStart[start], work)
			}
		}
		if starts := len(turnsByStart); 3*starts != len(head.bodies)+len(base.bodies) {
			t.Errorf("%d starts for %d requests", starts, len(head.bodies)+len(base.bodies))
		}
	})
}

func TestTheFirstTurnAndTheLaterOnesAreJudgedApartEverywhere(t *testing.T) {
	for _, users := range []string{"", "users = 2\n"} {
		atDesk(t, func(d desk) {
			model := d.serveModel(threeTurns + users)
			d.run(exit.OK, "record", "--out", "before.jsonl")
			d.run(exit.OK, "check")
			model.set(slowWhere(inTurn(1)))
			d.want(d.blamed(), "chat: wait")
			comment, _ := d.run(exit.Failed, "check")
			testkit.WantIn(d.T, comment, "Only the first turn")
			model.set(modelFaults{fails: inTurn(3)})
			d.want(d.blamed(), "chat@later-turns: errors")
			model.set(slowWhere(inTurn(3)))
			d.want(d.blamed("--probe", "chat", "--out", "after.jsonl"), "chat@later-turns: wait")
			d.want(d.blamed("--probe", "chat", "--ledger", "after.jsonl"), "chat@later-turns: wait")

			for _, command := range []string{
				"diff before.jsonl after.jsonl", "report after.jsonl --probe chat", "history before.jsonl after.jsonl --probe chat",
			} {
				result, _ := d.run(exit.OK, strings.Fields(command)...)
				testkit.WantIn(d.T, result, "chat@later-turns")
			}

			// The name in the result is good for accepting the slowdown.
			d.run(exit.OK, "record", "--reset", "--probe", "chat@later-turns")
			d.run(exit.OK, "check")
		})
	}
}

func TestAConversationThatFailsAtItsFirstTurnIsARegression(t *testing.T) {
	atDesk(t, func(d desk) {
		model := d.serveModel(threeTurns)
		d.run(exit.OK, "record")
		sent := 0
		model.set(modelFaults{fails: func(body gjson.Result) bool {
			if inTurn(1)(body) {
				sent++
			}
			return inTurn(1)(body) && sent%3 != 1
		}})
		if blamed := d.blamed(); blamed[0] != "chat: errors" {
			t.Errorf("got %q", blamed)
		}
	})
}

func TestALimitCountsEachTurn(t *testing.T) {
	atDesk(t, func(d desk) {
		model := d.serveModel(threeTurns + "[[limit]]\nmetric = 'ttft'\nmax = '500ms'\nprobes = ['chat']\n")
		model.set(slowWhere(inTurn(3))) // The mean of the later turns stays within the limit.
		d.run(exit.OK, "record")
		d.run(exit.Failed, "check")
	})
}

func TestAnEditMayAddOrDropTheLaterTurns(t *testing.T) {
	atDesk(t, func(d desk) {
		d.serveModel(threeTurns)
		long := testkit.ReadFile(d, suite.DefaultFile)
		testkit.WriteFile(d, "short.toml", strings.Replace(long, ", 'Two?', 'Three?'", "", 1))
		d.run(exit.OK, "check", "--against-suite", "short.toml")
		d.run(exit.OK, "check", "--suite", "short.toml", "--against-suite", suite.DefaultFile)
	})
}

func TestAQuickTurnThatSlowsDoesNotHideAmongSlowOnes(t *testing.T) {
	withWaits := func(second time.Duration) modelFaults {
		return modelFaults{extra: func(body gjson.Result) time.Duration {
			switch turn := (body.Get("messages.#").Int() + 1) / 2; {
			case turn == 2:
				return second
			case turn > 3:
				return 3 * time.Second
			}
			return 0
		}}
	}
	atDesk(t, func(d desk) {
		head, base := d.serveModel("[gate]\nruns = 14\n[[probe]]\nname = 'chat'\nturns = ['1', '2', '3', '4', '5', '6']\n"), newChatModel()
		head.set(withWaits(0))
		base.set(withWaits(0))
		against := d.network.Serve(d, base) + "/v1"
		d.run(exit.OK, "record")
		d.run(exit.OK, "check")
		d.run(exit.OK, "check", "--against", against)

		head.set(withWaits(time.Second))
		d.want(d.blamed("--against", against), "chat@later-turns: wait")
		comment, _ := d.run(exit.Failed, "check")
		testkit.WantIn(d.T, comment, "wait in turn 2 grew")
	})
}

func TestOneStarvedUserFailsTheCheckAndTheOthersWaitIsShown(t *testing.T) {
	atDesk(t, func(d desk) {
		model := d.serveModel("[gate]\nruns = 14\n[[probe]]\nname = 'chat'\nprompt = 'One?'\nusers = 4\n")
		d.run(exit.OK, "record")
		var sent atomic.Int64
		model.set(slowWhere(func(gjson.Result) bool { return sent.Add(1)%4 == 0 }))
		comment, _ := d.run(exit.Failed, "check")
		testkit.WantIn(d.T, comment, "the slowest of 4 users at once")
	})
}

func TestPairsCapACheckSideBySideApartFromRuns(t *testing.T) {
	atDesk(t, func(d desk) {
		d.serveModel("[gate]\nruns = 10\npairs = 20\nmin_runs = 0\n[[probe]]\nname = 'chat'\nprompt = 'One?'\n")
		against := d.network.Serve(d, newChatModel()) + "/v1"
		for flags, want := range map[string]int64{"": 20, "--runs 12": 12} {
			result, _ := d.run(exit.OK, strings.Fields("check --format json --against "+against+" "+flags)...)
			if runs := gjson.Get(result, "probes.0.runs").Int(); runs != want {
				t.Errorf("%q sent %d pairs", flags, runs)
			}
		}
	})
}
