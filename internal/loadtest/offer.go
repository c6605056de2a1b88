package loadtest

import (
	"context"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
)

// A Watcher is told how a test is going.
type Watcher interface {
	Started(url string, plan *Plan)
	// Failed explains the first failure of each kind.
	Failed(why string)
	// Ended is called for each request, one at a time.
	Ended(ledger.Row)
	StepEnded(Step)
}

// Offer sends a plan's load to the targets of its probes, and hands each row to write as its request ends.
func Offer(ctx context.Context, plan *Plan, targets probe.SuitePlan, write func(ledger.Row) error, watcher Watcher) (Result, error) {
	watcher.Started(strings.Join(targets.URLs(), ", "), plan)
	defer tuneProcess(roomFor(targets.URLs()))()
	senders := map[string]Sender{}
	for _, part := range targets.Parts() {
		send := NewSender(part.Head, watcher.Failed)
		for _, one := range part.Probes {
			senders[one.Name] = send
		}
	}
	return Runner{
		Send: func(ctx context.Context, one *probe.Prepared) (*ledger.Row, error) {
			return senders[one.Name](ctx, one)
		},
		StepEnded: watcher.StepEnded,
		Write: func(row ledger.Row) error {
			watcher.Ended(row)
			return write(row)
		},
	}.Run(ctx, plan)
}
