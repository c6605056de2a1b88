package run

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

type unwatched struct{}

func (unwatched) Start(Attempt)              {}
func (unwatched) Advance(ledger.Row)         {}
func (unwatched) Failed(ledger.Row, string)  {}
func (unwatched) Remark(string)              {}
func (unwatched) Finish()                    {}
func (unwatched) Fingerprint(Fingerprinting) {}

type unwatchedLoad struct{}

func (unwatchedLoad) Started(string, *loadtest.Plan) {}
func (unwatchedLoad) Failed(string)                  {}
func (unwatchedLoad) Ended(ledger.Row)               {}
func (unwatchedLoad) StepEnded(loadtest.Step)        {}

const twoProbes = "[[probe]]\nname = 'a'\nprompt = 'one'\n[[probe]]\nname = 'b'\nprompt = 'two'\n"

// A rig is a loop whose judge says what the test tells it to, and whose endpoint is on the fake clock.
type rig struct {
	Loop
	// opinion changes what the judge says of a probe, which is otherwise an open pass.
	opinion func(*gate.ProbeResult)
	// The endpoint refuses its key after so many requests, unless that is 0.
	refusesAfter int64
	last         Question
}

func withRig(t *testing.T, suiteText string, test func(*testing.T, *rig)) {
	t.Helper()
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		r := &rig{opinion: func(*gate.ProbeResult) {}}
		endpoint, requests := upstream.New(upstream.Config{TTFT: 100 * time.Millisecond, Chunks: 1}), new(atomic.Int64)
		url := network.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodPost && requests.Add(1) > r.refusesAfter && r.refusesAfter > 0 {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			endpoint.ServeHTTP(w, request)
		}))
		twentyPrompts := func(string) ([]byte, error) { return []byte(strings.Repeat(`{"prompt": "x"}`+"\n", 20)), nil }
		file, err := suite.Parse("suite", []byte(suiteText), twentyPrompts)
		testkit.Must(t, err)
		r.Settings, err = suite.Resolve(file, suite.Choices{URL: url + "/v1", Model: "m", Load: file.Load != nil}, testkit.Env(nil))
		testkit.Must(t, err)
		r.Judge, r.Watcher, r.LoadWatcher = r.judge, unwatched{}, unwatchedLoad{}
		r.ClientOptions = []probe.Option{probe.WithDialer(network.Dial)}
		test(t, r)
	})
}

func (r *rig) judge(question Question) (report gate.Report) {
	r.last = question
	names := slices.Clone(question.Probes)
	for _, planned := range question.Planned {
		names = append(names, planned.Name)
	}
	for _, name := range names {
		result := gate.ProbeResult{Name: name, Verdict: gate.Pass}
		r.opinion(&result)
		report.Probes = append(report.Probes, result)
		if result.Verdict == gate.Regression {
			report.Verdict = gate.Regression
		}
	}
	return report
}

func (r *rig) suspectA() {
	r.opinion = func(result *gate.ProbeResult) {
		if strings.HasPrefix(result.Name, "a") {
			result.Verdict = gate.Regression
		}
	}
}

func (r *rig) check(t *testing.T) Result {
	t.Helper()
	result, err := r.Check(t.Context())
	testkit.Must(t, err)
	if len(r.last.Round.Rows) != len(result.Round.Rows) || r.last.AlphaShare != 1 || r.last.Round.Remaining != nil {
		t.Errorf("the last question was not about the whole round, but about %d rows of %v", len(r.last.Round.Rows), r.last.Probes)
	}
	return result
}

// warmRuns counts them by probe, with " again" after its name for the second attempt.
func warmRuns(result Result) map[string]int {
	counts := map[string]int{}
	for _, row := range result.Round.Rows {
		switch {
		case row.Cold:
		case row.Attempt == ledger.ConfirmationAttempt:
			counts[row.Probe+" again"]++
		default:
			counts[row.Probe]++
		}
	}
	return counts
}

func wantRuns(t *testing.T, result Result, want map[string]int) {
	t.Helper()
	if diff := cmp.Diff(want, warmRuns(result)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyTheSuspectsAreSentAgain(t *testing.T) {
	withRig(t, twoProbes, func(t *testing.T, r *rig) {
		wantRuns(t, r.check(t), map[string]int{"a": 30, "b": 30})
		r.suspectA()
		result := r.check(t)
		wantRuns(t, result, map[string]int{"a": 30, "b": 30, "a again": 30})
		if result.Report.Verdict != gate.Regression {
			t.Errorf("got %s", result.Report.Verdict)
		}
	})
}

func TestSideBySideOnlyWhatIsInDoubtGoesOnAndNothingIsSentAgain(t *testing.T) {
	for gateTable, requests := range map[string]int{"": 240, "[gate]\nruns = 30\n": 60} {
		withRig(t, twoProbes+gateTable, func(t *testing.T, r *rig) {
			r.Settings.Choices.Against.URL = r.Settings.Endpoint.URL
			r.opinion = func(result *gate.ProbeResult) {
				result.Input.Against, result.Verdict = new(gate.Round), gate.Regression
				if result.Name == "b" {
					result.Outlook = gate.Settled
				}
			}
			wantRuns(t, r.check(t), map[string]int{"a": requests, "b": 24})
		})
	}
}

const underLoad = twoProbes + "[load]\nrate = 10\nduration = '4s'\n"

func TestTheWholeLoadIsOfferedAgain(t *testing.T) {
	withRig(t, underLoad, func(t *testing.T, r *rig) {
		r.suspectA()
		wantRuns(t, r.check(t), map[string]int{"a": 21, "b": 19, "a again": 21, "b again": 19})
	})
}

func TestNothingIsSentThatNothingCouldBeComparedWith(t *testing.T) {
	for _, suiteText := range []string{twoProbes, underLoad} {
		withRig(t, suiteText, func(t *testing.T, r *rig) {
			r.opinion = func(result *gate.ProbeResult) { result.Reason = gate.ReasonNoBaseline }
			wantRuns(t, r.check(t), map[string]int{})
			r.Out = t.TempDir() + "/rows.jsonl"
			if len(r.check(t).Round.Rows) == 0 {
				t.Error("a round that is kept was not sent")
			}
		})
	}
}

func TestASettledProbeStopsOnceEachOfItsPromptsWasSent(t *testing.T) {
	withRig(t, twoProbes+"[[probe]]\nname = 'file'\nprompts_file = 'prompts.jsonl'", func(t *testing.T, r *rig) {
		r.opinion = func(result *gate.ProbeResult) {
			if result.Name != "b" {
				result.Outlook = gate.Settled
			}
		}
		result := r.check(t)
		wantRuns(t, result, map[string]int{"a": 12, "b": 30, "file": 20})
		if result.Round.Ending != ledger.Whole {
			t.Errorf("the round is not whole: %s", result.Round.Incomplete)
		}
		result, err := r.Measure(t.Context(), false)
		testkit.Must(t, err)
		wantRuns(t, result, map[string]int{"a": 30, "b": 30, "file": 30})
	})
}

func TestAnEarlyLookGetsItsShareOfAlphaAndTheRunsThatRemain(t *testing.T) {
	withRig(t, twoProbes, func(t *testing.T, r *rig) {
		var looks []Question
		r.Judge = func(question Question) gate.Report {
			if question.Round.Remaining != nil {
				looks = append(looks, question)
			}
			return r.judge(question)
		}
		r.check(t)
		if first := looks[0]; first.AlphaShare != 0.5 || first.Round.Remaining["a"] != 18 || !first.Round.Finished("a") {
			t.Errorf("got a share of %v, and %v remain", first.AlphaShare, first.Round.Remaining)
		}
	})
}

func TestAFingerprintIsTakenAgainWhereTheJudgeSeesASwap(t *testing.T) {
	withRig(t, twoProbes, func(t *testing.T, r *rig) {
		for i, swap := range []*identity.Swap{nil, {}} {
			r.opinion = func(result *gate.ProbeResult) { result.Swap = swap }
			if taken := r.check(t).Round.Fingerprints("a", ledger.ArmHead); len(taken) != i+1 {
				t.Errorf("%d fingerprints, want %d", len(taken), i+1)
			}
		}
	})
}

func TestTheDeadlineLeavesNoSecondAttempt(t *testing.T) {
	withRig(t, "gate.deadline = '3s'\n"+twoProbes, func(t *testing.T, r *rig) {
		r.suspectA()
		result := r.check(t)
		if result.Events.Deadline != 3*time.Second || result.Round.Ending != ledger.AtDeadline || warmRuns(result)["a again"] > 0 {
			t.Errorf("got %+v and %v", result.Events, warmRuns(result))
		}
	})
}

func TestGivingUpIsAnErrorInTheFirstAttemptAndAnEventInTheSecond(t *testing.T) {
	const unprinted = "identity.fingerprint = false\n" + twoProbes
	withRig(t, unprinted, func(t *testing.T, r *rig) {
		r.refusesAfter = 20
		result, err := r.Check(t.Context())
		events := result.Events
		if err == nil || len(events.Failures) != 1 || !errors.Is(events.GaveUp, probe.ReasonError(events.Failures[0])) {
			t.Errorf("got %v and %+v", err, events)
		}
	})
	withRig(t, unprinted, func(t *testing.T, r *rig) {
		r.refusesAfter = 2 * 31
		r.suspectA()
		if events := r.check(t).Events; events.GaveUp != nil || !errors.As(events.SecondStopped, new(*probe.StopError)) {
			t.Errorf("got %+v", events)
		}
	})
}
