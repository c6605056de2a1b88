package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

const (
	// traceDelay is how long spans are awaited: an SDK holds them for up to 5 s, and a collector a little longer.
	traceDelay = 8 * time.Second
	// tracePoll is longer than a served app is asked to hold its spans, so two equal counts mean that no more are coming.
	tracePoll = 500 * time.Millisecond
)

// A tracer joins the rows of a job to their traces.
type tracer struct {
	budget.Splitter
	files []string
	// receiver is nil unless a served app exports to us.
	receiver *trace.Receiver
	warn     func(string)
}

func (j Job) tracer() (tracer, error) {
	t := tracer{Splitter: budget.NewSplitter(j.Settings.Suite), files: j.Traces, warn: j.Meter.Warn}
	if len(t.files) > 0 && t.IsEmpty() {
		return t, fmt.Errorf("%s gives the times of the stages that the suite names, and it names none: "+
			"add a [[budget.stage]], or a [[limit]] on stage.NAME", j.Settings.Spell(setting.Traces))
	}
	return t, nil
}

// addStages gives stored rounds theirs.
func (j Job) addStages(rounds []ledger.Round) error {
	t, err := j.tracer()
	if err != nil || t.IsEmpty() {
		return err
	}
	return t.join(rounds...)
}

// stagedLoop is a loop that gives its rows their stages. Without files of traces, a served app is asked for its own.
func (j Job) stagedLoop(accepted *baseline.File) (run.Loop, error) {
	loop := j.loop(accepted)
	t, err := j.tracer()
	if err != nil || t.IsEmpty() {
		return loop, err
	}
	served, _ := j.Settings.ServedEndpoints() // The loop reports what is wrong with them.
	if len(served) > 0 && len(t.files) == 0 {
		t.receiver = trace.NewReceiver()
		loop.Serving.Traces = t.receiver
	}
	loop.AddStages, loop.AwaitsTraces = t.await, t.receiver != nil || len(t.files) > 0
	return loop, nil
}

// view lends out the spans that there are by now.
func (t tracer) view(look func(*trace.Set)) error {
	if t.receiver != nil {
		t.receiver.View(look)
		return nil
	}
	set := trace.NewSet(nil)
	if err := set.ReadFiles(t.files, t.warn); err != nil {
		return err
	}
	look(set)
	return nil
}

// await joins rows that were just sent, once their spans have arrived or are overdue.
func (t tracer) await(ctx context.Context, rows []ledger.Row) error {
	switch began := slices.IndexFunc(rows, isTraceable); {
	case began < 0:
	case t.receiver != nil:
		t.awaitExports(ctx, rows, rows[began].Time)
	case len(t.files) > 0:
		// Each service sends its spans in its own time, so a trace that is there may not be whole.
		_ = pause.Until(ctx, time.Now().Add(traceDelay)) // What has come by an interrupt is still joined.
	}
	return t.join(ledger.Round{Rows: rows})
}

func (t tracer) awaitExports(ctx context.Context, rows []ledger.Row, began time.Time) {
	ended := time.Now()
	for before := -1; ; {
		var found tally
		t.receiver.View(func(set *trace.Set) { found = tallyTraces(rows, set) })
		overdue := time.Since(ended) > traceDelay || found.traced == 0 && time.Since(began) > traceDelay
		settled := found.untraced == 0 && found.spans == before
		if settled || overdue || pause.Until(ctx, time.Now().Add(tracePoll)) != nil {
			return
		}
		before = found.spans
	}
}

// A tally counts the answered requests with and without a trace, and their spans.
type tally struct{ traced, untraced, spans int }

func isTraceable(row ledger.Row) bool { return row.OK && !row.Cold }

func tallyTraces(rows []ledger.Row, set *trace.Set) (found tally) {
	for _, row := range rows {
		switch own := set.Find(row.TraceID); {
		case !isTraceable(row):
		case own == nil:
			found.untraced++
		default:
			found.traced++
			found.spans += len(own.Spans)
		}
	}
	return found
}

var errNoTrace = errors.New("no request has its trace there; the app must continue the trace in each request's traceparent header")

// join gives the rounds' rows their stages. It judges the traces by the latest round that has any:
// files that hold none are an error, and a silent app only a warning.
func (t tracer) join(rounds ...ledger.Round) error {
	var found tally
	staged := false
	err := t.view(func(set *trace.Set) {
		for _, round := range rounds {
			if own := tallyTraces(round.Rows, set); own.traced > 0 || found.traced == 0 {
				found = own
			}
			t.Split(round.Rows, set)
			staged = staged || slices.ContainsFunc(round.Rows, func(row ledger.Row) bool { return len(row.Stages) > 0 })
		}
	})
	switch {
	case err != nil || found.untraced == 0:
		return err
	case found.traced == 0 && len(t.files) > 0:
		return fmt.Errorf("%s: %w", safe.CodeList(t.files), errNoTrace)
	case found.traced > 0:
		t.warn(fmt.Sprintf("no trace was found for %s of %s, so the stages describe the others",
			words.Count(found.untraced), words.Plural(found.traced+found.untraced, "request")))
	case t.receiver != nil && !staged:
		t.warn("the stages are unmeasured, since the app exported no trace of these requests to OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	}
	return nil
}
