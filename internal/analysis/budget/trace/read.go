package trace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The limits. A JSON value, which is a line of JSON Lines or else the whole file, is held in memory.
const (
	maxFileBytes  = 4 << 30
	maxValueBytes = 120 << 20
	maxSpans      = 2_000_000
	// maxNesting is that of encoding/json, which checks each value.
	maxNesting = 10_000
)

var errEmpty = errors.New("holds no spans, since it is empty")

// ReadFiles adds the spans of files, whose formats it tells from their content.
// Some may be empty, as a Collector's is just after it has been rotated.
func (s *Set) ReadFiles(paths []string, warn func(string)) error {
	var empty error
	for _, path := range paths {
		switch err := s.readFile(path, warn); {
		case errors.Is(err, errEmpty):
			empty = err
		case err != nil:
			return err
		}
	}
	if s.spans == 0 {
		return empty
	}
	return nil
}

func (s *Set) readFile(path string, warn func(string)) error {
	file, err := textfile.Open(path, maxFileBytes)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.Read(path, file, warn)
}

// Read adds the spans in a stream of JSON values. The name is for messages.
func (s *Set) Read(name string, text io.Reader, warn func(string)) error {
	values := bufio.NewReader(text)
	spans := s.newDecoder()
	for line, empty := 1, true; ; empty = false {
		value, err := loosejson.Cut(values, s.maxValue, maxNesting)
		// A file that was emptied under its writer starts with NULs, and files that were joined keep their marks.
		value = strings.TrimLeft(value, "\x00"+textfile.ByteOrderMark)
		if err == nil && strings.TrimSpace(value) == "" {
			line += strings.Count(value, "\n")
			continue
		}
		// A stray bracket or quote would explain a value that is too long, too deep or cut short.
		faultLine, fault := loosejson.Check(value)
		faultLine += line - 1
		switch {
		case errors.Is(err, io.EOF) && empty:
			return fmt.Errorf("%s %w", name, errEmpty)
		case errors.Is(err, io.EOF):
			return spans.finish(name, warn)
		case value != "" && fault != nil && !errors.Is(fault, io.ErrUnexpectedEOF):
			return fmt.Errorf("%s:%d: not JSON (%w); traces are read as OTLP JSON or Jaeger JSON, not as protobuf", name, faultLine, fault)
		case errors.Is(err, loosejson.ErrTooLong):
			return fmt.Errorf("%s: one JSON value is over the limit of %s; export a shorter time, or split it over files or lines",
				name, textfile.Size(int64(s.maxValue)))
		case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
			return err
		case fault != nil && spans.spans > 0:
			warn(fmt.Sprintf("%s:%d: the last line is cut short and was skipped", name, faultLine))
			return spans.finish(name, warn)
		case fault != nil:
			return fmt.Errorf("%s:%d: the file ends in the middle of its JSON; export it again", name, faultLine)
		}
		if err := spans.walk(gjson.Parse(value), origin{process: &Process{}}, 0); err != nil {
			return fmt.Errorf("%s:%d: %w", name, line, err)
		}
		line += strings.Count(value, "\n")
	}
}

func (d *decoder) finish(name string, warn func(string)) error {
	if d.unfinished > 0 {
		warn(fmt.Sprintf("%s: spans left out because they have no end, or end before they start: %d", name, d.unfinished))
	}
	if d.spans == 0 {
		return fmt.Errorf(`%s holds no spans: expected OTLP JSON ("resourceSpans" or "batches"), or the "data" of Jaeger or Phoenix`, name)
	}
	return nil
}
