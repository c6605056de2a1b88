package testkit

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

// Resavings returns a text as editors, PowerShell and archivers store it, by the name of the form.
func Resavings(text string) map[string][]byte {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string][]byte{
		"as it is":          []byte(text),
		"byte-order mark":   []byte("\ufeff" + text),
		"CRLF":              []byte(crlf),
		"no final newline":  []byte(strings.TrimRight(text, "\n")),
		"blank lines":       []byte("\n\n" + text + "\n \n"),
		"PowerShell UTF-16": encodeUTF16("\ufeff"+crlf, binary.LittleEndian),
		"big-endian UTF-16": encodeUTF16("\ufeff"+text, binary.BigEndian),
		"gzip":              compress([]byte(text)),
		"gzipped UTF-16":    compress(encodeUTF16("\ufeff"+crlf, binary.LittleEndian)),
	}
}

func encodeUTF16(text string, order binary.AppendByteOrder) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func compress(data []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(data) // a Buffer cannot fail
	_ = writer.Close()
	return out.Bytes()
}

// TempFile writes a file into a new directory whose name has a space and an accent.
func TempFile[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "mes données")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// WantError fails the test unless err holds every one of the phrases.
func WantError(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("error %q lacks %q", err, phrase)
		}
	}
}
