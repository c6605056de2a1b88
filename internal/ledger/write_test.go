package ledger

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func appendRows(t *testing.T, path string, rows ...Row) {
	t.Helper()
	writer, err := OpenWriter(path)
	if err != nil {
		t.Error(err)
		return
	}
	for _, row := range rows {
		if err := writer.Append(row); err != nil {
			t.Error(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Error(err)
	}
}

func TestAppendStartsOnAFreshLine(t *testing.T) {
	line := jsonLines(t, fullRow())
	for before, want := range map[string]string{
		"":                  line,
		"\ufeff" + line:     "\ufeff" + line + line,
		line + line[:40]:    line + line[:40] + "\n" + line,
		"# laptop\n" + line: "# laptop\n" + line + line,
		"{":                 "{\n" + line,
		"{\n" + line:        "{\n" + line + line,
	} {
		path := testkit.TempFile(t, "l.jsonl", before)
		appendRows(t, path, fullRow())
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("after %q the file is %q", before, got)
		}
	}
}

func TestWritersShareAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "l.jsonl")
	var writers sync.WaitGroup
	for _, probe := range []string{"a", "b", "c", "d"} {
		writers.Go(func() {
			appendRows(t, path, sent(probe, 200, func(row *Row) { row.TraceID = strings.Repeat("f", 5000) })...)
		})
	}
	writers.Wait()
	if rows := mustScan(t, testkit.ReadFile(t, path)); len(rows) != 800 || rows[0].V != Version {
		t.Errorf("%d rows", len(rows))
	}
}

func TestAppendNeverSpoilsAFile(t *testing.T) {
	forms := testkit.Resavings(goodRow)
	for _, test := range []struct {
		data []byte
		want string
	}{
		{forms["gzip"], "saved as gzip"},
		{forms["PowerShell UTF-16"], "saved as UTF-16"},
		{[]byte("\ufeff[" + goodRow + "]"), "one JSON row a line"},
		{[]byte("{\n  \"v\": 1,\n  \"probes\": []\n}\n"), "one JSON row a line"},
		{[]byte("# a suite\n[endpoint]\n"), "not a ledger"},
	} {
		path := testkit.TempFile(t, "l.jsonl", test.data)
		_, err := OpenWriter(path)
		testkit.WantError(t, err, path, test.want)
		if got, _ := os.ReadFile(path); !bytes.Equal(got, test.data) {
			t.Errorf("the file became %q", got)
		}
	}
}

func TestAppendToADevice(t *testing.T) {
	appendRows(t, os.DevNull, fullRow())
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("no /dev/full to stand for a full disk")
	}
	writer, err := OpenWriter("/dev/full")
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	testkit.WantError(t, writer.Append(fullRow()), "no space left", "earlier rows are intact")
}

func TestNewRoundID(t *testing.T) {
	id := NewRoundID(noon.Local())
	if !regexp.MustCompile(`^20261225T120000Z-[0-9a-f]{8}$`).MatchString(id) || id == NewRoundID(noon) {
		t.Errorf("ID %s", id)
	}
}
