package history

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/diff"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

// The wait is 400 ms longer from the seventh night on.
func TestCheckHistoryAndDiffNameOneSide(t *testing.T) {
	for name, c := range map[string]struct {
		// The control and the prefill grow by so much. They are not timed where they are nil.
		control, prefill *float64
		want             gate.Where
	}{
		"the control and the server's timings stay flat": {new(0.0), new(0.0), gate.OnPath},
		"the server's timings alone stay flat":           {nil, new(0.0), gate.OnPath},
		"the control alone stays flat":                   {new(0.0), nil, gate.InServer},
		"the control slows":                              {new(400.0), nil, gate.OnPath},
		"the prefill holds under half of it":             {new(0.0), new(180.0), gate.InServer},
		"nothing else is timed":                          {nil, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			rows, judged := tenNights(c.control, c.prefill)

			probe := gate.Probe{Name: "chat", Baseline: judged[:6], Current: judged[9]}
			if checked := gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Probes[0].Where; checked != c.want {
				t.Errorf("a check says %q, want %q", checked, c.want)
			}
			if changes := seriesOf(rows).Changes; len(changes) != 1 || changes[0].Where != c.want {
				t.Errorf("the history has %+v, want one change at %q", changes, c.want)
			}
			before, after := diff.Side{Name: "a", Rows: rows[:len(rows)*6/10]}, diff.Side{Name: "b", Rows: rows[len(rows)*6/10:]}
			for _, sides := range [][2]diff.Side{{before, after}, {after, before}} {
				compared, err := diff.Compare(sides[0], sides[1], gate.DefaultOptions())
				testkit.Must(t, err)
				if source := compared.Probes[0].Source; source == "" || (source == diff.Server) != (c.want == gate.InServer) {
					t.Errorf("a diff from %s says %q, want %q", sides[0].Name, source, c.want)
				}
			}
		})
	}
}

func tenNights(control, prefill *float64) (rows []ledger.Row, rounds []gate.Round) {
	for night := 1; night <= 10; night++ {
		round, late := ledger.Round{Rows: fakeround.Nights{}.Night(night)}, float64(night/7)
		for i := range round.Rows {
			row := &round.Rows[i]
			delay(row, late*400)
			if control != nil {
				row.Control = ledger.Some(20 + *control*late)
			}
			if prefill != nil {
				row.Stages = map[string]float64{ledger.StageQueue: 5, ledger.StagePrefill: 100 + *prefill*late}
			}
		}
		rows = append(rows, round.Rows...)
		rounds = append(rounds, round.Gate(rows[0].ProbeKey(), ledger.ArmHead))
	}
	return rows, rounds
}
