package probe

import (
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A stampedReader notes when the bytes of a body arrive, before anything decodes them.
type stampedReader struct {
	body   io.Reader
	start  time.Time
	latest atomic.Int64
}

func newStampedReader(body io.Reader, start time.Time) *stampedReader {
	r := &stampedReader{body: body, start: start}
	r.latest.Store(int64(time.Since(start)))
	return r
}

func (r *stampedReader) Read(buffer []byte) (int, error) {
	n, err := r.body.Read(buffer)
	r.latest.Store(int64(time.Since(r.start)))
	return n, err
}

// at is when the latest read returned.
func (r *stampedReader) at() time.Duration { return time.Duration(r.latest.Load()) }

// watch calls silent once nothing has arrived for that long. Its timer is set again
// only when it runs out, which spares every read the cost.
func (r *stampedReader) watch(idle time.Duration, silent func()) (stop func()) {
	var mutex sync.Mutex
	var timer *time.Timer
	stopped := false
	mutex.Lock()
	defer mutex.Unlock()
	timer = time.AfterFunc(idle, func() {
		mutex.Lock()
		defer mutex.Unlock()
		switch left := r.at() + idle - time.Since(r.start); {
		case stopped:
		case left > 0:
			timer.Reset(left)
		default:
			silent()
		}
	})
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		stopped = true
		timer.Stop()
	}
}
