package ledger

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 200_000_000, time.UTC)

// fullRow has every field that a good row can have.
func fullRow() Row {
	row := Row{
		V: Version, Round: "r1", Time: noon, Tag: "zürich", Probe: "short", Run: 1, Cold: true, Arm: ArmHead, Turn: 2, User: 3, Block: 1,
		Attempt: ConfirmationAttempt, PlannedRuns: 30, PlannedProbes: 2, OK: true, Status: 200,
		Model: "m", ServedModel: `m-1 "{[`, ModelDigest: "sha256:ab", Signals: map[string]string{"provider": "p"},
		PromptSHA: "9c1d0a7be2f4", RequestSHA: "51b7c0de44aa", MaxTokens: 128, Cache: "bust",
		FirstText: Some(800.0), Total: Some(1520.0), Chunks: []float64{600, 800, 1000, 1500},
		InputTokens: Some(50), CachedTokens: Some(0), OutputTokens: Some(9), ReasoningTokens: Some(5), TokensEstimated: true,
		DNS: Some(1.5), Connect: Some(2.0), TLS: Some(3.0), FirstByte: Some(90.0), ConnReused: Some(false),
		Endpoint: "other", Stopped: StoppedSettled, PromptLine: 3, PromptNumber: 2, Edit: "system,tools", Control: Some(40.0), TextBytes: Some(120),
		Upstream: UpstreamScripted, CallsUnmatched: true, Own: Some(7.5), HangUp: Some(2.0), Calls: []Call{{
			Start: 5, First: 700, End: 1500, Waited: 792.5, Route: "openai", Model: "m", Streamed: true,
			InputTokens: 90, CachedTokens: 8, OutputTokens: 9, Shared: 0.5, Break: "system",
		}},
		Steps:   []Step{{Start: 590, Chunks: 4, Tools: []Tool{{Name: "getOrder", Millis: Some(80.0), Outcome: ToolFailed}, {Name: "open"}}}, {Start: 1510}},
		TraceID: "4bf92f35", Stages: map[string]float64{StageQueue: 12.5},
		Labels: map[string]string{"Region": "eu"}, Versions: map[string]string{"index": "v7"}, Load: &Load{Step: 1, Rate: 2},
	}
	row.Derive()
	return row
}

func jsonLines(t testing.TB, rows ...Row) string {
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
func scanText(text string) (rows []Row, warnings []string, err error) {
	warn := func(warning string) { warnings = append(warnings, warning) }
	err = NewReader("l.jsonl", warn, func(row *Row) error {
		rows = append(rows, *row)
		return nil
	}).ReadLines(strings.NewReader(text))
	return rows, warnings, err
}

func mustScan(t *testing.T, text string) []Row {
	t.Helper()
	rows, warnings, err := scanText(text)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("error %v, warnings %q", err, warnings)
	}
	return rows
}

func TestDerive(t *testing.T) {
	row := fullRow()
	got := []float64{row.TTFT.Value, row.LastToken.Value, row.Gen.Value, row.GapMean.Value, row.GapMax.Value, row.PathTax.Value}
	if diff := cmp.Diff([]float64{600, 1500, 920, 300, 500, 0.394737}, got); diff != "" {
		t.Error(diff)
	}
	single := Row{OK: true, Chunks: []float64{600}, Gen: Some(0.0)}
	single.Derive()
	if single.GapMean.Known || single.GapMax.Known || single.Total != Some(600.0) || single.PathTax != Some(1.0) {
		t.Errorf("one chunk: %+v", single)
	}
}

// A field that is added to Row and does not read back fails here.
func TestEveryFieldIsRead(t *testing.T) {
	row := fullRow()
	for field, value := range reflect.ValueOf(row).Fields() {
		if value.IsZero() && !slices.Contains([]string{"Error", "File", "MidRun", "UnreadTime", "Fingerprints"}, field.Name) {
			t.Errorf("fullRow lacks %s", field.Name)
		}
	}
	failed := Row{V: Version, Round: "r1", Tag: "t", Probe: "p", Run: 2, Error: ErrorIdle, Total: Some(9.0)}
	if diff := cmp.Diff([]Row{row, failed}, mustScan(t, jsonLines(t, row, failed))); diff != "" {
		t.Error(diff)
	}
}

const goodRow = `{"run":1,"ok":true,"ttft_ms":200}` + "\n"

func TestRefusals(t *testing.T) {
	const secret = "sk-SECRET"
	for line, want := range map[string]string{
		`<<<<<<< HEAD`:                  "merge-conflict marker",
		`run,ok,ttft_ms`:                "not a JSON object",
		secret:                          "not a JSON object",
		`{"run":1,,"ok":true}`:          "not a JSON object",
		`{'run': 1}`:                    "not a JSON object",
		`{"run":2,"ok":false} trailing`: "not a JSON object",
		`{"v":1,"run":1,"ok":true,"chunks_ms":[1,2],"steps":[{"chunks":3}]}`:    "more chunks",
		`{"v":1,"run":1,"ok":true,"ttft_ms":1,"steps":[{"tools":[{"ms":-1}]}]}`: "is negative",
		`42`:                                        "not a JSON object",
		`{"run":"x","v":2}`:                         "version 2, and this tokenlag reads version 1: upgrade",
		`{"ok":true,"ttft_ms":1}`:                   `no "run"`,
		`{"run":1,"ttft_ms":1}`:                     `no "ok"`,
		`{"run":1,"ok":true}`:                       `no "ttft_ms"`,
		`{"run":-1,"ok":false}`:                     "run must be a whole number",
		`{"run":1.5,"ok":false}`:                    "run must be a whole number",
		`{"run":1,"ok":"perhaps"}`:                  "ok must be true or false",
		`{"v":1,"run":1,"ok":false,"time":"today"}`: "time must be a date",
		`"ttft_ms":"` + secret + `"`:                "ttft_ms must be a number",
		`"ttft_ms":"1,5"`:                           "ttft_ms must be a number",
		`"ttft_ms":null`:                            `no "ttft_ms"`,
		`"ttft_ms":-1`:                              "ttft_ms is negative",
		`"ttft_ms":1e999`:                           "ttft_ms is too large",
		`"ttft_ms":9,"gen_ms":-5`:                   "gen_ms is negative",
		`"ttft_ms":9,"path_tax":39`:                 "path_tax must be a share",
		`"ttft_ms":9,"load":{"step":1.5}`:           "load.step must be a whole number",
		`"ttft_ms":9,"arm":"left"`:                  `arm must be "base" or "head"`,
		`"ttft_ms":9,"stages_ms":{"q":-2}`:          "stage `q` is negative",
		`"ttft_ms":9,"total_ms":7`:                  "ttft_ms (9) and total_ms (7) are out of order",
		`"ttft_ms":9,"last_token_ms":7`:             "out of order",
		`"ttft_ms":9,"chunks_ms":[5,10]`:            "out of order",
		`"total_ms":9,"chunks_ms":[5,12]`:           "out of order",
		`"chunks_ms":[5,9,8]`:                       "chunks_ms is out of order",
		`"chunks_ms":[5,null]`:                      "chunks_ms must be a list of numbers",
		`"x":` + strings.Repeat("[", 1<<20):         "nested deeper than the limit",
	} {
		if line[0] == '"' {
			line = `{"run":2,"ok":true,` + line + "}"
		}
		_, _, err := scanText(goodRow + "\n" + line + "\n" + goodRow)
		testkit.WantError(t, err, "l.jsonl:3: ", want)
		if strings.Contains(err.Error(), secret) {
			t.Errorf("%v shows the value", err)
		}
	}
}

func TestACodePageIsRefusedWhereItChangesAName(t *testing.T) {
	row := func(pair string) string {
		return goodRow + `{"run":2,"ok":false,` + strings.ReplaceAll(pair, "ü", "\xfc") + "}\n"
	}
	for _, pair := range []string{`"tag":"zürich"`, `"probe":"\tü"`, `"labels":{"ü":"a"}`, `"versions":{"a":"ü"}`, `"stages_ms":{"ü":1}`} {
		_, _, err := scanText(row(pair))
		testkit.WantError(t, err, "l.jsonl:2: this line is in an older encoding: save the file as UTF-8")
	}
	if rows := mustScan(t, row(`"error":"überlastet","note":"ü"`)); len(rows) != 2 {
		t.Errorf("text that is not kept: %d rows", len(rows))
	}
}

func TestOverlongLine(t *testing.T) {
	_, _, err := scanText(goodRow + strings.Repeat("x", MaxRowSize+1))
	testkit.WantError(t, err, "l.jsonl:2: a row is longer than the limit of 16 MiB")
}

func TestRowsTornAtAnyByteAreSkipped(t *testing.T) {
	whole := jsonLines(t, fullRow())
	for length := 1; length < len(whole)-1; length++ {
		for after, want := range map[string]int{"": 1, "\x00\x00": 1, "\n" + goodRow: 2, goodRow: 2} {
			rows, warnings, err := scanText(goodRow + whole[:length] + after)
			if err != nil || len(rows) != want || len(warnings) != 1 || !strings.HasPrefix(warnings[0], "l.jsonl:2: skipped a torn row") {
				t.Fatalf("torn after %q, then %.9q: %d rows, warnings %q, error %v", whole[:length], after, len(rows), warnings, err)
			}
		}
	}
}

func TestWarningsAreBounded(t *testing.T) {
	if _, warnings, _ := scanText(goodRow + strings.Repeat("{\"run\n", 100)); len(warnings) != maxWarnings+1 {
		t.Errorf("%d warnings", len(warnings))
	}
}

func TestLenientValues(t *testing.T) {
	for keys, holds := range map[string]func(Row) bool{
		`"ok":1,"ttft_ms":200.4,"total_ms":200`:                func(r Row) bool { return r.OK && r.Gen == Some(0.0) },
		`"ok":true,"ttft_ms":100,"gen_ms":300,"path_tax":25`:   func(r Row) bool { return r.PathTax == Some(0.25) && r.Total == Some(400.0) },
		`"ok":true,"ttft_ms":1,"gen_ms":NaN,"total_ms":""`:     func(r Row) bool { return !r.Gen.Known && !r.PathTax.Known },
		`"ok":true,"ttft_ms":1,"gen_ms":90,"output_tokens":10`: func(r Row) bool { return !r.GapMean.Known },
		`"ok":true,"chunks_ms":5,"round":7`:                    func(r Row) bool { return r.TTFT == Some(5.0) && r.Round == "7" },
		`"ok":"False","ttft_ms":-1,"status":503`:               func(r Row) bool { return !r.TTFT.Known && r.Error == ErrorHTTP },
		`"ok":false,"status":529,"error":"http"`:               func(r Row) bool { return r.Error == ErrorOverloaded },
		`"ok":false,"status":429,"error":"It is overloaded."`:  func(r Row) bool { return r.Error == ErrorOverloaded },
		`"ok":false,"status":"ReadTimeout"`:                    func(r Row) bool { return r.Error == ErrorTimeout },
		`"ok":false,"error":"bad key sk-123"`:                  func(r Row) bool { return r.Error == ErrorUnknown },
		`"ok":false,"time":"2026-12-25T13:00:00.2+01:00"`:      func(r Row) bool { return r.Time.Equal(noon) },
		`"ok":false,"time":"2026-12-25 12:00:00.2"`:            func(r Row) bool { return r.Time.Equal(noon) },
		`"ok":false,"time":1798200000.2`:                       func(r Row) bool { return r.Time.Equal(noon) },
		`"ok":false,"time":1798200000200`:                      func(r Row) bool { return r.Time.Equal(noon) },
		`"ok":false,"time":1.5,"load":0.7`:                     func(r Row) bool { return r.Time.IsZero() && r.Load == nil },
	} {
		if row := mustScan(t, `{"run":1,`+keys+"}")[0]; !holds(row) {
			t.Errorf("%s read as %+v", keys, row)
		}
	}
}

func TestEveryDurationIsChecked(t *testing.T) {
	for _, field := range loosejson.FieldsOf(new(Row)) {
		if _, isFigure := field.Into.(*Optional[float64]); isFigure && field.Key != "path_tax" {
			_, _, err := scanText(fmt.Sprintf(`{"run":1,"ok":false,%q:-5}`, field.Key))
			testkit.WantError(t, err, field.Key+" is negative")
		}
	}
}

// typicalLines returns 10,000 rows as `probe` writes them, and as many from a script.
func typicalLines(b *testing.B) map[string][]string {
	row := fullRow()
	row.Load, row.Stages, row.Chunks, row.ServedModel = nil, nil, nil, "m-1"
	for i := range 64 {
		row.Chunks = append(row.Chunks, float64(600_123+i*14_017)/1000)
	}
	const plain = `{"run":%d,"ok":true,"tag":"laptop","model":"m-1","ttft_ms":612.4,"gen_ms":907.6,"total_ms":1520.0,"path_tax":0.403,"prompt_sha":"9c1d0a7be2f4","max_tokens":128,"status":200}`
	lines := map[string][]string{"64 chunks": slices.Repeat([]string{strings.TrimSpace(jsonLines(b, row))}, 10_000)}
	for i := range 10_000 {
		lines["plain"] = append(lines["plain"], fmt.Sprintf(plain, i%31))
	}
	return lines
}

func BenchmarkScan(b *testing.B) {
	for name, lines := range typicalLines(b) {
		text, rows := strings.Join(lines, "\n"), len(lines)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := NewReader("", nil, func(*Row) error { return nil }).ReadLines(strings.NewReader(text)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
