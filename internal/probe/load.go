package probe

import "github.com/tokenlag/tokenlag/internal/suite"

// A Prepared is a probe with its text generated and hashed, so that a load test does that once.
type Prepared struct {
	suite.Probe
	work                  suite.Work
	promptSHA, requestSHA string
}

// Prepare resolves a probe.
func Prepare(probe suite.Probe) *Prepared {
	work := probe.Work()
	return &Prepared{Probe: probe, work: work, promptSHA: work.PromptSHA(), requestSHA: work.RequestSHA()}
}

// smallBufferBytes holds a request's head, or a few events. Larger reads and writes go around a buffer.
const smallBufferBytes = 1 << 10

// ForManyStreams gives each connection small buffers, in one of which trailers must then fit, and spreads the streams over lanes.
func ForManyStreams() Option {
	return func(c *Client) {
		c.transport.ReadBufferSize, c.transport.WriteBufferSize = smallBufferBytes, smallBufferBytes
		c.lanes = new(lanes)
	}
}
