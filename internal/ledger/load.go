package ledger

import (
	"strconv"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// Load says under which offered load a request was sent. It holds all that is
// needed to work out a load test's result from its rows alone.
type Load struct {
	// Step counts from 1. The cold runs before the first step have step 0.
	Step int `json:"step"`
	// Sweep is SweepSearch or SweepConfirm on the rows of a sweep.
	Sweep string `json:"sweep,omitempty"`
	// Rate is the offered requests a second over all shards; 0 at a fixed concurrency.
	Rate float64 `json:"rate,omitempty"`
	// Arrivals is the pattern of an open-loop step, and Burst the size of its bursts.
	Arrivals string `json:"arrivals,omitempty"`
	Burst    int    `json:"burst,omitempty"`
	// Concurrency is the number of requests kept open over all shards, when no rate is set.
	Concurrency int     `json:"concurrency,omitempty"`
	Duration    float64 `json:"duration_ms,omitempty"`

	// Shard counts from 1 to Shards. Both are 0 on a test from one process.
	Shard  int `json:"shard,omitempty"`
	Shards int `json:"shards,omitempty"`
	// Planned is how many rows this shard has in this step if it runs to its end.
	// At a fixed concurrency only the last row can tell.
	Planned int `json:"planned,omitempty"`

	// Due is when the request was to leave, from the start of its step, and Lag how much later it left.
	Due float64 `json:"due_ms"`
	Lag float64 `json:"lag_ms"`
	// Open counts this shard's open requests at dispatch, this one included.
	Open int `json:"open,omitempty"`

	gate.LoadTargets
}

// The parts of a sweep.
const (
	SweepSearch  = "search"
	SweepConfirm = "confirm"
)

// ErrorGenerator marks a request that a load test's own machine could not send,
// for want of file descriptors or ports.
const ErrorGenerator ErrorKind = "generator"

// Stated is false where another benchmark's file gives neither a rate nor a concurrency. Arrivals then names the load.
func (l *Load) Stated() bool { return l.Rate > 0 || l.Concurrency > 0 || l.Arrivals == "" }

// isLaterStep marks a sweep's steps after the first. Their rates differ from one sweep to the next, so they count only toward its capacity.
func (l *Load) isLaterStep() bool { return l.Sweep != "" && l.Step > 1 }

// offered names the load in a few characters: "20rps-poisson", "20rps-burst10", "8-concurrent".
func (l *Load) offered() string {
	if l.Concurrency > 0 {
		return strconv.Itoa(l.Concurrency) + "-concurrent"
	}
	if !l.Stated() {
		return l.Arrivals + "-load"
	}
	name := strconv.FormatFloat(l.Rate, 'f', -1, 64) + "rps"
	if l.Arrivals != "" {
		name += "-" + l.Arrivals
	}
	if l.Burst > 0 {
		name += strconv.Itoa(l.Burst)
	}
	if l.Sweep != "" && !l.isLaterStep() {
		name += "-sweep"
	}
	return name
}

// ProbeKey is the name under which a row is recorded and checked. For a load
// row it includes the offered load, so that the row meets only its like and
// never a sequential baseline. The later turns of a conversation have their own too.
func (r *Row) ProbeKey() string {
	switch {
	case r.Load != nil:
		return r.Probe + "@" + r.Load.offered()
	case r.Turn > 1:
		return turns.Later(r.Probe)
	}
	return r.Probe
}
