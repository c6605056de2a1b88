package ingest

import (
	"fmt"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestARowThatStandsTwiceIsReadOnce(t *testing.T) {
	rows := func(pairs string, runs ...int) (text string) {
		for _, run := range runs {
			text += fmt.Sprintf(`{%s"run":%d,"ok":true,"ttft_ms":200}`+"\n", pairs, run)
		}
		return text
	}
	const timed = `"time":"2026-12-25T12:00:00Z",`
	const traced = `"trace_id":"4bf92f35",`
	const a, b = timed + `"round":"a",`, timed + `"round":"b",`
	for name, test := range map[string]struct {
		files []string
		want  string
	}{
		"overlapping":                    {[]string{rows(a, 0, 1), rows(a, 1, 2), rows(a, 0, 2, 3)}, "0123"},
		"another round":                  {[]string{rows(a, 0, 1), rows(b, 0, 1)}, "0101"},
		"another tag":                    {[]string{rows(a, 0, 1), rows(a+`"tag":"ci",`, 0, 1)}, "0101"},
		"a copied plain round":           {[]string{rows(timed, 0, 1), rows(timed, 0, 1, 0, 2)}, "0102"},
		"another shard":                  {[]string{rows(a+`"load":{"shard":1},`, 1), rows(a+`"load":{"shard":2},`, 1)}, "11"},
		"no time":                        {[]string{rows(`"round":"a",`, 0, 1), rows(`"round":"a",`, 0, 1)}, "0101"},
		"within one file":                {[]string{rows(a, 1, 1, 2, 1), rows(a, 3, 3)}, "123"},
		"a plain round joined to itself": {[]string{rows(timed, 0, 1, 0, 1)}, "01"},
		"a trace and no time":            {[]string{rows(traced, 0, 1), rows(traced, 0, 1)}, "01"},
		"a traced log cut in two places": {[]string{rows(timed+traced, 1, 2), rows(timed+traced, 2, 3)}, "123"},
		"another trace":                  {[]string{rows(traced, 1), rows(`"trace_id":"7a",`, 1)}, "11"},
		"zeros for a trace":              {[]string{rows(`"trace_id":"0000",`, 0, 1, 0, 1)}, "0101"},
		"a word for a trace":             {[]string{rows(`"trace_id":"none",`, 0, 1, 0, 1)}, "0101"},
	} {
		var paths []string
		for _, text := range test.files {
			paths = append(paths, testkit.TempFile(t, "l.jsonl", text))
		}
		read, err := Read(paths, nil)
		got := ""
		for _, row := range read {
			got += fmt.Sprint(row.Run)
		}
		if err != nil || got != test.want {
			t.Errorf("%s: runs %s, %v; want %s", name, got, err, test.want)
		}
	}
}
