package ledger

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAScriptsCallsAndUpstreamAreItsOwn(t *testing.T) {
	for _, keys := range []string{`"calls":3,"upstream":"10.0.0.7"`, `"calls":[{"start_ms":"soon"}],"upstream":{"host":"a"}`} {
		if app := mustScan(t, `{"run":1,"ok":true,"ttft_ms":5,`+keys+`}`)[0].Sample().App; app != (metric.App{}) {
			t.Errorf("%s gives %+v", keys, app)
		}
	}
}

func TestACallBeforeItsRequestIsRefused(t *testing.T) {
	const row = `{"v":1,"run":1,"ok":true,"ttft_ms":5,"upstream":"scripted","calls":[{"start_ms":-4,"route":"openai"}]}`
	err := NewReader("rows", nil, func(*Row) error { return nil }).ReadLines(strings.NewReader(row + "\n"))
	testkit.WantError(t, err, "a time in calls is negative")
}
