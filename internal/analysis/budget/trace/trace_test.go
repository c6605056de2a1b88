package trace

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

const fixtureID = "00F067AA0BA902B74BF92F3577B34DA6"

func readFiles(t *testing.T, paths ...string) *Set {
	t.Helper()
	set := NewSet([]string{"documents.retrieved", "cloud.region"})
	if err := set.ReadFiles(paths, func(warning string) { t.Error(warning) }); err != nil {
		t.Fatal(err)
	}
	return set
}

// checkFixture holds a set against the one trace that every file in testdata spells.
func checkFixture(t *testing.T, set *Set) {
	t.Helper()
	const start = 1798174800123456000
	found := set.Find(fixtureID)
	if found == nil || len(set.Traces()) != 1 || len(found.Spans) != 2 {
		t.Fatalf("traces = %+v", set.Traces())
	}
	child, root := found.Spans[0], found.Spans[1]
	got := []any{child.Name, child.Start, child.End, child.Calls, child.Parent == root.ID, child.Events, root.Parent, root.Calls,
		child.Attribute("documents.retrieved"), child.Attribute("cloud.region"), child.Attribute("input.value")}
	want := []any{"retrieval", int64(start + 5_000_000), int64(start + 125_001_000), true, true,
		[]Event{{"enqueue", start + 7_000_000}}, "", false,
		"40", "eu-west", ""}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func fixtures(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.json*")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	return paths
}

func readFixture(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEverySpellingGivesTheSameTrace(t *testing.T) {
	for _, path := range fixtures(t) {
		t.Run(filepath.Base(path), func(t *testing.T) { checkFixture(t, readFiles(t, path)) })
	}
	t.Run("all at once", func(t *testing.T) { checkFixture(t, readFiles(t, fixtures(t)...)) })
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := readFixture(t, "testdata/collector.jsonl")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(text))
	_ = zipper.Close()
	for name, saved := range map[string]string{
		"byte-order mark":  "\ufeff" + text,
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"blank lines":      "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
		"no final newline": strings.TrimSpace(text),
		"UTF-16":           string(wide),
		"gzip":             zipped.String(),
		"letter case":      strings.NewReplacer("resourceSpans", "ResourceSpans", "traceId", "TRACE_ID", `"name"`, `"Name"`).Replace(text),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "tracés du jour.json")
			if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
				t.Fatal(err)
			}
			checkFixture(t, readFiles(t, path))
		})
	}
}

func TestNanosecondsAreExact(t *testing.T) {
	set := NewSet(nil)
	const text = `{"traceId":"1","spanId":"1","startTimeUnixNano":1798174800123456789,"endTimeUnixNano":"1798174800123456790"}`
	err := set.Read("f", strings.NewReader(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	if span := set.Find("1").Spans[0]; span.Start != 1798174800123456789 || span.End-span.Start != 1 {
		t.Errorf("span = %+v", span)
	}
}

func TestWhatIsSkippedIsSaid(t *testing.T) {
	text := readFixture(t, "testdata/collector.jsonl")
	for saved, want := range map[string]string{
		text + text[:80]: "f:3: the last line is cut short",
		text + `{"traceId":"1","spanId":"1","startTimeUnixNano":"5"}`: "have no end",
	} {
		set, warnings := NewSet([]string{"documents.retrieved", "cloud.region"}), ""
		if err := set.Read("f", strings.NewReader(saved), func(warning string) { warnings += warning }); err != nil {
			t.Fatal(err)
		}
		checkFixture(t, set)
		if !strings.Contains(warnings, want) {
			t.Errorf("warned %q, want %q", warnings, want)
		}
	}
}

func TestFilesThatWereRotatedEmptiedOrJoined(t *testing.T) {
	good := readFixture(t, "testdata/collector.jsonl")
	saved := func(text string) string {
		path := filepath.Join(t.TempDir(), "traces.jsonl")
		testkit.WriteFile(t, path, text)
		return path
	}
	checkFixture(t, readFiles(t, saved(""), saved(good)))
	checkFixture(t, readFiles(t, saved(strings.Repeat("\x00", 5000)+good)))
	checkFixture(t, readFiles(t, saved("\ufeff"+good+"\ufeff"+good)))
	testkit.WantError(t, NewSet(nil).ReadFiles([]string{saved(""), saved("")}, nil), "it is empty")
	testkit.WantError(t, NewSet(nil).ReadFiles([]string{saved(good), saved(`{"run":1}`)}, nil), "holds no spans")
}

func TestBadFilesAreRefusedWithTheLine(t *testing.T) {
	good := readFixture(t, "testdata/collector.jsonl")
	for text, want := range map[string]string{
		"":                                   "holds no spans",
		`{"run":1,"ok":true,"trace_id":"1"}`: "holds no spans",
		"\x0a\x8c\x01\x0a":                   "not as protobuf",
		good + "\n{\n\"a\": oops}":           "f:5: not JSON",
		good + "<<<<<<< HEAD\n":              "f:3: not JSON",
		good[:80]:                            "f:1: the file ends in the middle",
		good + `{"spanId":"1","name":"x"}`:   `f:3: the span "x" has no trace ID`,
		`{"traceId":"1","spanId":"1","startTimeUnixNano":"soon"}`:                 "no start time",
		`{"traceId":"1","spanId":"1","startTimeUnixNano":"99999999999999999999"}`: "no start time",
		`{"traceID":"1","spanID":"1","operationName":"x","startTime":1}`:          "no duration",
		strings.Repeat("[", 100) + strings.Repeat("]", 100):                       "levels deep",
		strings.Repeat("[", 100_000):                                              "not JSON",
	} {
		if err := NewSet(nil).Read("f", strings.NewReader(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const span = `{"traceId":"1","spanId":"1","startTimeUnixNano":1,"endTimeUnixNano":2}`
	full := NewSet(nil)
	full.spans = maxSpans
	if err := full.Read("f", strings.NewReader(span), nil); err == nil || !strings.Contains(err.Error(), "limit of 2000000 spans") {
		t.Errorf("one span too many: %v", err)
	}
	narrow := NewSet(nil)
	narrow.maxValue = len(span)
	if err := narrow.Read("f", strings.NewReader(span+span), nil); err != nil {
		t.Errorf("values at the limit: %v", err)
	}
	testkit.WantError(t, narrow.Read("f", strings.NewReader("["+span+"]"), nil), "f: one JSON value is over the limit")
}

func TestRealExportsLoadWithTheirCounts(t *testing.T) {
	for _, want := range []struct {
		file          string
		traces, spans int
		span          string
		micros        int64
	}{
		{"collector-file-two-lines.jsonl", 2, 2, "test_span", -1},
		{"collector-file-pipeline.jsonl", 1, 5, "Agento.Module1.run", 1460},
		{"otlp-proto-example.json", 1, 1, "I'm a server span", 1_000_000},
		{"tempo-batches-genai.json", 1, 86, "POST /api/a2a/kagent/helm-agent/", 4_661_300},
		{"jaeger-genai.json", 1, 72, "openai.chat", 1_948_053},
		{"openinference-rag.json", 1, 18, "VectorStoreRetriever", 403_800},
	} {
		set := readFiles(t, testkit.Path(t, "traces/"+want.file))
		spans, found := 0, false
		for _, trace := range set.Traces() {
			spans += len(trace.Spans)
			for _, span := range trace.Spans {
				off := (span.End-span.Start)/1000 - want.micros
				found = found || span.Name == want.span && (want.micros < 0 || max(off, -off) <= 50)
			}
		}
		if len(set.Traces()) != want.traces || spans != want.spans || !found {
			t.Errorf("%s: %d traces, %d spans, named span found: %v", want.file, len(set.Traces()), spans, found)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range fixtures(f) {
		f.Add(readFixture(f, path))
	}
	f.Fuzz(func(t *testing.T, text string) {
		set := NewSet([]string{"cloud.region"})
		if set.Read("f", strings.NewReader(text), func(string) {}) != nil {
			return
		}
		for _, trace := range set.Traces() {
			for _, span := range trace.Spans {
				if span.Start < 0 || span.End < span.Start || span.End > maxTime || span.Process == nil {
					t.Errorf("span = %+v", span)
				}
			}
		}
	})
}
