package wire

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/tidwall/gjson"
)

// The limits of one response, far above any real answer.
const (
	maxEventBytes  = 16 << 20
	maxStreamBytes = 128 << 20
	maxChunks      = 500_000
)

var (
	errEventTooLarge = fmt.Errorf("one event is larger than %d MiB", maxEventBytes>>20)
	malformedEvent   = Failure{Kind: KindStream, Reason: "the stream holds an event that is not valid JSON"}
	htmlPage         = regexp.MustCompile(`(?i)^\s*<(!doctype|html|head|body)\b`)
)

// A framer cuts a response into events.
type framer interface {
	// next takes bytes from input until an event is whole. Without one, it has taken them all.
	next(input []byte) (e event, whole bool, rest []byte, err error)
	// last returns the event that a body ends with when it lacks its final line end.
	last() (e event, whole bool)
	// stray returns the start of the bytes that belonged to no event.
	stray() []byte
}

// A Decoder turns the bytes of one response into an Answer.
type Decoder struct {
	Answer

	api          *API
	framer       framer
	events, size int
	lastRead     time.Duration
	// finishedAt is the arrival of the finish reason.
	finishedAt time.Duration
}

// NewDecoder returns a decoder for a response of that Content-Type.
func (a *API) NewDecoder(contentType string) *Decoder {
	if a.whole {
		return &Decoder{api: a, framer: a.newWholeFramer()}
	}
	return &Decoder{api: a, framer: a.codec.framer(contentType)}
}

// FirstReadSize holds an event or two. Plain text gets more, because a read that is cut would count as two chunks.
func (d *Decoder) FirstReadSize() int {
	if _, isText := d.framer.(*textFramer); isText {
		return 2 << 10
	}
	return 512
}

// Done reports whether the end marker has come or the stream has failed.
func (d *Decoder) Done() bool { return d.ended || d.Failure != nil }

// Feed decodes bytes that arrived at that time. It does not keep input.
func (d *Decoder) Feed(input []byte, at time.Duration) {
	d.size += len(input)
	d.lastRead = at
	for len(input) > 0 && !d.Done() {
		e, whole, rest, err := d.framer.next(input)
		switch {
		case errors.Is(err, errEventTooLarge):
			d.fail(Failure{Kind: KindTooLarge, Reason: err.Error()})
		case err != nil && d.events == 0:
			d.failAsNoStream()
		case err != nil:
			d.fail(Failure{Kind: KindStream, Reason: err.Error()})
		case whole:
			d.decode(e, at)
		}
		input = rest
	}
	if d.size > maxStreamBytes || len(d.Arrivals) > maxChunks {
		reason := fmt.Sprintf("the stream is longer than %d MiB or %d chunks", maxStreamBytes>>20, maxChunks)
		d.fail(Failure{Kind: KindTooLarge, Reason: reason})
	}
}

func (d *Decoder) decode(e event, at time.Duration) {
	d.events++
	d.now = at
	content, reasoning, finished := d.ContentBytes(), d.ReasoningBytes, d.finished
	if d.api.whole {
		d.api.decodeWhole(e, &d.Answer)
	} else {
		d.api.codec.decode(e, &d.Answer)
	}
	if d.ContentBytes() > content {
		d.beginDueStep()
		d.Arrivals = append(d.Arrivals, at)
	} else if !d.Done() {
		d.received.addAside(e)
	}
	if d.ReasoningBytes > reasoning {
		d.reasoningChunks++
	}
	if d.textBegan {
		d.FirstText, d.textBegan = at, false
	}
	if d.finished && !finished {
		d.finishedAt = at
	}
	d.endAt(at)
}

// endAt leaves out the time that other choices take after the timed one has finished.
func (d *Decoder) endAt(at time.Duration) {
	d.End = at
	if d.SeveralChoices && d.finished {
		d.End = d.finishedAt
	}
}

// Finish judges the stream at the end of its body. It is broken if the
// connection was cut, and not closed as HTTP asks.
func (d *Decoder) Finish(at time.Duration, broken bool) {
	if d.Done() {
		return
	}
	if e, whole := d.framer.last(); whole && !broken {
		d.decode(e, d.lastRead)
	}
	if d.Done() {
		return
	}
	d.endAt(at)
	own, isCustom := d.api.codec.(*custom)
	switch report := d.strayError(); {
	case isSet(report):
		d.failWith(report)
	case d.events == 0 && len(d.framer.stray()) > 0 && !broken:
		d.failAsNoStream()
	case d.finished, isCustom && !own.hasEnd() && !broken:
	case d.size == 0 && !broken:
		d.fail(Failure{Kind: KindEmpty, Reason: "the response has no body"})
	case len(d.Arrivals) == 0 && !broken:
		reason := fmt.Sprintf("the stream closed with no content and no end marker of the %s protocol", d.api.Protocol.Name)
		d.fail(Failure{Kind: KindTruncated, Reason: reason})
	default:
		d.fail(Failure{Kind: KindTruncated, Reason: "the stream was cut off before the answer ended"})
	}
}

// strayError finds an error sent as bare JSON outside the events, as Gemini does.
func (d *Decoder) strayError() gjson.Result {
	stray := gjson.ParseBytes(d.framer.stray())
	if stray.IsArray() {
		stray = stray.Get("0")
	}
	if !stray.IsObject() {
		return gjson.Result{}
	}
	return stray.Get("error")
}

func (d *Decoder) failAsNoStream() {
	if report := d.strayError(); isSet(report) {
		d.failWith(report)
		return
	}
	what := "something else"
	switch stray := bytes.TrimSpace(d.framer.stray()); {
	case bytes.HasPrefix(stray, []byte("<")):
		what = "a web page"
	case bytes.HasPrefix(stray, []byte("{")), bytes.HasPrefix(stray, []byte("[")):
		what = "plain JSON"
	case bytes.HasPrefix(stray, []byte("data:")), bytes.HasPrefix(stray, []byte("event:")):
		what = "server-sent events"
	}
	wanted := "a stream"
	if d.api.whole {
		wanted = "a whole reply"
	}
	reason := fmt.Sprintf("the endpoint answered with %s, not %s of the %s protocol", what, wanted, d.api.Protocol.Name)
	d.fail(Failure{Kind: KindStream, Reason: reason, NotAStream: true})
}
