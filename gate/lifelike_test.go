//go:build !race

package gate_test

import (
	"fmt"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/testkit/lifelike"
)

func TestRatesOnLifelikeRounds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		endpoint lifelike.Endpoint
		// alarms is the most percentage of checks that may fail unchanged, and caught the least for each factor on the wait.
		alarms float64
		caught map[float64]float64
	}{
		"far away, with a control": {lifelike.FarAway, 2, map[float64]float64{1.2: 85}},
		"long answers":             {lifelike.LongAnswers, 2, map[float64]float64{1.5: 85}},
		"a large provider":         {lifelike.LargeProvider, 3, map[float64]float64{1.5: 35}},
		"unsteady":                 {lifelike.Unsteady, 8, map[float64]float64{1.5: 85}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			all := replay{series: [][]gate.Round{c.endpoint.Rounds(1, 100**effort, 30)}}
			if all.rates(t, "unchanged").failed > c.alarms {
				t.Errorf("want at most %v%% false alarms", c.alarms)
			}
			for factor, least := range c.caught {
				if all.rates(t, fmt.Sprint("x", factor), waitTimes(factor)).failed < least {
					t.Errorf("want %v%% of x%v caught", least, factor)
				}
			}
		})
	}
}
