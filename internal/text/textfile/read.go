// Package textfile reads text files as people save them, and replaces files whole.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Open streams a file as UTF-8: it undoes gzip, and follows and drops a byte-order
// mark. Line ends stay as they are. Reading fails past limit bytes of text.
// Every error, also from Read, names the file.
func Open(path string, limit int64) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := newReader(file, limit)
	if err != nil {
		file.Close()
		return nil, withPath(path, err)
	}
	return &openFile{text: text, file: file}, nil
}

// Read returns all that Open streams.
func Read(path string, limit int64) ([]byte, error) {
	file, err := Open(path, limit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// Decode is Read for a file that is already in memory. Its errors name no file.
func Decode(data []byte, limit int64) ([]byte, error) {
	text, err := newReader(bytes.NewReader(data), limit)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

// An Encoding is a way to store text.
type Encoding string

// The encodings that Sniff tells apart.
const (
	UTF8  Encoding = "UTF-8"
	UTF16 Encoding = "UTF-16"
	Gzip  Encoding = "gzip"
	// unmarkedUTF16 is told apart only to be refused by its name.
	unmarkedUTF16 Encoding = "UTF-16 without a byte-order mark"
)

// Sniff names the encoding of a file by its first two bytes.
func Sniff(head []byte) Encoding {
	switch start := string(head[:min(len(head), 2)]); {
	case start == "\x1f\x8b":
		return Gzip
	case start == "\xff\xfe", start == "\xfe\xff":
		return UTF16
	case len(start) == 2 && strings.Count(start, "\x00") == 1:
		return unmarkedUTF16
	default:
		return UTF8
	}
}

// ByteOrderMark is the mark as it reads in UTF-8.
const ByteOrderMark = "\ufeff"

// Padding may surround a record: white space, the byte-order mark of a file that was
// joined on, and the zeros that a file system leaves after a power cut.
const Padding = " \t\r\n\x00" + ByteOrderMark

func newReader(source io.Reader, limit int64) (io.Reader, error) {
	data := bufio.NewReaderSize(source, 64<<10)
	head, err := data.Peek(2)
	if Sniff(head) == Gzip {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(data); err == nil {
			data = bufio.NewReader(unzipped)
			head, err = data.Peek(2)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(err)
	}
	if Sniff(head) == unmarkedUTF16 {
		return nil, fmt.Errorf("this is %s, or is not text: save the file as UTF-8", unmarkedUTF16)
	}
	return &limitedReader{source: transform.NewReader(data, unicode.BOMOverride(transform.Nop)), limit: limit}, nil
}

type limitedReader struct {
	source      io.Reader
	limit, read int64
}

func (r *limitedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.read += int64(n)
	if r.read > r.limit {
		return 0, fmt.Errorf("holds more than the limit of %s of text: check that it is the right file, or split it", Size(r.limit))
	}
	return n, explain(err)
}

func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) {
		return errors.New("the gzip data is cut short or damaged: copy or compress the file again")
	}
	return err
}

type openFile struct {
	text io.Reader
	file *os.File
}

func (f *openFile) Read(p []byte) (int, error) {
	n, err := f.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = withPath(f.file.Name(), err)
	}
	return n, err
}

func (f *openFile) Close() error { return f.file.Close() }

func withPath(path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Size words a limit in bytes.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%d GiB", bytes>>30)
	case bytes >= 1<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	default:
		return fmt.Sprintf("%d bytes", bytes)
	}
}
