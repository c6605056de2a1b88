package loadtest

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func collectorsRoom() int {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func TestTheCollectorIsTunedForTheTestAloneAndNeverAgainstTheUser(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(usualRoom))
	undo := tuneProcess(plainRoom)
	for began := time.Now(); collectorsRoom() != plainRoom; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Since(began) > time.Minute {
			t.Fatalf("after a collection the room is %d%%", collectorsRoom())
		}
	}
	if undo(); collectorsRoom() != usualRoom {
		t.Errorf("after the test the room is %d%%", collectorsRoom())
	}
	debug.SetGCPercent(200)
	defer tuneProcess(plainRoom)()
	if collectorsRoom() != 200 {
		t.Errorf("GOGC=200 became %d", collectorsRoom())
	}
}
