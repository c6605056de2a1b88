package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const goodRow = `{"run":1,"ok":true,"ttft_ms":200}` + "\n"

// richRow has a value of each kind.
func richRow() ledger.Row {
	row := ledger.Row{
		V: ledger.Version, Round: "r1", Time: time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC), Tag: "zürich", Probe: "short", Run: 1,
		OK: true, Status: 200, Model: "m", ServedModel: `m-1 "{[`, Total: ledger.Some(1520.5), Chunks: []float64{600, 800, 1500},
		CachedTokens: ledger.Some(0), ConnReused: ledger.Some(false), Stages: map[string]float64{"queue": 12.5}, Labels: map[string]string{"Region": "eu"},
	}
	row.Derive()
	return row
}

func jsonLines(t testing.TB, rows ...ledger.Row) string {
	t.Helper()
	var out strings.Builder
	for _, row := range rows {
		if err := json.NewEncoder(&out).Encode(row); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

// scanText reads a ledger named l.jsonl from memory.
func scanText(text string) (rows []ledger.Row, warnings []string, err error) {
	warn := func(warning string) { warnings = append(warnings, warning) }
	err = newScanner("l.jsonl", warn, map[string]int{}, func(row ledger.Row) error {
		rows = append(rows, row)
		return nil
	}).scan(strings.NewReader(text))
	return rows, warnings, err
}

func mustScan(t *testing.T, text string) []ledger.Row {
	t.Helper()
	rows, warnings, err := scanText(text)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("error %v, warnings %q", err, warnings)
	}
	return rows
}

func TestResavedLedgersReadTheSame(t *testing.T) {
	first, second := richRow(), richRow()
	second.Run = 2
	text := jsonLines(t, first, second)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	indent := func(text string) string {
		var out bytes.Buffer
		if err := json.Indent(&out, []byte(text), "", "  "); err != nil {
			t.Fatal(err)
		}
		return out.String() + "\n"
	}
	array := "[" + strings.Join(lines, ",") + "]"
	for layout, text := range map[string]string{
		"lines":                text,
		"array":                array,
		"indented array":       indent(array),
		"indented rows":        indent(lines[0]) + indent(lines[1]),
		"a row after an array": "[" + lines[0] + "]\n" + lines[1],
		"joined files":         lines[0] + "\ufeff" + lines[1],
		"comments":             "# laptop\n" + lines[0] + " // slow\n" + lines[1],
		"trailing commas":      strings.Join(lines, ",\n"),
		"other key spellings":  strings.NewReplacer(`"ttft_ms"`, `"TTFT_MS"`, `"run"`, `"Run"`, `"served_model"`, `"servedModel"`).Replace(text),
		"quoted values":        regexp.MustCompile(`(":|,|\[)([\d.]+|true|false)\b`).ReplaceAllString(text, `$1"$2"`),
		"unknown keys":         strings.ReplaceAll(text, `{"v":1,`, `{"extra":{"run":[7,{}]},"v":1,`),
		"whole floats":         strings.ReplaceAll(text, `:200,`, `:200.0,`),
	} {
		for form, data := range testkit.Resavings(text) {
			rows, err := Read([]string{testkit.TempFile(t, "l.jsonl", data)}, func(warning string) { t.Error(warning) })
			if diff := cmp.Diff([]ledger.Row{first, second}, rows); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", layout, form, err, diff)
			}
		}
	}
}

func TestRefusalsInAnArray(t *testing.T) {
	const start = "[\n{\n \"run\": 1,\n \"ok\": false\n},\n"
	for rest, want := range map[string]string{
		"{\n\"run\": 2\n}]":            `l.jsonl:6: the row has no "ok"`,
		"{\n<<<<<<< HEAD\n}]":          "l.jsonl:7: this is a merge-conflict marker",
		"<<<<<<< HEAD\n":               "l.jsonl:6: this is a merge-conflict marker",
		"{\"run\": 2, \"ok\"":          "l.jsonl:6: the JSON ends before",
		"":                             "l.jsonl:6: the JSON ends before",
		"7]":                           "l.jsonl:6: expected a JSON object",
		"{run: 2}]":                    "l.jsonl:6: the object that starts here",
		"{" + strings.Repeat("[", 100): "l.jsonl:6: a JSON value is nested deeper",
	} {
		_, _, err := scanText(start + rest)
		testkit.WantError(t, err, want)
	}
}

func TestCutGzipIsNoTornRow(t *testing.T) {
	var text strings.Builder
	for run := range 3000 {
		fmt.Fprintf(&text, `{"run":%d,"ok":true,"ttft_ms":%d}`+"\n", run, run*7919%1000)
	}
	data := testkit.Resavings(text.String())["gzip"]
	_, err := Read([]string{testkit.TempFile(t, "l.gz", data[:len(data)/2])}, func(warning string) { t.Error(warning) })
	testkit.WantError(t, err, "l.gz", "cut short")
}

func TestPaths(t *testing.T) {
	path := testkit.TempFile(t, "l.jsonl", goodRow)
	if rows, err := Read([]string{path, path}, nil); err != nil || len(rows) != 1 {
		t.Errorf("a file named twice: %d rows, %v", len(rows), err)
	}
	if _, err := Read([]string{path + "x"}, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	stop := errors.New("stop")
	if err := ScanAll([]string{path}, nil, func(ledger.Row) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("the caller's error became %v", err)
	}
}

func TestPublishedMeasurementsLoad(t *testing.T) {
	for name, want := range map[string][2]int{"ais3": {28823, 42}, "computesdk": {1120, 5}, "llmperf": {2845, 19}} {
		rows, err := Read([]string{testkit.Path(t, "latency/"+name+".jsonl")}, func(warning string) { t.Error(warning) })
		if got := [2]int{len(rows), len(ledger.Rounds(rows))}; err != nil || got != want {
			t.Errorf("%s: rows and rounds %v, want %v; error %v", name, got, want, err)
		}
	}
}

// Whatever is read must convert, and must read the same once written out.
func FuzzScan(f *testing.F) {
	whole := jsonLines(f, richRow())
	for _, seed := range []string{whole, "[" + whole + "]", whole[:90] + whole, goodRow + `{"run":0,"ok":false,"status":429}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, _, err := scanText(text)
		if err != nil {
			return
		}
		for _, round := range ledger.Rounds(rows) {
			for _, probe := range round.Probes() {
				round.Gate(probe, ledger.ArmHead)
			}
		}
		written := jsonLines(t, rows...)
		again, _, err := scanText(written)
		if err != nil || len(again) != len(rows) {
			t.Fatalf("%d rows of %d read back from %s: %v", len(again), len(rows), written, err)
		}
		for i, row := range rows {
			if row.Round == "" || row.Tag == "" || row.Probe == "" || row.Round != again[i].Round || row.TTFT != again[i].TTFT {
				t.Fatalf("%+v became %+v", row, again[i])
			}
		}
	})
}

func TestAFileOfAnUnknownKindIsToldWhatIsNeeded(t *testing.T) {
	for _, text := range []string{
		"Type,Name,Request Count,95%\nPOST,/chat,120,900\n",
		`{"type":"Point","metric":"http_req_duration","data":{"value":410}}`,
		"{ \"requests\": 120,\n  \"p95\": 900 }",
		"[[410, 900], [420, 910]]",
		`{"benchmarks":[{"name":"test_chat","stats":{"mean":0.4}}]}`,
		`{"metadata":{"tool":"other"},"metrics":{"p95":900}}`,
		`{"ttft_s":0.4,"success":false}`,
		"<?xml version=\"1.0\"?>\n<testResults/>",
		"# HELP latency\nlatency_count 120\n",
		"[endpoint]\nmodel = \"m\"\n",
		"PK\x03\x04\x14\x00",
	} {
		_, warnings, err := scanText(text)
		testkit.WantError(t, err, "l.jsonl is no kind of file that tokenlag reads", "run, ok and ttft_ms", "SGLang")
		if len(warnings) > 0 {
			t.Errorf("%q: %q", text, warnings)
		}
	}
	_, _, err := scanText("Monday's rows\n" + goodRow)
	testkit.WantError(t, err, "l.jsonl:1: this line is not a JSON object")
}

func TestRowsPastTheLimitAreCountedWithoutBeingHeld(t *testing.T) {
	const row = `{"round":"r","tag":"t","probe":"p","run":1,"ok":false}` + "\n"
	half := strings.Repeat(row, maxRowsRead/2+1)
	paths := []string{testkit.TempFile(t, "a.jsonl", half), testkit.TempFile(t, "b.jsonl", half)}
	if err := checkCount(paths); !errors.Is(err, errTooManyRows) {
		t.Errorf("got %v", err)
	}
}
