package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestReadUndoesEveryEncoding(t *testing.T) {
	const text = "naïve 日本語 🙂\nsecond line\n"
	for form, data := range testkit.Resavings(text) {
		got, err := Read(testkit.TempFile(t, "file", data), 100)
		if clean := strings.TrimSpace(strings.ReplaceAll(string(got), "\r\n", "\n")); err != nil || clean+"\n" != text {
			t.Errorf("%s: got %q, %v", form, got, err)
		}
	}
}

func TestUTF16WithoutItsMarkIsRefused(t *testing.T) {
	for _, form := range []string{"PowerShell UTF-16", "big-endian UTF-16"} {
		unmarked := testkit.Resavings("text\n")[form][2:]
		for _, data := range [][]byte{unmarked, testkit.Resavings(string(unmarked))["gzip"]} {
			path := testkit.TempFile(t, "file", data)
			_, err := Read(path, 100)
			testkit.WantError(t, err, path, "UTF-16 without a byte-order mark", "save the file as UTF-8")
		}
	}
}

// Readers name the line of a code page's accent, so it must not turn into U+FFFD on the way.
func TestBytesThatAreNotUTF8PassUnchanged(t *testing.T) {
	for _, mark := range []string{"", ByteOrderMark} {
		if got, err := Decode([]byte(mark+"caf\xe9"), 10); err != nil || string(got) != "caf\xe9" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestShortFiles(t *testing.T) {
	for data, want := range map[string]string{"": "", "a": "a", "ab": "ab", "\ufeff": "", "\xff\xfe": ""} {
		if got, err := Decode([]byte(data), 10); err != nil || string(got) != want {
			t.Errorf("Decode(%q) = %q, %v", data, got, err)
		}
	}
}

func TestLimitCountsTheTextNotTheFile(t *testing.T) {
	path := testkit.TempFile(t, "big.gz", testkit.Resavings(strings.Repeat("a", 1<<20))["gzip"])
	if _, err := Read(path, 1<<20); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	_, err := Read(path, 1<<20-1)
	testkit.WantError(t, err, path, "limit of")
}

func TestDamagedGzip(t *testing.T) {
	whole := testkit.Resavings(strings.Repeat("a row\n", 100))["gzip"]
	for length := 2; length < len(whole); length++ {
		_, err := Decode(whole[:length], 1000)
		testkit.WantError(t, err, "cut short")
	}
}

func TestUnreadablePaths(t *testing.T) {
	dir := t.TempDir()
	if _, err := Read(filepath.Join(dir, "absent"), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	_, err := Read(dir, 1)
	testkit.WantError(t, err, dir)
}

func TestConflictLine(t *testing.T) {
	for text, want := range map[string]int{
		"a\r\n<<<<<<< HEAD\r\n": 2, "a\nb\n>>>>>>>": 3, "Title\n=======\n": 0, " <<<<<<< x": 0, "<<<<<<<<<<": 0,
	} {
		if got := ConflictLine(text); got != want {
			t.Errorf("ConflictLine(%q) = %d, want %d", text, got, want)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := WriteAtomic(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != text {
		t.Fatalf("read back %q, %v", got, err)
	}
}

func TestWriteAtomicKeepsModeAndLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs modes and symbolic links")
	}
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "new", "target")
	if err := os.Symlink(filepath.Join("new", "target"), link); err != nil {
		t.Fatal(err)
	}
	write(t, link, "through a dangling link")
	if err := os.Chmod(target, 0o640); err != nil {
		t.Fatal(err)
	}
	write(t, link, "again")
	if info, err := os.Lstat(link); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		t.Errorf("the link was replaced: %v", err)
	}
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the mode was not kept: %v, %v", info, err)
	}

	loop := filepath.Join(dir, "loop")
	if err := os.Symlink("loop", loop); err != nil {
		t.Fatal(err)
	}
	testkit.WantError(t, WriteAtomic(loop, nil), "form a loop")
}

func TestWriteAtomicClearsOnlyAbandonedDrafts(t *testing.T) {
	dir := t.TempDir()
	old := time.Now().Add(-time.Hour)
	for name, at := range map[string]time.Time{".file.draft-OLD": old, ".file.draft-NEW": time.Now(), "other": old} {
		write(t, filepath.Join(dir, name), "")
		if err := os.Chtimes(filepath.Join(dir, name), at, at); err != nil {
			t.Fatal(err)
		}
	}
	write(t, filepath.Join(dir, "file"), "text")
	var names []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != ".file.draft-NEW file other" {
		t.Errorf("the directory holds %s", got)
	}
}
