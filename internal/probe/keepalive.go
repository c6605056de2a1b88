package probe

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// hangUpWait is how long a server is given to close a connection that it said it would keep.
const hangUpWait = 100 * time.Millisecond

// keepAlive finds out whether a server really keeps connections. llama.cpp says
// so and then hangs up after every stream. A request sent in that moment would
// fail through no fault of the model's, and the gate would count it.
type keepAlive struct {
	checked, proven atomic.Bool
	// broken gives every later request a connection of its own.
	broken atomic.Bool
}

// checkOnce watches the first connection that goes back to the pool.
func (k *keepAlive) checkOnce(ctx context.Context, connection net.Conn) {
	if !k.checked.Swap(true) && hangsUp(ctx, connection) && !k.proven.Load() {
		k.broken.Store(true)
	}
}

func hangsUp(ctx context.Context, connection net.Conn) bool {
	// The transport closes its end when the server does, and only a closed connection refuses a deadline.
	return pause.For(ctx, hangUpWait) == nil && connection.SetReadDeadline(time.Time{}) != nil
}

// noteReuse takes the outcome of a request on a kept connection, for a server slower to hang up than hangUpWait.
func (k *keepAlive) noteReuse(answered bool) {
	if answered {
		k.proven.Store(true)
	}
	k.broken.Store(!k.proven.Load())
}
