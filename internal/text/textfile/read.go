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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Open streams a file as UTF-8: it undoes gzip and UTF-16 and drops a byte-order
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

// The encodings that are read.
const (
	UTF8    Encoding = "UTF-8"
	UTF16LE Encoding = "UTF-16"
	UTF16BE Encoding = "big-endian UTF-16"
	Gzip    Encoding = "gzip"
)

// Sniff tells the encoding from a file's first two bytes. UTF-16 without a
// byte-order mark is known by the zero half of an ASCII character.
func Sniff(head []byte) Encoding {
	if len(head) < 2 {
		return UTF8
	}
	switch first, second := head[0], head[1]; {
	case first == 0x1f && second == 0x8b:
		return Gzip
	case first == 0xff && second == 0xfe, first != 0 && second == 0:
		return UTF16LE
	case first == 0xfe && second == 0xff, first == 0 && second != 0:
		return UTF16BE
	default:
		return UTF8
	}
}

var byteOrders = map[Encoding]unicode.Endianness{UTF16LE: unicode.LittleEndian, UTF16BE: unicode.BigEndian}

// ByteOrderMark is the mark as it reads in UTF-8.
const ByteOrderMark = "\ufeff"

func newReader(source io.Reader, limit int64) (io.Reader, error) {
	text := bufio.NewReader(source)
	head, err := peek(text, 2)
	if err == nil && Sniff(head) == Gzip {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(text); err == nil {
			text = bufio.NewReader(unzipped)
			head, err = peek(text, 2)
		}
	}
	if err != nil {
		return nil, explain(err)
	}
	if order, isUTF16 := byteOrders[Sniff(head)]; isUTF16 {
		decoder := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder()
		text = bufio.NewReader(transform.NewReader(text, decoder))
	}
	if head, err = peek(text, len(ByteOrderMark)); err != nil {
		return nil, explain(err)
	}
	if string(head) == ByteOrderMark {
		_, _ = text.Discard(len(head))
	}
	return &limitedReader{source: text, limit: limit}, nil
}

// peek is Peek for which a short file is no error.
func peek(text *bufio.Reader, n int) ([]byte, error) {
	head, err := text.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

type limitedReader struct {
	source      io.Reader
	limit, read int64
}

func (r *limitedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.read += int64(n); r.read > r.limit {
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
