package check

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestAnUnchangedEndpointPassesOnOneAttempt(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		outcome := tm.expect(tm.job, exit.OK)
		if tm.sent != 62 || !outcome.Probes[0].Recordable {
			t.Errorf("%d requests, want 62 and a recordable round: %+v", tm.sent, outcome.Probes[0])
		}
	})
}

func TestASlowdownIsConfirmedAndItsLedgerSaysTheSame(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		live, stored := tm.keeping()
		tm.script(slowed)
		tm.expect(live, exit.Failed, "second attempt confirmed")
		tm.expect(stored, exit.Failed, "second attempt confirmed")
		if tm.sent != 124 {
			t.Errorf("%d requests, want two attempts of 62", tm.sent)
		}
	})
}

func TestASlowSpellDoesNotFail(t *testing.T) {
	withTeam(t, "", func(t *testing.T, tm *team) {
		tm.script(slowed)
		tm.from(32, usual)
		if tm.expect(tm.job, exit.OK, "a second one was not").Probes[0].Recordable {
			t.Error("a round that passed only on its second attempt is recordable")
		}
	})
}

func TestARerouteFailsOnlyOnRequest(t *testing.T) {
	withTeam(t, "", func(_ *testing.T, tm *team) {
		tm.script(upstream.Config{Model: "m-2", TTFT: time.Second})
		tm.expect(tm.job, exit.OK, "`m-2` answered")
		tm.edit("gate.on_reroute = 'fail'")
		tm.expect(tm.job, exit.Rerouted)
	})
}

func TestAChangedRequestSpendsNothing(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		tm.edit(strings.NewReplacer("one", "three", "two", "four").Replace(twoProbes))
		if outcome := tm.expect(tm.job, exit.Inconclusive); outcome.Probes[0].Reason != gate.ReasonRequestChanged {
			t.Errorf("%+v", outcome.Probes[0])
		}
		if _, err := tm.job.Rounds(t.Context(), tm.accepted); !errors.Is(err, baseline.ErrRequestChanged) || tm.sent > 0 {
			t.Errorf("record: %v, after %d requests", err, tm.sent)
		}
	})
}

func TestAnInterruptedRoundIsNeitherJudgedNorRecorded(t *testing.T) {
	withTeam(t, "", func(t *testing.T, tm *team) {
		live, stored := tm.keeping()
		ctx, cancel := context.WithCancel(t.Context())
		tm.before = func(sent int, _ http.ResponseWriter, _ *http.Request) bool {
			if sent == 25 {
				cancel()
			}
			return false
		}
		_, err := live.Check(ctx, tm.accepted)
		testkit.WantError(t, err, "interrupted")
		round := tm.expect(stored, exit.Inconclusive, "unfinished").Round
		_, err = Record(tm.accepted, []ledger.Round{round}, nil, false, gate.DefaultOptions())
		testkit.WantError(t, err, "nothing was recorded")
	})
}

func TestTheServersTimingsAreThoseOfTheAttemptThatIsShown(t *testing.T) {
	withTeam(t, "", func(t *testing.T, tm *team) {
		timed := func(ttft time.Duration) upstream.Config {
			return upstream.Config{Model: "m-1", TTFT: ttft, ServerTiming: true}
		}
		tm.script(timed(200 * time.Millisecond))
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		_, err = Record(tm.accepted, rounds, nil, true, gate.DefaultOptions())
		testkit.Must(t, err)
		tm.script(timed(900 * time.Millisecond))
		tm.from(32, timed(500*time.Millisecond))
		testkit.WantIn(t, tm.expect(tm.job, exit.Failed).Probes[0].Evidence.String(), "from 200 ms to 500 ms")
	})
}
