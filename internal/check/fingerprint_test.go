package check

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const (
	fingerprinted = "[identity]\nfingerprint = true\nsame_model = ['m-*']\n[gate]\nruns = 12\non_reroute = 'fail'\n" + twoProbes
	// The requests of that suite's timed runs, and of one fingerprint.
	timedRequests, fingerprintRequests = 2 * 13, 34
)

func weighted(config upstream.Config, weights string) upstream.Config {
	config.Weights, config.LogprobNoise = weights, 0.2
	return config
}

// withFingerprint is withTeam with a baseline of the weights "a", as read back from its file.
func withFingerprint(t *testing.T, test func(*testing.T, *team)) {
	t.Helper()
	withTeam(t, fingerprinted, func(t *testing.T, tm *team) {
		tm.script(weighted(usual, "a"))
		tm.accepted = new(baseline.File)
		testkit.Must(t, tm.record(tm.job))
		text, err := tm.accepted.Bytes()
		testkit.Must(t, err)
		tm.accepted, err = baseline.Parse(text)
		testkit.Must(t, err)
		tm.script(weighted(usual, "a"))
		test(t, tm)
	})
}

func (tm *team) record(job Job) error {
	rounds, err := job.Rounds(tm.t.Context(), tm.accepted)
	testkit.Must(tm.t, err)
	_, err = Record(tm.accepted, rounds, nil, false, job.Settings.Policy())
	return err
}

func TestAMatchingFingerprintIsTakenOnceAndSaysWhatWasChecked(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		outcome := tm.expect(tm.job, exit.OK, "fingerprint matches the baseline's. Checked: token counts and the first token's log probabilities.")
		result := outcome.Probes[0]
		if !result.Recordable || result.Runs != 12 || !slices.Equal(result.IdentityChecked, []identity.Sign{identity.SignTokenizer, identity.SignLogprobs}) {
			t.Errorf("got %+v", result)
		}
		estimated := probe.FingerprintCost(tm.job.Settings.Endpoint).Requests
		if tm.sent != timedRequests+fingerprintRequests || estimated != fingerprintRequests || len(outcome.Round.Rows) != timedRequests {
			t.Errorf("%d requests gave %d rows, and the fingerprint was estimated at %d", tm.sent, len(outcome.Round.Rows), estimated)
		}
	})
}

func TestASwapIsASilentRerouteLiveAndFromTheLedger(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		live, stored := tm.keeping()
		tm.script(weighted(usual, "b"))
		for _, job := range []Job{live, stored} {
			for _, result := range tm.expect(job, exit.Rerouted, "The behaviour of `m-1` changed", "asking again confirmed it").Probes {
				if !result.Silent || result.Recordable || result.Swap == nil || result.Metrics[metric.TTFT].Status != gate.Same {
					t.Errorf("got %+v", result)
				}
			}
		}
		if tm.sent != timedRequests+2*fingerprintRequests {
			t.Errorf("sent %d requests", tm.sent)
		}
		if err := tm.record(stored); !errors.Is(err, baseline.ErrModelChanged) {
			t.Errorf("recording the swapped round: %v", err)
		}
		text := testkit.ReadFile(t, live.Out)
		testkit.WantNotIn(t, text, `"tok0`, `"tok1`, `"one"`)
		if rows := strings.Count(text, "\n"); rows != timedRequests {
			t.Errorf("the ledger has %d lines", rows)
		}
	})
}

func TestSlowerAndSwappedIsARegressionThatSaysBoth(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		tm.script(weighted(slowed, "b"))
		if result := tm.expect(tm.job, exit.Failed, "The behaviour of `m-1` changed").Probes[0]; result.Swap == nil || result.Reason != gate.ReasonWait {
			t.Errorf("got %+v", result)
		}
	})
}

func TestAskingAgainClearsAPassingDifference(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		live, stored := tm.keeping()
		tm.script(weighted(usual, "b"))
		tm.from(timedRequests+fingerprintRequests+1, weighted(usual, "a"))
		if tm.expect(live, exit.OK, "differed at first").Probes[0].Recordable {
			t.Error("the round is recordable")
		}
		// A person may record it, and the odd fingerprint must not become a usual one by that.
		testkit.Must(t, tm.record(stored))
		tm.script(weighted(usual, "b"))
		tm.expect(tm.job, exit.Rerouted)
	})
}

func TestAProbedRoundCarriesItsFingerprintToAnotherJob(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		live, stored := tm.keeping()
		tm.script(weighted(usual, "b"))
		_, err := live.Probe(t.Context())
		testkit.Must(t, err)
		if tm.expect(stored, exit.Rerouted).Probes[0].Swap.Confirmed {
			t.Error("nothing asked again")
		}
		tm.accepted = new(baseline.File)
		testkit.Must(t, tm.record(stored))
		tm.expect(tm.job, exit.OK, "fingerprint matches")
	})
}

func TestAnAliasBumpStaysGatedAndIsNoSwap(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		bumped := func(config upstream.Config, weights string) {
			config.Model = "m-2"
			tm.script(weighted(config, weights))
		}
		bumped(slowed, "b")
		tm.expect(tm.job, exit.Failed, "Both match `m-*` in `same_model`")
		bumped(usual, "b")
		tm.expect(tm.job, exit.OK, "Both match `m-*` in `same_model`", "the baseline has none for this ID")
		testkit.Must(t, tm.record(tm.job))
		bumped(usual, "c")
		tm.expect(tm.job, exit.Rerouted, "The behaviour of `m-2` changed")
	})
}

func TestAChangedTemplateIsANote(t *testing.T) {
	withFingerprint(t, func(_ *testing.T, tm *team) {
		tm.before = func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"messages":[`), []byte(`"messages":[{"content":"Answer in few words."},`), 1)))
			return false
		}
		tm.expect(tm.job, exit.OK, "The chat template changed", "token counts only")
	})
}

func TestPairedArmsAreComparedByTheirFingerprints(t *testing.T) {
	withFingerprint(t, func(_ *testing.T, tm *team) {
		serve := func(base, head upstream.Config) {
			base.Model, head.Model = "/srv/base/m.gguf", "/srv/head/M.gguf"
			tm.script(head)
			baseArm := upstream.New(base)
			tm.before = func(_ int, w http.ResponseWriter, r *http.Request) (answered bool) {
				if answered = strings.HasPrefix(r.URL.Path, "/base/"); answered {
					baseArm.ServeHTTP(w, r)
				}
				return answered
			}
		}
		live, stored := tm.keeping()
		live.Settings.Choices.Against = suite.Against{URL: strings.Replace(live.Settings.Endpoint.URL, "/v1", "/base/v1", 1)}
		serve(weighted(usual, "c"), weighted(usual, "c"))
		tm.expect(live, exit.OK, "differ only in their folder", "fingerprint matches the base arm's")
		serve(weighted(usual, "c"), weighted(usual, "d"))
		tm.expect(live, exit.Rerouted, "asking again confirmed it")
		tm.expect(stored, exit.Rerouted, "asking again confirmed it")
	})
}

func TestEachModelIsFingerprintedOnce(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		tm.edit(fingerprinted + "[[probe]]\nname = 'c'\nprompt = 'three'\nmodel = 'm'\n[[probe]]\nname = 'd'\nprompt = 'four'\nmodel = 'n'\n")
		round, err := tm.job.Probe(t.Context())
		testkit.Must(t, err)
		for _, name := range round.Probes() {
			if taken := round.Fingerprints(name, ledger.ArmHead); len(taken) != 1 {
				t.Errorf("probe %s has %d fingerprints", name, len(taken))
			}
		}
		if tm.sent != 2*timedRequests+2*fingerprintRequests {
			t.Errorf("sent %d requests", tm.sent)
		}
	})
}

func TestAnEditedProbeCostsNoSecondFingerprint(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		job := tm.against(fingerprinted, strings.Replace(fingerprinted, `"two"`, `"deux"`, 1))
		outcome := tm.expect(job, exit.OK)
		if extra := tm.sent - len(outcome.Round.Rows); extra != fingerprintRequests {
			t.Errorf("%d requests have no row", extra)
		}
	})
}

func TestAFingerprintFollowsAProbeThatStopsEarly(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		tm.edit(strings.Replace(fingerprinted, "runs = 12", "runs = 30\nmin_runs = 12", 1))
		tm.script(weighted(usual, "b"))
		if rows := len(tm.expect(tm.job, exit.Rerouted, "asking again confirmed it").Round.Rows); rows >= 2*31 {
			t.Errorf("no probe stopped early: %d rows", rows)
		}
	})
}

func TestTheDeadlineCutsOnlyTheFingerprintShort(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		tm.job.Settings.Gate.Deadline = 13 * time.Second // The timed runs take about 10 s, and the fingerprint 7.
		events := tm.expect(tm.job, exit.OK).Events
		if events.Deadline > 0 || !slices.Equal(events.NoFingerprints, []run.Fingerprinting{{Model: "m", Step: run.FingerprintOutOfTime}}) {
			t.Errorf("got %+v", events)
		}
	})
}

func TestAnInterruptDuringTheFingerprintLosesNoRow(t *testing.T) {
	withFingerprint(t, func(t *testing.T, tm *team) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		tm.before = func(sent int, _ http.ResponseWriter, _ *http.Request) bool {
			if sent == timedRequests+5 {
				interrupt()
			}
			return false
		}
		live, _ := tm.keeping()
		if _, err := live.Check(ctx, tm.accepted); err == nil {
			t.Error("the check gave a verdict")
		}
		rows, err := ingest.Read([]string{live.Out}, func(warning string) { t.Error(warning) })
		testkit.Must(t, err)
		if len(rows) != timedRequests || len(rows[len(rows)-1].Fingerprints) > 0 {
			t.Errorf("the ledger has %d rows, and must have no part of a fingerprint", len(rows))
		}
	})
}
