package ledger

import "github.com/tokenlag/tokenlag/gate"

// IsSample reports whether the row is a warm run that the server took up and that ran to its end.
func (r *Row) IsSample() bool { return !r.Cold && r.Error != ErrorCanceled && r.Error != ErrorResent }

// Sample returns the row as the gate takes it, for a reader that holds no whole round.
func (r *Row) Sample() gate.Sample { return r.sample() }
