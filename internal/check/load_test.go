package check

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

type unwatched struct{}

func (unwatched) Started(string, *loadtest.Plan) {}
func (unwatched) Failed(string)                  {}
func (unwatched) Ended(ledger.Row)               {}
func (unwatched) StepEnded(loadtest.Step)        {}

const (
	eightStreams = twoProbes + "[load]\nconcurrency = 8\nduration = '4s'\n"
	tenASecond   = twoProbes + "[load]\nrate = 10\nduration = '8s'\n"
)

func changed(config upstream.Config, change func(*upstream.Config)) upstream.Config {
	change(&config)
	return config
}

var fourSlots = changed(usual, func(c *upstream.Config) { c.Slots = 4 })

func TestFewerSlotsFailUnderLoadAndLowerTheGoodput(t *testing.T) {
	withTeam(t, eightStreams+"ttft_target = '300ms'", func(t *testing.T, tm *team) {
		if steady := tm.expect(tm.job, exit.OK); !steady.Probes[0].Recordable || !steady.Limits[0].Met {
			t.Errorf("a steady endpoint got %+v", steady.Report)
		}
		tm.script(fourSlots)
		live, stored := tm.keeping()
		for _, job := range []Job{live, stored} {
			outcome := tm.expect(job, exit.Failed, "A second attempt confirmed")
			if len(outcome.Notes) > 0 {
				t.Errorf("the notes are %q", outcome.Notes)
			}
			// Eight streams of 390 ms, and then only the first four are not kept waiting.
			if goodput := outcome.Goodput[0]; *goodput.Baseline < 18 || *goodput.Baseline > 21 || goodput.Good != 4 || goodput.Current > 1 {
				t.Errorf("the goodput is %+v, from %v", goodput, *goodput.Baseline)
			}
			if held := outcome.Limits[0]; held.Status != gate.LimitMissed || !held.LoadTarget {
				t.Errorf("the target is %+v", held)
			}
		}
	})
}

func TestARefusalUnderLoadIsAFailure(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, 529} {
		withTeam(t, tenASecond, func(t *testing.T, tm *team) {
			tm.script(changed(usual, func(c *upstream.Config) { c.FailShare, c.FailStatus = 0.6, status }))
			outcome := tm.expect(tm.job, exit.Failed)
			if len(outcome.Events.Failures) == 0 {
				t.Error("no reason for a failure was kept")
			}
			if reason := outcome.Probes[0].Reason; reason != gate.ReasonErrors {
				t.Errorf("HTTP %d fails for the reason %q", status, reason)
			}
		})
	}
}

func TestWhatIsHeldUnderLoad(t *testing.T) {
	const goodput = "[[limit]]\nmetric = 'goodput'\n"
	for more, want := range map[string]exit.Code{
		"ttft_target = '300ms'\ngap_target = '15ms'":                     exit.OK,
		"ttft_target = '150ms'":                                          exit.Failed,
		"gap_target = '5ms'":                                             exit.Failed,
		"[[limit]]\nmetric = 'total'\nmax = '300ms'":                     exit.Failed,
		goodput + "min = 10":                                             exit.OK,
		goodput + "min = 11":                                             exit.Failed,
		goodput + "min = 4.5\nprobes = ['a']":                            exit.OK,
		goodput + "min = 6\nprobes = ['a']":                              exit.Failed,
		"ttft_target = '202ms'\npercentile = 50\n" + goodput + "min = 9": exit.Failed,
	} {
		t.Run(more, func(t *testing.T) {
			withTeam(t, tenASecond+more, func(_ *testing.T, tm *team) { tm.expect(tm.job, want) })
		})
	}
}

func TestAServerThatShedsLoadMissesTheTarget(t *testing.T) {
	withTeam(t, tenASecond+"ttft_target = '1s'", func(_ *testing.T, tm *team) {
		tm.accepted = new(baseline.File)
		tm.script(changed(usual, func(c *upstream.Config) { c.FailShare, c.FailStatus = 0.4, http.StatusTooManyRequests }))
		tm.expect(tm.job, exit.Failed)
	})
}

func TestTheLoadsObjectivesShareTheOneAlpha(t *testing.T) {
	text := tenASecond + "ttft_target = '1s'\ngap_target = '1s'\n[[limit]]\nmetric = 'goodput'\nmin = 1\n[[limit]]\nmetric = 'total'\nmax = '9s'"
	withTeam(t, text, func(t *testing.T, tm *team) {
		outcome := tm.expect(tm.job, exit.OK)
		sum := outcome.Policy.ComparisonOnly().Alpha
		for _, held := range outcome.Limits {
			sum += held.Level
			if held.Metric == metric.Total {
				sum += held.Level // It is tested on the probes together, and with as much again on each alone.
			}
		}
		if len(outcome.Limits) != 4 || sum < 0.0499 || sum > 0.0501 {
			t.Errorf("with %d limits, the parts of alpha add up to %v", len(outcome.Limits), sum)
		}
	})
}

func TestASlowSpellUnderLoadIsMeasuredAgain(t *testing.T) {
	withTeam(t, tenASecond+"ttft_target = '300ms'", func(_ *testing.T, tm *team) {
		tm.script(slowed)
		tm.from(83, usual)
		live, stored := tm.keeping()
		tm.expect(live, exit.OK)
		tm.expect(stored, exit.OK)
	})
}

func TestTheFirstAttemptStandsWhenTheDeadlineEndsTheSecond(t *testing.T) {
	withTeam(t, "gate.deadline = '15s'\n"+tenASecond, func(t *testing.T, tm *team) {
		tm.script(slowed)
		live, stored := tm.keeping()
		if tm.expect(live, exit.Failed).Events.SecondStopped == nil {
			t.Error("the second attempt did not stop")
		}
		if outcome := tm.expect(stored, exit.Failed); outcome.Goodput[0].Requests != 80 {
			t.Errorf("the goodput is %+v", outcome.Goodput[0])
		}
	})
}

func TestALoadThatTheGeneratorLimitedIsNeitherJudgedNorRecorded(t *testing.T) {
	withTeam(t, tenASecond+"ttft_target = '300ms'\n[[limit]]\nmetric = 'total'\nmax = '500ms'", func(t *testing.T, tm *team) {
		tm.script(slowed)
		rows := tm.expect(tm.job, exit.Failed).Round.Rows
		for i := range rows {
			rows[i].Load.Lag = 50
		}
		late := ledger.Rounds(rows)
		outcome := tm.job.judgeParts([]Part{{Round: late[0], Probes: late[0].Probes()}}, tm.accepted)
		if outcome.ExitCode() != exit.Inconclusive || outcome.Probes[0].Reason != gate.ReasonGeneratorLimited {
			t.Errorf("got %+v", outcome.Report)
		}
		_, err := Record(new(baseline.File), late, nil, false, gate.DefaultOptions())
		testkit.WantError(t, err, "the sending machine")
	})
}

func TestRoundsWithAndWithoutLoadShareABaseline(t *testing.T) {
	withTeam(t, tenASecond+"[[limit]]\nmetric = 'goodput'\nmin = 5", func(t *testing.T, tm *team) {
		path, alone, named := filepath.Join(t.TempDir(), "baseline.json"), tm.job, tm.job
		alone.Settings.Choices.Load = false
		named.Settings.Choices.Load, named.Settings.Choices.Probes = false, []string{"b@10rps-poisson"}
		var recording Recording
		for i, job := range []Job{alone, tm.job, named} {
			var err error
			recording, err = job.Record(t.Context(), path, i > 0)
			testkit.Must(t, err)
		}
		if names := recording.Baseline.Probes(ledger.DefaultTag); !slices.Equal(names, []string{"a", "a@10rps-poisson", "b", "b@10rps-poisson"}) || len(recording.Probes) != 1 {
			t.Fatalf("the baseline has %q after %+v", names, recording.Probes)
		}
		var err error
		tm.accepted, err = LoadBaseline(path)
		testkit.Must(t, err)
		without, with := tm.expect(alone, exit.OK), tm.expect(tm.job, exit.OK)
		if len(without.Notes)+len(with.Notes)+len(without.Limits) > 0 || with.Goodput[0].Baseline == nil {
			t.Errorf("got the notes %q and %q, the limits %v and the goodput %+v", without.Notes, with.Notes, without.Limits, with.Goodput)
		}
	})
}

func TestALoadThatCanGiveNoVerdictIsNotSent(t *testing.T) {
	withTeam(t, tenASecond, func(t *testing.T, tm *team) {
		for text, want := range map[string]string{
			twoProbes: "give it a [load] section",
			twoProbes + "[load]\nrate = 1\nduration = '12s'": "a verdict needs 10",
			twoProbes + "[load]\nrate = 1000":                "raise max_requests in [load]",
			"gate.deadline = '5s'\n" + tenASecond:            "raise the deadline",
		} {
			tm.edit(text)
			_, err := tm.job.Check(t.Context(), tm.accepted)
			testkit.WantError(t, err, want)
		}
		tm.edit(eightStreams)
		began := time.Now()
		tm.expect(tm.job, exit.Inconclusive, "no baseline")
		if tm.sent > 0 || time.Since(began) > 0 {
			t.Errorf("%d requests were sent", tm.sent)
		}
	})
}
