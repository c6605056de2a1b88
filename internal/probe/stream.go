package probe

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
)

const (
	// A load test has a thousand read buffers, so each grows only when a read fills it.
	maxReadBuffer = 64 << 10
	// usualChunks have room from the start, which spares the garbage of a growing slice.
	usualChunks = 128

	// A connection can be kept only once its body is read to the end. These
	// bound the wait for that end after the end marker.
	drainTime  = 200 * time.Millisecond
	drainBytes = 64 << 10
)

func (x *exchange) readStream(response *http.Response) *Failure {
	source, giveUp := newStampedReader(response.Body, x.start), func() { x.cancel(errIdle) }
	defer source.watch(x.idle, giveUp)()

	decoder := x.api.NewDecoder(response.Header.Get("Content-Type"))
	decoder.Arrivals = make([]time.Duration, 0, min(x.work.MaxTokens, usualChunks))
	x.answer = &decoder.Answer
	failure := x.decode(source, response.Header.Get("Content-Encoding"), decoder)
	if failure == nil || failure.kind == ledger.ErrorRateLimited || failure.kind == ledger.ErrorOverloaded {
		defer time.AfterFunc(drainTime, giveUp).Stop()
		_, err := io.CopyN(io.Discard, response.Body, drainBytes) // The answer stands however this ends.
		x.pooled = errors.Is(err, io.EOF) && response.ProtoMajor == 1 && !response.Close && !x.transport.DisableKeepAlives
	}
	decoder.ReadHeaders(response.Header, response.Trailer)
	x.renewable.noteAccepted()
	x.recordIdentityAndUsage()
	if failure != nil {
		x.row.Total = millis(source.at())
		return failure
	}
	x.row.Total = millis(decoder.End)
	if decoder.Empty() {
		return x.emptyFailure()
	}
	x.recordContent()
	return nil
}

func (x *exchange) decode(source *stampedReader, encoding string, decoder *wire.Decoder) *Failure {
	body, err := decompressed(source, encoding)
	buffer := make([]byte, decoder.FirstReadSize())
	for err == nil && !decoder.Done() {
		var n int
		n, err = body.Read(buffer)
		decoder.Feed(buffer[:n], source.at())
		if n == len(buffer) && n < maxReadBuffer {
			buffer = make([]byte, 2*n)
		}
	}
	if !decoder.Done() {
		broken := !errors.Is(err, io.EOF)
		if failure := cmp.Or(x.interruption(), encodingFailure(err)); broken && failure != nil {
			return failure
		}
		decoder.Finish(source.at(), broken)
	}
	return x.streamFailure(decoder.Failure)
}

func (x *exchange) recordIdentityAndUsage() {
	row, answer := &x.row, x.answer
	row.ServedModel = x.withoutCredentials(answer.Model)
	for name, value := range answer.Signals {
		answer.Signals[name] = x.withoutCredentials(value)
	}
	maps.DeleteFunc(answer.Stages, func(name string, _ float64) bool { return x.withoutCredentials(name) != name })
	x.sent.dialect.NoteFallbacks(x.work, answer)
	row.Signals, row.Stages = answer.Signals, answer.Stages
	row.InputTokens, row.CachedTokens, row.OutputTokens = answer.InputTokens, answer.CachedTokens, answer.OutputTokens
	if answer.SeveralChoices {
		row.OutputTokens = ledger.Optional[int]{} // The timed choice's share is then estimated.
		return
	}
	if hidden := answer.HiddenTokens(); hidden > 0 {
		row.ReasoningTokens = ledger.Some(hidden)
		if hidden > row.OutputTokens.Value { // The server left reasoning out of the total.
			row.OutputTokens = ledger.Some(row.OutputTokens.Value + hidden)
		}
	}
}

func (x *exchange) recordContent() {
	row, answer := &x.row, x.answer
	row.Chunks = make([]float64, len(answer.Arrivals))
	for i, at := range answer.Arrivals {
		row.Chunks[i] = millis(at).Value
	}
	row.Steps, row.TextBytes = x.steps(), ledger.Some(answer.TextBytes)
	if answer.TextBytes > 0 {
		row.FirstText = millis(answer.FirstText)
	}
	// Some gateways fill usage with zeros, which cannot be true of an answer.
	if row.InputTokens.Value == 0 {
		row.InputTokens, row.TokensEstimated = ledger.Some(max(x.work.InputTokens(), row.CachedTokens.Value)), true
	}
	if row.OutputTokens.Value == 0 {
		estimate := max(len(row.Chunks), suite.EstimateTokens(answer.ContentBytes()))
		row.OutputTokens, row.TokensEstimated = ledger.Some(estimate), true
	}
}
