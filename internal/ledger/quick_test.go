package ledger

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUsualRowsTakeTheShortcut(t *testing.T) {
	row := fullRow()
	row.ServedModel = "m-1"
	for _, line := range []string{jsonLines(t, row), `{"run": 1, "ok": true, "chunks_ms": [1.5, 2], "gen_ms": null}`} {
		if _, ok := quickPairs(nil, strings.TrimSpace(line)); !ok {
			t.Errorf("declined %s", line)
		}
	}
}

func FuzzQuickPairsAgreeWithGJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":0.1,"b": 612.4000000000001, "c":"é","d":[1, 2.50],"e":{"f":[1]},"g":true,"h":false,"i":null}`,
		`{"a":01}`, `{"a":1.}`, `{"a":1e3}`, `{"a":1,}`, `{"a":[1,]}`, `{"a":{"b":"}"}}`, `{"a":truer}`, `{"a":1}}`, `}`, `{"a":{`,
		`{"a":999999999999999,"b":0.0000000000003,"c":9007199254740993}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		quick, ok := quickPairs(nil, line)
		if !ok {
			return
		}
		if !json.Valid([]byte(line)) {
			t.Fatalf("took invalid JSON: %s", line)
		}
		want := pairsOf(nil, line)
		for i := range want {
			want[i].value.Index = 0
		}
		if diff := cmp.Diff(want, quick, cmp.AllowUnexported(pair{})); diff != "" {
			t.Fatalf("%s\n%s", line, diff)
		}
	})
}
