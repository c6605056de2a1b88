package upstream

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// A playback writes one response at the times of its script.
type playback struct {
	*setup
	w         http.ResponseWriter
	r         *http.Request
	entry     entry
	arrived   time.Time
	script    script
	response  response
	waitUntil alarm
	// writes are the moments at which content was sent, from the arrival.
	writes []time.Duration
}

func (p *playback) play() {
	streams := p.response.whole == nil
	if streams && !p.ServerTiming {
		p.begin()
	}
	queue, admitted := p.takeSlot()
	if !admitted {
		return
	}
	if p.ServerTiming {
		p.w.Header().Set("Server-Timing", fmt.Sprintf("queue;dur=%.3f, prefill;dur=%.3f", queue.Seconds()*1000, p.script.ttft.Seconds()*1000))
	}
	if streams {
		p.playStream(queue)
	} else {
		p.playWhole(queue)
	}
}

func (p *playback) playWhole(queue time.Duration) {
	err := p.waitUntil(p.arrived.Add(queue + p.script.due(p.script.chunks-1)))
	p.freeSlot()
	if err != nil || pause.For(p.r.Context(), p.UsageDelay) != nil {
		return
	}
	p.w.Header().Set("Content-Type", "application/json")
	p.w.Header().Set("Content-Length", strconv.Itoa(len(p.response.whole)))
	p.stamp()
	p.conclude(queue, p.arrived.Add(p.writes[0]))
	p.send(p.response.whole)
}

func (p *playback) playStream(queue time.Duration) {
	if p.ServerTiming {
		p.begin()
	}
	whole := p.writeContent(p.arrived.Add(queue))
	p.freeSlot()
	if !whole {
		return
	}
	finish, closing := p.response.ending()
	p.send(finish)
	if p.UsageDelay > 0 && pause.For(p.r.Context(), p.UsageDelay) != nil {
		return
	}
	p.conclude(queue, time.Now())
	p.send(closing)
}

func (p *playback) begin() {
	p.w.Header().Set("Content-Type", p.response.contentType)
	p.w.Header().Set("Cache-Control", "no-cache")
	p.send(p.response.opening)
}

// writeContent encodes each chunk before it waits, so that nothing comes between a deadline and its write.
func (p *playback) writeContent(start time.Time) (whole bool) {
	for chunk := range p.script.chunks {
		event := p.response.chunk(chunk)
		if p.waitUntil(start.Add(p.script.due(chunk))) != nil {
			return false
		}
		if event != nil {
			p.stamp()
			p.send(event)
		}
	}
	return true
}

// stamp notes that content leaves now.
func (p *playback) stamp() {
	now := time.Now()
	if len(p.writes) == 0 {
		p.entry.note(func(call *Call) {
			call.First = now
			if call.Streamed && call.CalledTool == "" {
				call.FirstText = now
			}
		})
	}
	p.writes = append(p.writes, now.Sub(p.arrived))
}

// conclude comes before the last write, so that whoever has read an answer finds it noted.
func (p *playback) conclude(queue time.Duration, end time.Time) {
	p.entry.end(end)
	if p.OnAnswer != nil {
		p.OnAnswer(Answer{Header: p.r.Header, Queue: queue, Writes: p.writes})
	}
}

// send ignores errors: a client that has gone ends the request's context.
func (p *playback) send(event []byte) {
	_, _ = p.w.Write(event)
	if flusher, ok := p.w.(http.Flusher); ok {
		flusher.Flush()
	}
}

func (p *playback) takeSlot() (queue time.Duration, admitted bool) {
	if p.slots == nil {
		return 0, true
	}
	select {
	case p.slots <- struct{}{}:
		return time.Since(p.arrived), true
	case <-p.r.Context().Done():
		return 0, false
	}
}

func (p *playback) freeSlot() {
	if p.slots != nil {
		<-p.slots
	}
}
