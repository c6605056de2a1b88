package metric

import "testing"

func TestWhichFailuresCount(t *testing.T) {
	for failure, want := range map[Failure][3]bool{
		NoFailure: {}, KeyRefused: {}, NotTakenUp: {},
		Failed: {true, true, true}, TimedOut: {true, true, true},
		RateLimited: {false, true, true},
	} {
		got := [3]bool{failure.Counts(Terms{}), failure.Counts(Terms{RateLimitsFail: true}), failure.Counts(Terms{UnderLoad: true})}
		if got != want {
			t.Errorf("%q counts %v by default, by the suite and under load, want %v", failure, got, want)
		}
	}
}

func TestATimeoutRanksAsTheSlowest(t *testing.T) {
	answers := []float64{100, 300, 200}
	if got := RankTimeouts(answers, 0)(50); got != 300 {
		t.Errorf("an early timeout ranks as %v, want the slowest answer", got)
	}
	if got := RankTimeouts(answers, 0)(900); got != 900 {
		t.Errorf("a late timeout ranks as %v, want its wait", got)
	}
	if got := RankTimeouts(answers, 500)(50); got <= 500 {
		t.Errorf("a timeout ranks as %v, within the bound", got)
	}
}
