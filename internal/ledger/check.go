package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"unicode/utf8"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const (
	// roundingSlack allows for scripts that round each figure to whole milliseconds.
	roundingSlack = 1.0
	// maxDuration is over eleven days: such a figure is a clock reading or in another unit.
	maxDuration = 1e9
)

// finish checks a decoded row and completes it.
func (d *draft) finish(durations []namedFigure) error {
	switch {
	case d.notUTF8:
		return textfile.ErrNotUTF8
	case !d.run.Known:
		return errMissing("run")
	case !d.ok.Known:
		return errMissing("ok")
	case d.badTime && d.V > 0:
		// In a plain row the key may mean something else.
		return errors.New(`time must be a date, such as "2026-12-25T05:00:01Z"`)
	}
	d.Run, d.OK = d.run.Value, d.ok.Value
	d.Cold = d.cold.Value || !d.cold.Known && d.Run == 0 && d.Load == nil
	if err := cmp.Or(d.checkDurations(durations), d.checkCalls()); err != nil {
		return err
	}
	if err := d.checkSteps(); err != nil {
		return err
	}
	for _, fingerprint := range d.Fingerprints {
		if err := fingerprint.Check(); err != nil {
			return fmt.Errorf("%w: delete the row's fingerprints", err)
		}
	}
	if !d.OK {
		d.classifyFailure()
		return nil
	}
	d.Error = ""
	if d.V == 0 && d.ServedModel == "" {
		d.ServedModel = d.Model
	}
	return d.finishTimings()
}

func errMissing(key string) error {
	return fmt.Errorf("the row has no %q: every row needs run and ok, and a good one ttft_ms", key)
}

func (d *draft) classifyFailure() {
	switch {
	case d.overloaded() && d.TakenUp():
		d.Error = ErrorOverloaded
	case d.RateLimited():
		d.Error = ErrorRateLimited
	case d.Error != "":
	case d.Status >= http.StatusBadRequest:
		d.Error = ErrorHTTP
	default:
		d.Error = ErrorUnknown
	}
}

func (d *draft) finishTimings() error {
	if !d.TTFT.Known && len(d.Chunks) == 0 {
		return errMissing("ttft_ms")
	}
	if d.Total.Value > 0 || d.Gen.Value > 0 {
		// Scripts round the share or give it in percent; the durations settle it.
		d.PathTax = Optional[float64]{}
	}
	if d.PathTax.Value < 0 || d.PathTax.Value > 1 {
		return errors.New("path_tax must be a share from 0 to 1")
	}
	d.Derive()
	return d.checkOrder()
}

type namedFigure struct {
	key    string
	figure *Optional[float64]
}

func (d *draft) checkDurations(durations []namedFigure) error {
	for _, each := range durations {
		if !d.OK && each.figure.Value == -1 {
			*each.figure = Optional[float64]{} // how many scripts write "none"
		}
		if !IsDuration(each.figure.Value) {
			return errNotDuration(each.key, each.figure.Value)
		}
	}
	for name, duration := range d.Stages {
		if !utf8.ValidString(name) {
			return textfile.ErrNotUTF8
		}
		if !IsDuration(duration) {
			return errNotDuration("stage "+safe.Code(name), duration)
		}
	}
	for i, arrival := range d.Chunks {
		if !IsDuration(arrival) {
			return errNotDuration("a time in chunks_ms", arrival)
		}
		if i > 0 && arrival < d.Chunks[i-1] {
			return fmt.Errorf("chunks_ms is out of order, with %v after %v: %s", arrival, d.Chunks[i-1], mendTimings)
		}
	}
	return nil
}

const mendTimings = "timings are milliseconds from dispatch; mend or delete the row"

// IsDuration reports whether a figure can be a time in milliseconds.
func IsDuration(ms float64) bool { return ms >= 0 && ms <= maxDuration }

func errNotDuration(what string, ms float64) error {
	if ms < 0 {
		return fmt.Errorf("%s is negative (%v): %s", what, ms, mendTimings)
	}
	return fmt.Errorf("%s is too large (%v): %s", what, ms, mendTimings)
}

func (d *draft) checkOrder() error {
	var firstChunk, lastChunk Optional[float64]
	if n := len(d.Chunks); n > 0 {
		firstChunk, lastChunk = Some(d.Chunks[0]), Some(d.Chunks[n-1])
	}
	ttft, total := namedFigure{"ttft_ms", &d.TTFT}, namedFigure{"total_ms", &d.Total}
	firstText, lastToken := namedFigure{"first_text_ms", &d.FirstText}, namedFigure{"last_token_ms", &d.LastToken}
	for _, pair := range [...][2]namedFigure{
		{ttft, total}, {ttft, firstText}, {ttft, lastToken}, {firstText, total}, {firstText, lastToken},
		{ttft, {"the first of chunks_ms", &firstChunk}}, {{"the last of chunks_ms", &lastChunk}, total},
		{lastToken, total}, {{"gen_ms", &d.Gen}, total},
	} {
		earlier, later := *pair[0].figure, *pair[1].figure
		if later.Known && earlier.Value > later.Value+roundingSlack {
			return fmt.Errorf("%s (%v) and %s (%v) are out of order: %s",
				pair[0].key, earlier.Value, pair[1].key, later.Value, mendTimings)
		}
	}
	return nil
}
