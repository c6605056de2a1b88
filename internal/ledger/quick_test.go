package ledger

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

func TestUsualRowsTakeTheShortcut(t *testing.T) {
	row := fullRow()
	row.ServedModel = "m-1"
	row.Calls, row.Steps = nil, nil
	for _, line := range []string{jsonLines(t, row), `{"run": 1, "ok": true, "chunks_ms": [1.5, 2], "gen_ms": null}`} {
		if _, ok := quickMembers(nil, strings.TrimSpace(line)); !ok {
			t.Errorf("declined %s", line)
		}
	}
}

func FuzzQuickMembersAgreeWithGJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":0.1,"b": 612.4000000000001, "c":"é","d":[1, 2.50],"e":{"f":[1]},"g":true,"h":false,"i":null}`,
		`{"a":01}`, `{"a":.5}`, `{"a":1.2.3}`, `{"a":1.}`, `{"a":1e3}`, `{"a":1,}`, `{"a":[1,]}`, `{"a":{"b":"}"}}`, `{"a":truer}`, `{"a":1}}`, `}`, `{"a":{`,
		`{"a":999999999999999,"b":0.0000000000003,"c":9007199254740993}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		quick, ok := quickMembers(nil, line)
		if !ok {
			return
		}
		if !json.Valid([]byte(line)) {
			t.Fatalf("took invalid JSON: %s", line)
		}
		want := membersOf(nil, line)
		for i := range want {
			want[i].Value.Index = 0
			numbers, _ := quickNumbers(want[i].Value.Raw)
			for j, number := range numbers {
				if items := want[i].Value.Array(); len(items) != len(numbers) || items[j].Num != number {
					t.Fatalf("%s read as %v", want[i].Value.Raw, numbers)
				}
			}
		}
		if diff := cmp.Diff(want, quick); diff != "" {
			t.Fatalf("%s\n%s", line, diff)
		}
	})
}

// BenchmarkSplit is the case for quick.go: a line is checked, split and its list of numbers read, with it and without.
func BenchmarkSplit(b *testing.B) {
	var members []loosejson.Member
	for name, lines := range typicalLines(b) {
		b.Run(name+"/quick", func(b *testing.B) {
			for b.Loop() {
				members, _ = quickMembers(members[:0], lines[0])
				for i := range members {
					if list := &members[i].Value; list.IsArray() {
						quickNumbers(list.Raw)
					}
				}
			}
		})
		b.Run(name+"/gjson", func(b *testing.B) {
			for b.Loop() {
				gjson.Valid(lines[0])
				members = membersOf(members[:0], lines[0])
				for i := range members {
					if list := &members[i].Value; list.IsArray() {
						numbers := make([]float64, 0, strings.Count(list.Raw, ",")+1)
						list.ForEach(func(_, item gjson.Result) bool {
							numbers = append(numbers, item.Num)
							return true
						})
					}
				}
			}
		})
	}
}
