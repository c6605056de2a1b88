package baseline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// fullRound has every field that an accepted round can have.
func fullRound() gate.Round {
	return roundOf(2, func(r *gate.Round) {
		r.Versions, r.Stages = map[string]string{"Index": "v7"}, map[string]float64{"Queue": 12.5}
		r.Fingerprints = []identity.Fingerprint{{Model: "m-1", Template: 7}}
		r.Load = gate.Load{Window: 30012.5, Concurrency: 8}
		r.Cold, r.Tools = 1500.5, map[string]gate.Tool{"getOrder": {Millis: 80.5, Calls: 3, Failed: 1}, "Open": {Calls: 1}}
		r.Second = &gate.Round{Samples: []gate.Sample{{Run: 1, Model: "m-1", TTFT: 0.1, Gap: new(0.0)}}}
		r.Samples = append(r.Samples, gate.Sample{Run: 10, Failure: metric.RateLimited}, gate.Sample{
			Run: 12, Failure: metric.TimedOut, Model: " m-1 \"<é>\"", Digest: "d", Signals: map[string]string{"provider": "p"},
			TTFT: 600.123, Gen: new(920.0), Gap: new(1.0 / 3), Stall: new(500.0), Chunks: 4, InputTokens: 50, OutputTokens: 5,
			FirstText: new(700.0), Control: new(41.5), TextBytes: new(0.0), CachedTokens: new(64.0), Bursts: 3, Line: 2,
			Turns: []float64{40.5, 700},
			Agent: metric.Agent{Steps: new(2.0), Paused: new(300.5), PausedBeforeText: new(0.0)},
			App: metric.App{
				Own: new(9.5), Waited: new(690.5), HangUp: new(0.0), Calls: new(3.0), Awaited: new(2.0),
				InputTokens: new(900.0), CachedTokens: new(0.0), OutputTokens: new(40.0),
			},
		})
	})
}

func textOf(t testing.TB, file *File) string {
	t.Helper()
	data, err := file.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func typicalText(t testing.TB) string {
	t.Helper()
	var file File
	mustAdd(t, &file, "Zürich", "Short", roundOf(1), fullRound())
	return textOf(t, &file)
}

// A field that is added to gate.Round or gate.Sample but not stored fails here.
func TestFullRoundHasEveryField(t *testing.T) {
	round, neverStored := fullRound(), []string{"Ending", "Requests", "Short", "Block", "FileLine"}
	for _, each := range []any{round, round.Request, round.Samples[len(round.Samples)-1]} {
		_, isSample := each.(gate.Sample)
		for field, value := range reflect.ValueOf(each).Fields() {
			keptAsMedians := isSample && field.Name == "Stages"
			if value.IsZero() && !keptAsMedians && !slices.Contains(neverStored, field.Name) {
				t.Errorf("fullRound lacks %s", field.Name)
			}
		}
	}
}

func TestOneLineARound(t *testing.T) {
	var file File
	mustAdd(t, &file, "t", "a", roundOf(1))
	const want = `{
  "v": 1,
  "probes": [
    {
      "tag": "t",
      "probe": "a",
      "rounds": [
        {"round":"1","time":"2026-12-01T05:00:00Z","model":"m","prompt_sha":"p","request_sha":"r","max_tokens":128,` +
		`"served":[{"model":"m-1","digest":"d"}],"ttft_ms":[201,202,203,204,205,206,207,208,209,210]}
      ]
    }
  ]
}
`
	if diff := cmp.Diff(want, textOf(t, &file)); diff != "" {
		t.Error(diff)
	}
}

func TestResavedBaselinesReadTheSame(t *testing.T) {
	text := typicalText(t)
	var indented bytes.Buffer
	var generic any
	if err := errors.Join(json.Indent(&indented, []byte(text), "", "\t"), json.Unmarshal([]byte(text), &generic)); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.Marshal(generic)
	for change, changed := range map[string]string{
		"none":            text,
		"indented":        indented.String(),
		"sorted, compact": string(sorted),
		"upper-case keys": regexp.MustCompile(`"(v|probes?|tag|rounds?|model|\w+_\w+)":`).ReplaceAllStringFunc(text, strings.ToUpper),
		"quoted numbers":  regexp.MustCompile(`(": ?|,|\[)([\d.]+)`).ReplaceAllString(text, `$1"$2"`),
		"other dates":     strings.NewReplacer("T05:00:00Z", " 06:00:00+0100", `"Short"`, `"Short "`).Replace(text),
		"lists of one":    strings.ReplaceAll(text, "[0.1]", "0.1"),
	} {
		for form, data := range testkit.Resavings(changed) {
			file, err := Load(testkit.TempFile(t, "b.json", data))
			if err != nil {
				t.Fatalf("%s, %s: %v", change, form, err)
			}
			if diff := cmp.Diff([]gate.Round{roundOf(1), fullRound()}, file.Rounds("Zürich", "Short")); diff != "" || textOf(t, file) != text {
				t.Errorf("%s, %s: %s\n%s", change, form, diff, textOf(t, file))
			}
		}
	}
}

func TestUnknownKeysSurviveAnUpdate(t *testing.T) {
	path := testkit.TempFile(t, "b.json", strings.NewReplacer(
		`"v": 1,`, `"v": 1, "note": [1, "a b"],`, `"tag":`, `"owner": "search", "tag":`,
		`{"round":"1"`, `{"later":7, "round":"1"`, `"signals"`, `"deep":true,"signals"`).Replace(typicalText(t)))
	if err := Update(path, func(file *File) error { return file.Add("Zürich", "Short", roundOf(3)) }); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(path)
	for _, want := range []string{`"note": [1,"a b"]`, `"owner": "search"`, `{"later":7,"round":"1"`, `"deep":true`, `{"round":"3"`} {
		if !bytes.Contains(saved, []byte(want)) {
			t.Errorf("%s is missing from\n%s", want, saved)
		}
	}
}

func TestDamageIsRefusedWithItsLineAndLeftAlone(t *testing.T) {
	text := typicalText(t)
	for _, test := range []struct{ old, with, want string }{
		{`"v": 1,`, `"v": 2, "x": 1,`, "b.json:2: the baseline is of version 2, and this tokenlag reads version 1: upgrade"},
		{`"v": 1,`, "", "b.json:1: this is not a baseline"},
		{`"probes"`, `"groups"`, "b.json:1: this is not a baseline"},
		{`"v": 1,`, `"v": 1, "V": 1,`, "b.json:2: the key `V` stands twice"},
		{`        {"round":"2"`, "<<<<<<< HEAD\n{", "b.json:9: this is a merge-conflict marker"},
		{"\n      ]", ",\n      ]", "b.json:10: not one valid JSON document"},
		{"\n  ]\n}\n", "", "b.json:11: not one valid JSON document"},
		{"Zürich", "Z\xfcrich", "b.json:5: this line is in an older encoding: save the file as UTF-8"},
		{`"tag": "Zürich",`, "", `b.json:4: an entry needs "tag"`},
		{"\n  ]", `,{"tag":"Zürich","probe":"Short","rounds":[]}]`, "b.json:11: probe `Short` stands twice"},
		{"201,", "-201,", "b.json:8: run 1 has -201 for a duration"},
		{"201,", `"fast",`, "b.json:8: expected a number"},
		{"201,", "null,", "b.json:8: expected a number"},
		{`"ttft_ms"`, `"ttft"`, `b.json:8: a round has no "ttft_ms"`},
		{`"chunks":[0,`, `"chunks":[`, `b.json:9: "chunks" has 11 values and "ttft_ms" has 12`},
		{`"served_by":[0`, `"served_by":[9`, `b.json:9: "served" has no entry 9`},
		{`"timeout"`, `"slow"`, "b.json:9: run 12 has a failure other than"},
		{"2026-12-01T", "yesterday", "b.json:8: expected a time"},
		{"201,", strings.Repeat("1,", maxSamples), "b.json:8: the baseline holds more than the limit of 1000000 samples"},
		{"201,", strings.Repeat("[", 1<<20), "b.json:8: not one valid JSON document"},
	} {
		damaged := strings.Replace(text, test.old, test.with, 1)
		path := testkit.TempFile(t, "b.json", damaged)
		testkit.WantError(t, Update(path, func(file *File) error { return file.Add("t", "a", roundOf(3)) }), test.want)
		if after, _ := os.ReadFile(path); string(after) != damaged {
			t.Errorf("%s: the file was changed", test.want)
		}
	}
}

func TestEmptyFilesAreEmptyBaselines(t *testing.T) {
	for _, text := range []string{"", "\ufeff\n", "{}", `{"v":1,"probes":null}`, `{"v":1,"probes":{"tag":"t","probe":"a","rounds":null}}`, textOf(t, new(File))} {
		if file, err := Parse([]byte(text)); err != nil || len(file.Tags()) > 0 {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAFailedOrIdleUpdateWritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b.json")
	err := Update(path, func(file *File) error {
		mustAdd(t, file, "t", "a", roundOf(1))
		return file.Add("t", "b", gate.Round{})
	})
	if idleErr := Update(path, func(*File) error { return nil }); !errors.Is(err, ErrTooFewRuns) || idleErr != nil {
		t.Errorf("errors %v and %v", err, idleErr)
	}
	if _, err := Load(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Load: %v", err)
	}
}

func TestUpdatesAtOnceAllLand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "b.json")
	const updates = 12
	var running sync.WaitGroup
	for day := 1; day <= updates; day++ {
		running.Go(func() {
			if err := Update(path, func(file *File) error { return file.Add("t", "a", roundOf(day)) }); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if file, err := Load(path); err != nil || len(file.Rounds("t", "a")) != updates {
		t.Fatalf("%+v, %v", file, err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the directory holds %v", entries)
	}
}

// Whatever opens must save, and saving it again must change nothing.
func FuzzParse(f *testing.F) {
	f.Add([]byte(typicalText(f)))
	f.Add([]byte(`{"V":"1","x":{},"probes":{"tag":1,"probe":"a","rounds":{"ttft_ms":"5","y":[]}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err != nil {
			return
		}
		saved := textOf(t, file)
		again, err := Parse([]byte(saved))
		if err != nil {
			t.Fatalf("%v in\n%s", err, saved)
		}
		if diff := cmp.Diff(saved, textOf(t, again)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, probes := range []int{10, 100} {
		var file File
		for i := range probes * (keepFirst + keepLatest) {
			round := fullRound()
			round.ID, round.Samples = fmt.Sprint(i), slices.Repeat(round.Samples, 3)
			mustAdd(b, &file, "t", fmt.Sprint(i%probes), round)
		}
		data := []byte(textOf(b, &file))
		b.Run(fmt.Sprint(probes, " probes"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
