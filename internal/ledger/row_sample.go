package ledger

import "github.com/tokenlag/tokenlag/gate"

// TakenUp reports whether the server took the request up, and it was left to run to its end.
func (r *Row) TakenUp() bool { return r.Error != ErrorCanceled && r.Error != ErrorResent }

// Sample returns the row as the gate takes it, for a reader that holds no whole round.
func (r *Row) Sample() gate.Sample { return r.sample() }
