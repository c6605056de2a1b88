package foreign

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// The limits on a file. An object is held whole, and for some tools it is the whole file.
const (
	maxObjectSize = 1 << 30
	maxNesting    = 64
	maxRequests   = 1_000_000
)

var (
	// errSummary gets the tool's way to the detail added.
	errSummary = errors.New("holds only summaries, and no single requests")
	// errWarmUp passes over a request that the tool leaves out of its own figures.
	errWarmUp = errors.New("a warm-up request")

	errTooMany = fmt.Errorf("holds more than the limit of %d requests: run a shorter benchmark", maxRequests)
)

// Read returns the runs in one of the tool's files. With an error it returns the line of the object at fault.
func (t *Tool) Read(text *bufio.Reader) (runs []Run, line int, err error) {
	var requests []Request
	line, err = loosejson.Objects(text, maxObjectSize, maxNesting, func(text string, _ int) (err error) {
		object := gjson.Parse(text)
		if t.run == nil {
			requests, err = t.addRequest(requests, &object)
			return t.explain(err)
		}
		run, err := t.run(&object)
		runs = append(runs, run)
		return t.explain(err)
	})
	if errors.Is(err, loosejson.ErrTooLong) {
		err = fmt.Errorf("%w: run a shorter benchmark", err)
	}
	if err != nil || t.run != nil {
		return runs, line, err
	}
	run, err := t.runOf(requests)
	return []Run{run}, 1, t.explain(err)
}

// explain makes a sentence of what is wrong with a file, if anything is.
func (t *Tool) explain(fault error) error {
	switch {
	case fault == nil:
		return nil
	case errors.Is(fault, errSummary):
		return fmt.Errorf("this file of %s %w: %s", t.Name, fault, t.detail)
	}
	return fmt.Errorf("this file of %s %w", t.Name, fault)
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

// decode reads an object into a struct by its json tags. What has no field, such as a prompt, is passed over.
func decode[T any](object *gjson.Result) (*T, error) {
	into := new(T)
	_, err := new(loosejson.Decoder).Reader(into)(object)
	if fault, ok := errors.AsType[*loosejson.Fault](err); ok {
		return nil, fmt.Errorf("needs its %s to be %s", fault.Key, fault.Expected)
	}
	return into, err
}
