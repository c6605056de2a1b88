package probe

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/tokenlag/tokenlag/internal/suite"
)

const (
	prefixDigits = suite.PrefixDigits
	prefixNote   = suite.PrefixNote + "\n"
)

// A prefixSource gives each request a start that no prefix cache has seen.
type prefixSource struct {
	counter atomic.Uint64
}

// newPrefixSource starts at random, so that a later round does not repeat an earlier one.
func newPrefixSource() *prefixSource {
	source := &prefixSource{}
	source.counter.Store(rand.Uint64())
	return source
}

// next writes the counter backward, so that the very first character changes every time.
func (s *prefixSource) next() string {
	n := s.counter.Add(1)
	var digits [prefixDigits]byte
	for i := range digits {
		digits[i], n = '0'+byte(n%10), n/10
	}
	return string(digits[:]) + prefixNote
}
