package check

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const thrifty = "[gate]\nmin_runs = 12\n" + twoProbes

// expectTwice checks live, and then that the ledger of that check gets the same result.
func (tm *team) expectTwice(code exit.Code, phrases ...string) Outcome {
	tm.t.Helper()
	live, stored := tm.keeping()
	outcome := tm.expect(live, code, phrases...)
	stored.Settings.Choices.Against.URL = ""
	if diff := cmp.Diff(outcome.Report, tm.expect(stored, code).Report, cmpopts.IgnoreUnexported(gate.Limit{}, gate.LimitResult{})); diff != "" {
		tm.t.Errorf("the ledger is judged otherwise:\n%s", diff)
	}
	return outcome
}

// hangs leaves the requests that it picks without an answer.
func (tm *team) hangs(picks func(sent int) bool) {
	tm.before = func(sent int, _ http.ResponseWriter, r *http.Request) bool {
		if !picks(sent) {
			return false
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		return true
	}
}

func (tm *team) expectSent(least, most int) {
	tm.t.Helper()
	if tm.sent < least || tm.sent > most {
		tm.t.Errorf("%d requests, want %d to %d", tm.sent, least, most)
	}
}

func TestASettledCheckStopsAtMinRuns(t *testing.T) {
	withTeam(t, thrifty, func(t *testing.T, tm *team) {
		if runs := len(tm.accepted.Rounds("local", "a")[0].Samples); runs != 30 {
			t.Errorf("record sent %d runs, want all 30", runs)
		}
		outcome := tm.expectTwice(exit.OK)
		tm.expectSent(26, 26)
		if outcome.Round.Incomplete != "" || !outcome.Probes[0].Recordable {
			t.Errorf("the round is not recordable: %q", outcome.Round.Incomplete)
		}
		tm.script(slowed)
		tm.expectTwice(exit.Failed, "second attempt confirmed")
		tm.expectSent(52, 52)
	})
}

func TestASettledPairStopsAfterBothArms(t *testing.T) {
	withTeam(t, thrifty, func(_ *testing.T, tm *team) {
		tm.job.Settings.Choices.Against.URL = tm.job.Settings.Endpoint.URL
		tm.expectTwice(exit.OK)
		tm.expectSent(52, 70)
	})
}

func TestTheRunsGoToTheProbeThatIsSuspect(t *testing.T) {
	withTeam(t, thrifty, func(t *testing.T, tm *team) {
		tm.before = func(sent int, w http.ResponseWriter, _ *http.Request) bool {
			if sent == 6 {
				w.WriteHeader(http.StatusInternalServerError)
			}
			return sent == 6
		}
		if probes := tm.expectTwice(exit.OK).Probes; probes[0].Runs != 12 || probes[1].Runs != 29 {
			t.Errorf("got %d and %d good runs, want 12 and 29", probes[0].Runs, probes[1].Runs)
		}
	})
}

func TestRequestsOverABudgetGetAllTheirRuns(t *testing.T) {
	withTeam(t, thrifty, func(_ *testing.T, tm *team) {
		tm.edit("[budget]\ntarget = \"210ms\"\npercentile = 50\n" + thrifty)
		tm.expect(tm.job, exit.OK)
		tm.expectSent(62, 62)
	})
}

func TestFailuresThatAreCertainEndTheCheckWithoutMinRuns(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		tm.hangs(func(sent int) bool { return sent%4 >= 2 })
		start := time.Now()
		tm.expectTwice(exit.Failed, "timed out", "second attempt confirmed")
		if took := time.Since(start); took > 40*time.Minute {
			t.Errorf("took %s, where all the runs take two hours", took)
		}
	})
}

func TestAnOutageThatPassesIsClearedByTheSecondAttempt(t *testing.T) {
	withTeam(t, twoProbes, func(_ *testing.T, tm *team) {
		tm.before = func(sent int, w http.ResponseWriter, _ *http.Request) bool {
			down := sent > 4 && sent <= 20
			if down {
				w.WriteHeader(http.StatusBadGateway)
			}
			return down
		}
		tm.expectTwice(exit.OK, "a second one was not")
	})
}

func TestAtTheDeadlineTheCheckJudgesWhatItHas(t *testing.T) {
	from := func(first int) func(*team) {
		return func(tm *team) { tm.hangs(func(sent int) bool { return sent >= first }) }
	}
	for _, c := range []struct {
		name, suite string
		deadline    time.Duration
		fault       func(*team)
		code        exit.Code
		phrase      string
	}{
		{"enough and unchanged", "", 13 * time.Second, nil, exit.OK, ""},
		{"between two requests", "[endpoint]\nrequests_per_minute = 6\n", 305 * time.Second, nil, exit.OK, ""},
		{"too few", "", 5 * time.Second, nil, exit.Inconclusive, "and a verdict needs 10"},
		{"a probe never begun", "", 100 * time.Millisecond, nil, exit.Inconclusive, "after 0 good warm runs"},
		{"slower", "", 20 * time.Second, func(tm *team) { tm.script(slowed) }, exit.Failed, ""},
		{"half hang", "", 15 * time.Minute, func(tm *team) { tm.hangs(func(sent int) bool { return sent%4 >= 2 }) }, exit.Failed, "timed out"},
		{"one hangs to the end", "", time.Minute, from(40), exit.Inconclusive, "too few to pass when 1 of 19 requests timed out"},
		{"the very last hangs", "", time.Minute, from(62), exit.Inconclusive, "1 of 30 requests timed out"},
	} {
		t.Run(c.name, func(t *testing.T) {
			withTeam(t, c.suite+twoProbes, func(t *testing.T, tm *team) {
				tm.job.Settings.Gate.Deadline = c.deadline
				if c.fault != nil {
					c.fault(tm)
				}
				start := time.Now()
				outcome := tm.expectTwice(c.code, c.phrase)
				if took := time.Since(start); took != c.deadline || len(outcome.Probes) != 2 {
					t.Errorf("judged %d probes after %s", len(outcome.Probes), took)
				}
				if outcome.Events.Deadline != c.deadline {
					t.Errorf("got %+v", outcome.Events)
				}
				_, err := Record(new(baseline.File), []ledger.Round{outcome.Round}, nil, false, gate.DefaultOptions())
				if outcome.Probes[0].Recordable || err == nil || !strings.Contains(err.Error(), "deadline") {
					t.Errorf("the round can be recorded: %v", err)
				}
			})
		})
	}
}

func TestASecondAttemptThatIsCutShortLeavesTheFirst(t *testing.T) {
	// In both, the endpoint is well again by then, and the last run of the second attempt is cut.
	t.Run("by the deadline", func(t *testing.T) {
		withTeam(t, "[gate]\ndeadline = \"1m\"", func(t *testing.T, tm *team) {
			tm.script(slowed)
			tm.hangs(func(sent int) bool {
				if sent == 32 {
					tm.endpoint.Set(usual)
				}
				return sent == 62
			})
			if events := tm.expectTwice(exit.Failed).Events; !errors.Is(events.SecondStopped, run.ErrDeadline) {
				t.Errorf("got %+v", events)
			}
		})
	})
	t.Run("by a person", func(t *testing.T) {
		withTeam(t, "", func(t *testing.T, tm *team) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			tm.script(slowed)
			tm.hangs(func(sent int) bool {
				switch sent {
				case 32:
					tm.endpoint.Set(usual)
				case 62:
					interrupt()
				}
				return sent == 62
			})
			live, stored := tm.keeping()
			outcome, err := live.Check(ctx, tm.accepted)
			if testkit.Must(t, err); outcome.Verdict != gate.Regression {
				t.Errorf("got %s", outcome.Verdict)
			}
			tm.expect(stored, exit.Failed)
		})
	})
}

func TestAnEndpointThatHangsForGoodFailsHoweverManyProbesShareIt(t *testing.T) {
	probes := twoProbes
	for _, name := range []string{"c", "d", "e"} {
		probes += "[[probe]]\nname = \"" + name + "\"\nprompt = \"more\"\n"
		withTeam(t, probes, func(_ *testing.T, tm *team) {
			tm.hangs(func(sent int) bool { return sent >= 40 })
			tm.expectTwice(exit.Failed, "timed out")
		})
	}
}
