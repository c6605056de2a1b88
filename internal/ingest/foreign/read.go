package foreign

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// The limits on a file, which keep its refusal below 1 GB of memory.
const (
	// An object is held whole, and for some tools it is the whole file.
	maxObjectSize = 160 << 20
	maxNesting    = 64
	maxRequests   = 200_000
	maxChunks     = 10_000_000
	// maxListBytes stops the decoding of a file that is far past those two. It leaves room for the lists that are not kept.
	maxListBytes = 8*maxChunks + 256*maxRequests
)

var (
	// ErrOtherKind is a file that only shares some keys with a tool's.
	ErrOtherKind = errors.New("holds none of its figures")

	// errSummary gets the tool's way to the detail added.
	errSummary = errors.New("holds only summaries, and no single requests")
	// errWarmUp passes over a request that the tool leaves out of its own figures.
	errWarmUp = errors.New("a warm-up request")

	errTooMany = fmt.Errorf("holds more than the limit of %d requests, or of %d chunks in all: run a shorter benchmark",
		maxRequests, maxChunks)
)

// Read returns the runs in one of the tool's files. With an error it returns the line of the object at fault.
func (t *Tool) Read(text *bufio.Reader) (runs []Run, line int, err error) {
	file := reading{tool: t}
	line, err = loosejson.Objects(text, maxObjectSize, maxNesting, func(text string, line int) error {
		return t.explain(file.add(new(gjson.Parse(text)), line))
	})
	switch {
	case errors.Is(err, loosejson.ErrTooLong):
		return nil, line, fmt.Errorf("%w: run a shorter benchmark", err)
	case err != nil:
		return nil, line, err
	case file.summary != nil:
		return nil, file.summaryLine, t.explain(file.summary)
	case t.run != nil:
		return file.runs, line, nil
	}
	run, err := t.runOf(file.requests)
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

// A reading is what a file has given so far: runs, or the requests of its only run.
type reading struct {
	tool     *Tool
	runs     []Run
	requests []Request

	requestCount, chunkCount int
	// summary is the fault of the latest run, if that lacks its requests. Tools append to their
	// file, so one who runs the benchmark again with the detail still has the summary in it.
	summary     error
	summaryLine int
}

func (r *reading) add(object *gjson.Result, line int) error {
	if r.tool.run == nil {
		return r.addRequest(object)
	}
	run, err := r.tool.run(object)
	if errors.Is(err, errSummary) {
		r.summary, r.summaryLine = err, line
		return nil
	}
	if err != nil {
		return err
	}
	if r.summary != nil {
		run.Warnings = append(run.Warnings, fmt.Sprintf("the results before line %d that hold only summaries are left out", line))
	}
	r.runs, r.summary = append(r.runs, run), nil
	for _, step := range run.Steps {
		if err := r.count(step.Requests...); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) count(requests ...Request) error {
	r.requestCount += len(requests)
	for i := range requests {
		r.chunkCount += len(requests[i].Chunks)
	}
	if r.requestCount > maxRequests || r.chunkCount > maxChunks {
		return errTooMany
	}
	return nil
}

func (r *reading) addRequest(object *gjson.Result) error {
	switch {
	case hasKeys(object, r.tool.marks...):
	case hasKeys(object, r.tool.summaryMarks...):
		return errSummary
	default:
		return errors.New("has an object here that is none of its requests: keep each tool's results in a file of their own")
	}
	request, err := r.tool.request(object)
	if errors.Is(err, errWarmUp) {
		return nil
	}
	if err != nil {
		return err
	}
	r.requests = append(r.requests, request)
	return r.count(request)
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
	decoder := loosejson.Decoder{MaxListBytes: maxListBytes}
	_, err := decoder.Reader(into)(object)
	if errors.Is(err, loosejson.ErrTooMany) {
		return nil, errTooMany
	}
	if fault, ok := errors.AsType[*loosejson.Fault](err); ok {
		return nil, fmt.Errorf("needs its %s to be %s", fault.Key, fault.Expected)
	}
	return into, err
}
