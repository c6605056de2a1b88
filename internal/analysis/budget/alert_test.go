package budget

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// windowsOf spreads rows over five-minute windows from noon, and shuffles them.
// A positive count is that many slow requests, and a negative one usual requests.
func windowsOf(slow ledger.Row, counts ...int) (rows []ledger.Row) {
	const window = 5 * time.Minute
	for w, n := range counts {
		row := slow
		if n < 0 {
			row, n = usual(), -n
		}
		for i := range n {
			row.Time = noon.Add(time.Duration(w)*window + time.Duration(i)*window/time.Duration(n))
			rows = append(rows, row)
		}
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

func alertOn(t *testing.T, requests *Requests, since time.Time) Alert {
	t.Helper()
	alert, err := requests.Alert(since)
	if err != nil {
		t.Fatal(err)
	}
	return alert
}

func TestAlertRule(t *testing.T) {
	for name, test := range map[string]struct {
		counts []int
		fires  bool
	}{
		"three bad windows":            {[]int{67, 67, 66}, true},
		"199 requests":                 {[]int{67, 66, 66}, false},
		"two bad windows":              {[]int{-300, 300, 300, -300}, false},
		"an empty window between":      {[]int{300, 300, 0, 300}, false},
		"a good window between":        {[]int{300, 300, -1, 300}, false},
		"four thin windows":            {[]int{60, 60, 60, 60}, false},
		"the last three of four":       {[]int{1, 1, 1, 198}, true},
		"a streak that has since gone": {[]int{-50, 100, 100, 100, -50, 0, 10}, true},
	} {
		alert := alertOn(t, collect(exampleBudget(t), windowsOf(slowed("queue", 900), test.counts...)), time.Time{})
		if alert.Fired != test.fires || (alert.LargestOverrun == "queue") != test.fires {
			t.Errorf("%s: fired %v on %q", name, alert.Fired, alert.LargestOverrun)
		}
	}
}

func TestAlertWindowsFollowTheClockNotTheFirstRow(t *testing.T) {
	// Ten minutes from 12:02 touch three windows, in any time zone.
	rows := windowsOf(slowed("queue", 900), 150, 150)
	for i := range rows {
		rows[i].Time = rows[i].Time.Add(2 * time.Minute).In(time.FixedZone("", i%3*3600))
	}
	alert := alertOn(t, collect(exampleBudget(t), rows), time.Time{})
	if !alert.Fired || len(alert.Windows) != 3 || alert.Windows[0].Start != noon {
		t.Errorf("fired %v on %+v", alert.Fired, alert.Windows)
	}
}

func TestAlertBlamesOnlyTheLatestWindowsThatFired(t *testing.T) {
	earlier, later := windowsOf(slowed("rerank", 5000), 100, 100, 100), windowsOf(slowed("queue", 900), 0, 0, 0, 0, 70, 70, 70, 70)
	alert := alertOn(t, collect(exampleBudget(t), later, earlier), time.Time{})
	want := Streak{Start: noon.Add(20 * time.Minute), End: noon.Add(40 * time.Minute), Windows: 4, Requests: 280, Ongoing: true}
	if alert.LargestOverrun != "queue" || *alert.Streak != want {
		t.Errorf("blamed %q in %+v", alert.LargestOverrun, alert.Streak)
	}
}

func TestAlertSettingsAndTimeouts(t *testing.T) {
	budget := exampleBudget(t)
	budget.Alert.Window, budget.Alert.Windows, budget.Alert.MinRequests = time.Minute, 5, 10
	if alert := alertOn(t, collect(budget, windowsOf(ledger.Row{Error: ledger.ErrorTimeout}, 10)), time.Time{}); !alert.Fired {
		t.Errorf("windows = %+v", alert.Windows)
	}
}

func TestAlertSince(t *testing.T) {
	requests := collect(exampleBudget(t), windowsOf(slowed("queue", 900), 100, 100, 100, -10))
	if !alertOn(t, requests, noon.Add(time.Minute)).Fired || alertOn(t, requests, noon.Add(5*time.Minute)).Fired {
		t.Error("a window counts whole, for as long as any of it is recent")
	}
	if _, err := requests.Alert(noon.Add(time.Hour)); !errors.Is(err, ErrNoRequests) {
		t.Errorf("with no recent row: %v", err)
	}
}

func TestAlertNeedsTimes(t *testing.T) {
	row := usual()
	row.Time = time.Time{}
	if _, err := collect(exampleBudget(t), repeat(300, row)).Alert(time.Time{}); err == nil || !strings.Contains(err.Error(), `"time"`) {
		t.Errorf("got %v", err)
	}
}
