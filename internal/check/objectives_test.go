package check

import (
	"net/http"
	"testing"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
)

func TestALimitFailsAnEndpointThatIsAsSlowAsItsBaseline(t *testing.T) {
	withTeam(t, twoProbes, func(t *testing.T, tm *team) {
		tm.edit(twoProbes + "[[limit]]\nmetric = 'ttft'\nmax = '150ms'\nprobes = ['b']\n[[limit]]\nmetric = 'total'\nmax = '9s'")
		live, stored := tm.keeping()
		for _, job := range []Job{live, stored} {
			outcome := tm.expect(job, exit.Failed)
			if limits := outcome.Limits; limits[0].Met || !limits[1].Met || outcome.Probes[0].Recordable {
				t.Errorf("got %+v", limits)
			}
		}
		if tm.sent != 93 {
			t.Errorf("%d requests, want a second attempt of the one probe that the limit covers", tm.sent)
		}
		tm.accepted = new(baseline.File)
		tm.expect(tm.job, exit.Failed)
	})
}

func TestASlowSpellMissesNoLimit(t *testing.T) {
	withTeam(t, "[[limit]]\nmetric = 'ttft'\nmax = '400ms'", func(_ *testing.T, tm *team) {
		tm.script(slowed)
		tm.from(32, usual)
		tm.expect(tm.job, exit.OK)
	})
}

func TestTheLimitsAndTheGateShareOneAlpha(t *testing.T) {
	withTeam(t, "[budget]\ntarget = '1s'\n[[limit]]\nmetric = 'ttft'\nmax = '1s'", func(t *testing.T, tm *team) {
		budgetAlpha := tm.expect(tm.job, exit.OK).Budget.Chance.Alpha
		if sum := tm.job.Settings.Policy().ComparisonOnly().Alpha + 2*budgetAlpha; sum < 0.0499 || sum > 0.0501 {
			t.Errorf("the parts of alpha add up to %v", sum)
		}
	})
}

func TestAnAdvisoryCheckHasTheVerdictAndExitsWithZero(t *testing.T) {
	withTeam(t, "gate.advisory = true", func(t *testing.T, tm *team) {
		tm.script(slowed)
		if verdict := tm.expect(tm.job, exit.OK).Verdict; verdict != gate.Regression {
			t.Errorf("the verdict is %s", verdict)
		}
	})
}

func TestAProbeHasItsOwnTolerance(t *testing.T) {
	withTeam(t, twoProbes+"tolerance = 3", func(t *testing.T, tm *team) {
		tm.script(slowed)
		if probes := tm.expect(tm.job, exit.Failed).Probes; probes[0].Verdict != gate.Regression || probes[1].Verdict != gate.Pass {
			t.Errorf("the verdicts are %s and %s", probes[0].Verdict, probes[1].Verdict)
		}
	})
}

func TestRateLimitsFailOnlyOnRequest(t *testing.T) {
	withTeam(t, "", func(_ *testing.T, tm *team) {
		tm.before = func(sent int, w http.ResponseWriter, _ *http.Request) bool {
			if sent%3 == 0 {
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return sent%3 == 0
		}
		tm.expect(tm.job, exit.OK)
		tm.edit("gate.rate_limits = 'fail'")
		tm.expect(tm.job, exit.Failed, "equests fail")
	})
}

func TestALimitOnAProbeThatTheRoundLacksIsNamed(t *testing.T) {
	const limit = "[[limit]]\nmetric = 'ttft'\nmax = '1s'\nprobes = ['b']"
	withTeam(t, twoProbes, func(_ *testing.T, tm *team) {
		tm.job.Settings.Choices.Probes = []string{"a"}
		live, stored := tm.keeping()
		tm.expect(live, exit.OK)
		tm.job = stored
		tm.job.Settings.Choices.Probes = nil
		tm.edit(twoProbes + limit)
		tm.expect(tm.job, exit.OK, "limit on `ttft` was not checked")
		// Without probes in the suite, the name may be misspelt.
		tm.edit(limit)
		tm.expect(tm.job, exit.Inconclusive)
	})
}
