package foreign

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The limits on a file. An object is held whole, and for some tools it is the whole file.
const (
	maxObjectSize = 1 << 30
	maxNesting    = 64
	maxRequests   = 1_000_000
)

const space = " \t\r\n" + textfile.ByteOrderMark

var (
	// errSummary gets the tool's way to the detail added.
	errSummary = errors.New("holds only summaries, and no single requests")
	// errWarmUp passes over a request that the tool leaves out of its own figures.
	errWarmUp = errors.New("a warm-up request")

	errCutShort = errors.New("ends before its closing bracket: copy it again, whole, once the benchmark has ended")
	errNotJSON  = errors.New("is not valid JSON from here on: copy it again as the benchmark wrote it")
	errTooMany  = fmt.Errorf("holds more than the limit of %d requests: run a shorter benchmark", maxRequests)

	pythonFloat = regexp.MustCompile(`([:,\[]\s*)-?(NaN|Infinity)\b`)
)

// Read returns the runs in one of the tool's files. With an error it returns the line of the object at fault.
func (t *Tool) Read(text *bufio.Reader) (runs []Run, line int, err error) {
	var requests []Request
	line, err = eachObject(text, func(object *gjson.Result) (err error) {
		if t.run == nil {
			requests, err = t.addRequest(requests, object)
			return err
		}
		run, err := t.run(object)
		runs = append(runs, run)
		return err
	})
	if err == nil && t.run == nil {
		var run Run
		run, err = t.runOf(requests)
		runs = []Run{run}
	}
	if errors.Is(err, errSummary) {
		err = fmt.Errorf("%w: %s", err, t.detail)
	}
	if err != nil {
		return nil, line, fmt.Errorf("this file of %s %w", t.Name, err)
	}
	return runs, line, nil
}

func (t *Tool) addRequest(requests []Request, object *gjson.Result) ([]Request, error) {
	switch {
	case len(requests) == maxRequests:
		return nil, errTooMany
	case hasKeys(object, t.marks...):
	case hasKeys(object, t.summaryMarks...):
		return nil, errSummary
	default:
		return nil, errors.New("has an object here that is none of its requests: keep each tool's results in a file of their own")
	}
	request, err := t.request(object)
	if errors.Is(err, errWarmUp) {
		return requests, nil
	}
	return append(requests, request), err
}

// runOf makes a run of requests whose file does not say under which load they were sent.
func (t *Tool) runOf(requests []Request) (Run, error) {
	if len(requests) == 0 {
		return Run{}, errors.New("holds only warm-up requests: let the benchmark run to its end")
	}
	step := newStep(Load{Arrivals: unstated}, requests, t.clock)
	if streams := streamsOf(step.Requests); streams > 0 && t.clock != noClock {
		step.Load = Load{Concurrency: streams}
		return Run{Steps: []Step{step}}, nil
	}
	warning := t.Name + " does not write down the load that it offered, so compare only runs with the same settings"
	return Run{Steps: []Step{step}, Warnings: []string{warning}}, nil
}

// eachObject visits the objects of a file, and returns the line at which it stopped.
func eachObject(text *bufio.Reader, visit func(*gjson.Result) error) (int, error) {
	line, inArray := 1, false
	for {
		switch c, _, err := text.ReadRune(); {
		case errors.Is(err, io.EOF) && inArray:
			return line, errCutShort
		case errors.Is(err, io.EOF):
			return 1, nil
		case err != nil:
			return line, fmt.Errorf("cannot be read: %w", err)
		case c == '\n':
			line++
		case c == '[' && !inArray, c == ']' && inArray:
			inArray = !inArray
		case c == '{':
			_ = text.UnreadRune() // it cannot fail after ReadRune
			object, err := nextObject(text)
			if err == nil {
				err = visit(&object)
			}
			if err != nil {
				return line, err
			}
			line += strings.Count(object.Raw, "\n")
		case !strings.ContainsRune(space+",", c):
			return line, errNotJSON
		}
	}
}

func nextObject(text *bufio.Reader) (gjson.Result, error) {
	object, err := loosejson.Cut(text, maxObjectSize, maxNesting)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return gjson.Result{}, errCutShort
	case errors.Is(err, loosejson.ErrTooLong):
		return gjson.Result{}, fmt.Errorf("has an object over the limit of %s: run a shorter benchmark", textfile.Size(maxObjectSize))
	case errors.Is(err, loosejson.ErrTooDeep):
		return gjson.Result{}, fmt.Errorf("is nested deeper than the limit of %d levels: check that it is the right file", maxNesting)
	case err != nil:
		return gjson.Result{}, fmt.Errorf("cannot be read: %w", err)
	}
	if !gjson.Valid(object) {
		if object = pythonFloat.ReplaceAllString(object, "${1}null"); !gjson.Valid(object) {
			return gjson.Result{}, errNotJSON
		}
	}
	return gjson.Parse(object), nil
}

// decode reads an object into a struct by its json tags. What has no field, such as a prompt, is passed over.
func decode[T any](object *gjson.Result) (*T, error) {
	into := new(T)
	_, err := new(loosejson.Decoder).Reader(into)(object)
	if fault, ok := errors.AsType[*loosejson.Fault](err); ok {
		return nil, fmt.Errorf("needs its %s to be %s", fault.Key, fault.Expected)
	}
	return into, err
}
