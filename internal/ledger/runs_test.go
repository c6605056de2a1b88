package ledger

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestTheRequestsOfARunMakeOneSample(t *testing.T) {
	answered := func(run, turn, user int, ttft, total float64) Row {
		row := Row{Round: "r", Probe: "chat", Run: run, Turn: turn, User: user, OK: true, TTFT: Some(ttft), Total: Some(total)}
		row.Derive()
		return row
	}
	round := Rounds([]Row{
		answered(1, 1, 1, 100, 900), answered(1, 1, 2, 300, 400),
		answered(1, 2, 1, 10, 50), answered(1, 2, 2, 20, 50),
		{Round: "r", Probe: "chat", Run: 1, Turn: 3, User: 1, Error: ErrorRateLimited, Status: 429},
		answered(1, 3, 1, 60, 150), answered(1, 3, 2, 40, 70),
		answered(2, 2, 1, 10, 50), {Round: "r", Probe: "chat", Run: 2, Turn: 2, User: 2, Error: ErrorHTTP, Status: 500},
	})[0]
	if first := round.Gate("chat", ArmHead).Samples; len(first) != 1 || first[0].TTFT != 300 || *first[0].Gen != 600 {
		t.Errorf("the first turn has the longest wait and the last end of its users, not %+v", first)
	}
	later := round.Gate("chat@later-turns", ArmHead).Samples
	if len(later) != 3 || later[0].TTFT != 40 || *later[0].Gen != 60 || len(later[0].Requests) != 4 {
		t.Fatalf("the later turns have the mean of the turns, not %+v", later)
	}
	if later[1].Failure != metric.RateLimited || later[2].Failure != metric.Failed {
		t.Errorf("got the failures %q and %q", later[1].Failure, later[2].Failure)
	}
}

func TestAScriptsTurnMayMeanAnything(t *testing.T) {
	for _, row := range mustScan(t, `{"run":1,"ok":true,"ttft_ms":5,"turn":"left"}`+"\n"+`{"run":2,"ok":true,"ttft_ms":5,"turn":2}`+"\n") {
		if row.Turn != 0 {
			t.Errorf("run %d has the turn %d", row.Run, row.Turn)
		}
	}
}

func TestOneSlowTurnShowsInALongConversation(t *testing.T) {
	var rows []Row
	for turn := 2; turn <= 20; turn++ {
		rows = append(rows, Row{Round: "r", Probe: "chat", Run: 1, Turn: turn, OK: true, TTFT: Some(300.0)})
	}
	rows[7].TTFT = Some(600.0)
	if got := Rounds(rows)[0].Gate("chat@later-turns", ArmHead).Samples[0].TTFT; got != 400 {
		t.Errorf("the run waits %v ms", got)
	}
}
