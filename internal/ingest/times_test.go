package ingest

import (
	"fmt"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestADateIsReadAsASpreadsheetShowsIt(t *testing.T) {
	want := time.Date(2026, 12, 3, 15, 4, 0, 0, time.UTC)
	for _, date := range []string{
		"2026-12-03 15:04", "2026-12-03T15:04", "2026/12/3 15:04:00", "2026-12-03 15:04:00 UTC", "2026-12-03 16:04:00 +0100",
		"3 Dec 2026 15:04", "03-DEC-26 15:04", "3 December 2026 at 15:04", "Dec 3, 2026, 3:04 pm", "Thursday, December 3, 2026 3:04:00\u202fPM",
		"Thu, 03 Dec 2026 15:04:00 GMT", "Thu Dec  3 15:04:00 UTC 2026", "1796310240", "1796310240000000", "1796310240000000000",
		"2026-12-03 16:04:00+01",
	} {
		for _, text := range []string{
			"run,ok,time\n1,false,\"" + date + `"`,
			"run,ok,Timestamp (UTC)\n1,false,\"" + date + `"`,
			`{"run":1,"ok":false,"time":"` + date + `"}`,
		} {
			if got := mustScan(t, text)[0].Time; !got.Equal(want) {
				t.Errorf("%q reads as %v", text, got)
			}
		}
	}
}

func TestATablesTimeIsNeverDropped(t *testing.T) {
	for _, date := range []string{
		"46359.6278", "12/3/26 15:04", "3.12.2026 15:04", "3 Dez 2026 15:04", "2026-12-03", "15:04:00", "04:00.0", "1.79631E+09",
		"########", "3 Dec 2026 15:04 CET",
	} {
		_, _, err := scanText("run,ok,time\n1,false," + date)
		testkit.WantError(t, err, "l.jsonl:2: time is", "yyyy-mm-dd")
	}
}

func TestAColumnOfDaysOrdersTheRounds(t *testing.T) {
	rounds := ledger.Rounds(mustScan(t, "round,run,ok,date\nnew,1,false,2026-12-20\nold,1,false,2026-12-10"))
	if rounds[1].ID != "new" {
		t.Errorf("the latest round is %s", rounds[1].ID)
	}
}

func TestDatesUnderAnyHeadingOrderTheRounds(t *testing.T) {
	const table = "round,run,ok,size,created_at\nnew,1,false,1500000000,2026-12-20 09:00\nold,1,false,1600000000,2026-12-10 09:00"
	if rounds := ledger.Rounds(mustScan(t, table)); rounds[1].ID != "new" {
		t.Errorf("the latest round is %s", rounds[1].ID)
	}
}

// Such a file still opens, since earlier releases read it.
func TestNoRoundIsTheLatestWhereTimesCannotBeRead(t *testing.T) {
	const row = `{"round":%q,"run":1,"ok":false,"time":%q}` + "\n"
	for _, text := range []string{
		fmt.Sprintf(row+row, "a", "12/3/26 15:04", "b", "11/3/26 15:04"),
		"round,run,ok,timestamp\na,1,false,46359.6\nb,1,false,46349.6",
		"round,run,ok,Zeit\na,1,false,3.12.2026 15:04\nb,1,false,3.11.2026 15:04",
	} {
		rows, warnings, err := scanText(text)
		if err != nil || len(rows) != 2 || len(warnings) != 1 {
			t.Fatalf("%d rows, warnings %q, error %v", len(rows), warnings, err)
		}
		_, err = Rejoin(ledger.Rounds(rows))
		testkit.WantError(t, err, "the latest round is not known")
		_, err = Rejoin(ledger.Rounds(rows[:1]))
		testkit.Must(t, err)
	}
}
